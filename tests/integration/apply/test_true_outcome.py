"""A task says what it has done, and warns where it does less than its author will expect."""

import json

import pytest

from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, pod, secret
from tests.support.playbook import FAILS, task, warnings_of
from tests.support.pods import IDLE, start

HOLD = ["example.test/hold"]


class TestObjectsThatDoNotGo:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube, here = stage.kube, {"namespace": stage.ns}
        kube.create(secret("s") | {"metadata": {"name": "s", "labels": {"a": "b"}}})
        kube.create(config_map("held", labels={"a": "b"}, finalizers=HOLD))
        briefly = {"state": "absent", "wait": True, "wait_timeout": 1}
        kinds = [{"kind": "Secret"}, {"kind": "ConfigMap"}]
        results = stage.run(
            {
                "two kinds": task("k8s", definition=kinds, label_selectors=["a=b"], **here, **briefly) | FAILS,
                "present": task("k8s", definition=config_map("held"), **here),
                "strict": task("k8s", definition=config_map("held"), **here, wait=True, wait_strict=True) | FAILS,
            }
        )
        kube("delete", "namespace", stage.ns, "--wait=false")
        eventually(lambda: "example.test/hold" in json.dumps(kube.get("namespace", stage.ns)["status"]), 120)
        results["namespace"] = stage.play.one(task("k8s", kind="Namespace", name=stage.ns, **briefly) | FAILS)
        kube("patch", "configmap", "held", "--type=merge", "--patch", '{"metadata": {"finalizers": null}}')
        return results

    def test_a_selector_delete_that_times_out_is_changed(self, results):
        assert [entry["changed"] for entry in results["two kinds"]["result"]["results"]] == [True, True]

    def test_it_names_what_is_gone(self, results, stage):
        assert f"Already changed: Secret {stage.ns}/s" in results["two kinds"]["msg"]

    def test_present_warns_of_a_deletion(self, results):
        assert "held is being deleted" in warnings_of(results["present"])

    def test_wait_strict_fails_on_a_deletion(self, results):
        assert "held is being deleted" in results["strict"]["msg"]

    @pytest.mark.parametrize("remainder", ["configmaps", "example.test/hold"])
    def test_a_stuck_namespace_names_what_remains(self, results, remainder):
        assert remainder in results["namespace"]["msg"]


class TestTasksThatDoNothing:
    ADVICE = {
        "patched by selector": "list them with k8s_info",
        "server side without apply": "Set apply: true",
        "name without namespace": "set namespace",
    }

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        here = {"kind": "ConfigMap", "namespace": stage.ns}
        return stage.run(
            {
                "patched by selector": task("k8s", **here, state="patched", label_selectors=["a=b"]),
                "server side without apply": task("k8s", **here, name="c", server_side_apply={"field_manager": "m"}),
                "name without namespace": task("k8s_info", kind="ConfigMap", name="c"),
                "prune": task("k8s", **here, name="c", prune={"name": "set"}) | FAILS,
            }
        )

    @pytest.mark.parametrize("case", ADVICE)
    def test_a_warning_says_what_to_write(self, results, case):
        assert self.ADVICE[case] in warnings_of(results[case])

    def test_prune_names_its_own_namespace_option(self, results):
        assert results["prune"]["msg"].startswith("missing required arguments: prune.namespace")


@pytest.mark.pods
def test_log_skips_a_pod_that_never_started(play, kube, ns):
    kube.create(pod("a-pending", labels={"app": "x"}, nodeSelector={"no": "such"}))
    start(kube, pod("b-running", container(script=f"echo hello; {IDLE}"), labels={"app": "x"}))
    eventually(lambda: kube("logs", "b-running"))
    assert play.one(task("k8s_log", namespace=ns, label_selectors=["app=x"]))["log"] == "hello\n"
