"""Tasks on a network that breaks, and discovery that is partly down. The rules of retrying are unit tables."""

import os
import signal
import threading
import time

import pytest

from devel import cluster as clusters
from devel import programs, workspace
from tests.support.faultproxy import Rule
from tests.support.kubectl import Kubectl, eventually
from tests.support.objects import config_map
from tests.support.playbook import FAILS, task, warnings_of


@pytest.fixture
def through(proxy, ns):
    """Build a task that goes through the proxy."""
    return lambda module, **options: task(module, kubeconfig=proxy.kubeconfig, **{"namespace": ns, **options})


def proxied(stage, module, **options):
    return task(module, kubeconfig=stage.proxy.kubeconfig, **{"namespace": stage.ns, **options})


def sent(proxy, method, path=""):
    return [fate for verb, target, fate in proxy.log if verb == method and path in target]


@pytest.mark.both_paths
@pytest.mark.parametrize(
    "fault",
    [Rule(503, retry_after=0), Rule("reset_after")],
    ids=lambda rule: rule.fault,
)
def test_each_write_survives_one_fault(play, kube, proxy, through, fault):
    def once(method, path):
        return Rule(fault.fault, method=method, path=path, times=1, retry_after=fault.retry_after)

    kube.create(config_map("patched"), config_map("replaced"), config_map("deleted"))
    kube.apply(config_map("applied"))
    proxy.rules += [
        once("POST", ""),
        once("PATCH", "patched"),
        once("PATCH", "applied"),
        once("PUT", ""),
        once("DELETE", ""),
    ]
    new = {"a": "2"}
    results = play(
        through("k8s", definition=config_map("created", new)),
        through("k8s", definition=config_map("patched", new)),
        through("k8s", definition=config_map("applied", new), apply=True),
        through("k8s", definition=config_map("replaced", new), force=True),
        through("k8s", definition=config_map("deleted"), state="absent"),
    )
    assert [(result["changed"], result["method"]) for result in results] == [
        (True, method) for method in ("create", "update", "apply", "replace", "delete")
    ]
    stored = {item["metadata"]["name"]: item["data"] for item in kube.get("configmaps")["items"]}
    stored.pop("kube-root-ca.crt", None)
    assert stored == dict.fromkeys(("created", "patched", "applied", "replaced"), new)
    assert all(rule.times == 0 for rule in proxy.rules)


class TestWriteThatIsNotIdempotent:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(config_map("c", finalizers=["example.test/first"]))
        for method in ("POST", "PATCH"):
            stage.proxy.rules += [
                Rule(fault, method=method, times=1, retry_after=0) for fault in (429, "reset_after", 503)
            ]
        generate = proxied(stage, "k8s", kind="ConfigMap", generate_name="g-") | FAILS
        patch = [{"op": "add", "path": "/metadata/finalizers/-", "value": "example.test/x"}]
        append = proxied(stage, "k8s_json_patch", kind="cm", name="c", patch=patch) | FAILS
        yield stage.run(
            {"create lost": generate, "create refused": generate, "patch lost": append, "patch refused": append}
        )
        stage.kube("patch", "configmap", "c", "--type=merge", "--patch", '{"metadata": {"finalizers": null}}')

    @pytest.mark.parametrize("method", ["POST", "PATCH"])
    def test_it_is_resent_only_after_429(self, results, stage, method):
        assert sent(stage.proxy, method) == [429, "reset_after", 503]

    def test_a_lost_answer_is_reported_as_uncertain(self, results):
        assert "may have carried it out" in results["create lost"]["msg"]

    def test_a_refusal_keeps_its_reason(self, results):
        assert results["create refused"]["reason"] == "Service Unavailable"

    def test_one_object_is_generated(self, results, stage):
        assert len([name for name in stage.kube.names("configmaps") if name.startswith("g-")]) == 1

    def test_one_entry_is_appended(self, results, stage):
        assert len(stage.kube.get("configmap", "c")["metadata"]["finalizers"]) == 2


def test_silent_server(play, proxy, through):
    proxy.rules.append(Rule("hang"))
    info = through("k8s_info", kind="Pod") | FAILS
    by_option, by_variable = play(
        through("k8s", kind="Pod", name="p", request_timeout=0.5) | FAILS,
        info | {"environment": {"K8S_AUTH_REQUEST_TIMEOUT": "0.5"}},
    )
    assert "Read timed out" in by_option["msg"]
    assert "timeout=0.5" in by_variable["msg"]
    assert len(proxy.log) == 2


def test_wait_timeout_holds_when_the_server_goes_silent(play, proxy, through):
    proxy.rules.append(Rule("hang", method="GET", path="configmaps", skip=3))
    waiting = through("k8s", definition=config_map("c"), wait=True, wait_fields=[{"path": "never"}], wait_timeout=3)
    result = play.one(waiting | FAILS)
    assert "Timed out waiting on resource" in result["msg"]
    assert result["changed"]
    assert result["duration"] <= 8


def test_waits_ride_out_faults(play, kube, proxy, through):
    """Each wait meets resets at its first look, then a 503, a broken watch and an expired one."""
    kube.create(config_map("ripe"), config_map("going", finalizers=["example.test/hold"]))
    for name in ("ripe", "going"):
        proxy.rules += [
            Rule("reset_before", method="GET", path=f"/{name}$", skip=1, times=6),
            Rule(503, method="GET", path=f"%3D{name}&watch", times=6),
            Rule("cut", path=f"%3D{name}&watch", times=1, size=100),
            Rule(410, path=f"%3D{name}&watch", times=1),
        ]

    def finish():
        for name, patch in (("ripe", '{"data": {"done": "1"}}'), ("going", '{"metadata": {"finalizers": null}}')):
            eventually(lambda name=name: "forwarded" in sent(proxy, "GET", f"%3D{name}&watch"), 100)
            kube("patch", "configmap", name, "--type=merge", "--patch", patch)

    threading.Thread(target=finish, daemon=True).start()
    ripe, _ = play(
        through("k8s", definition=config_map("ripe"), wait=True, wait_fields=[{"path": "data.done"}]),
        through("k8s", kind="ConfigMap", name="going", state="absent", wait=True),
    )
    assert ripe["result"]["data"]["done"]
    assert not kube.get("configmap", "going")
    assert all(rule.times == 0 for rule in proxy.rules)


@pytest.mark.slow
def test_wait_survives_a_restart_of_the_server(play, tmp_path):
    with clusters.running(node=False) as own:
        kube = Kubectl(
            workspace.isolated_environment(tmp_path / "home", own.kubeconfig, programs.kubernetes()), "default"
        )

        def restart():
            eventually(lambda: kube.get("configmap", "c"))
            time.sleep(1)
            os.kill(int((own.directory / "apiserver.pid").read_text()), signal.SIGKILL)
            eventually(lambda: kube("patch", "configmap", "c", "--patch", '{"data": {"done": "1"}}', check=False))

        threading.Thread(target=restart, daemon=True).start()
        waiting = {"wait": True, "wait_fields": [{"path": "data.done"}], "kubeconfig": own.kubeconfig}
        result = play.one(task("k8s", definition=config_map("c"), namespace="default", **waiting))
    assert result["result"]["data"]["done"]
    assert result["duration"] >= 1


def test_list_survives_an_expired_continue_token(play, kube, proxy, ns, through):
    proxy.rules.append(Rule(410, path="continue=", times=1))
    listing = through("k8s_info", kind="ConfigMap", label_selectors=["many"], metadata_only=True)
    many = [config_map(f"c{number}", labels={"many": ""}) for number in range(510)]
    _, restarted, paged = play(task("k8s", definition=many, namespace=ns, concurrency=4), listing, listing)
    assert len(restarted["resources"]) == 510
    assert restarted["resources"] == paged["resources"]
    assert sent(proxy, "GET", "continue=") == [410, "forwarded"]


def test_invalid_selector_fails(play, through):
    label, field = play(
        through("k8s_info", kind="ConfigMap", label_selectors=["a in b"]) | FAILS,
        through("k8s_info", kind="ConfigMap", field_selectors=["data.x=1"], wait=True) | FAILS,
    )
    assert "unable to parse requirement" in label["msg"]
    assert field["msg"].startswith('Exception \'"data.x" is not a')


def test_discovery_that_is_partly_down(play, proxy, through):
    proxy.rules += [
        Rule(503, path="^/api/v1$", times=1),
        Rule(403, path="^/version"),
        Rule(503, path="^/apis/apps/v1$"),
    ]
    core, other, info, absent = play(
        through("k8s", definition=config_map("c")),
        through("k8s_info", kind="Job", api_version="batch/v1"),
        through("k8s_info", kind="Deployment", api_version="apps/v1") | FAILS,
        through("k8s", kind="Deployment", api_version="apps/v1", name="d", state="absent") | FAILS,
    )
    assert core["changed"]
    assert other["api_found"]
    assert info["msg"] == absent["msg"] == "Failed to discover apps/v1.Deployment: injected (503 ServiceUnavailable)"


class TestDiscoveryThatIsForbidden:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.proxy.rules += [Rule(403, path="^/api/v1$")]
        return stage.run(
            {
                "refused": proxied(stage, "k8s_info", kind="Pod") | FAILS,
                "described": task("k8s_cluster_info", kubeconfig=stage.proxy.kubeconfig),
            }
        )

    def test_a_task_that_needs_the_group_fails(self, results):
        assert results["refused"]["msg"].startswith("Failed to discover v1.Pod: ")
        assert results["refused"]["reason"] == "Forbidden"

    def test_the_description_has_the_other_groups(self, results):
        assert "apps/v1" in results["described"]["apis"]

    def test_the_description_leaves_the_group_out_with_a_warning(self, results):
        assert "v1" not in results["described"]["apis"]
        assert "v1 is left out" in warnings_of(results["described"])


def test_broken_aggregated_api(play, kube, ns, group):
    """Its version is one that no other test's search covers."""
    target = {"service": {"name": "none", "namespace": ns}, "insecureSkipTLSVerify": True}
    spec = {"group": group, "version": "v9", "groupPriorityMinimum": 1, "versionPriority": 1, **target}
    name = f"v9.{group}"
    kube.create(
        {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": name}, "spec": spec}
    )
    try:
        eventually(lambda: group in kube("get", "--raw=/apis"))
        other, described, wanted = play(
            task("k8s_info", kind="Deployment", namespace=ns),
            task("k8s_cluster_info"),
            task("k8s_info", kind="Thing", api_version="v9") | FAILS,
        )
    finally:
        kube("delete", "apiservice", name)
    assert other["api_found"]
    assert f"{group}/v9 is left out" in warnings_of(described)
    assert f"the unavailable {group}/v9" in wanted["msg"]
