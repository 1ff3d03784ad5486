"""A task says what it has done, and warns where it does less than its author will expect."""

import json

import pytest

from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, crd, custom, deployment, pod, secret, workload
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


class TestRollbacks:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube = stage.kube
        kube.create(
            workload("StatefulSet", "db", replicas=0), deployment("web", replicas=0), deployment("paused", replicas=0)
        )
        for revisions in (3, 6):
            eventually(lambda wanted=revisions: len(kube.names("replicasets,controllerrevisions")) == wanted)
            kube("set", "image", "deployments,statefulsets", "--all", "app=newer")
        kube("rollout", "pause", "deployment/paused")
        stage.proxy.rules += [Rule("reset_after", method="PATCH", path=f"/{name}$", times=1) for name in ("db", "web")]
        options = {"api_version": "apps/v1", "namespace": stage.ns, "kubeconfig": stage.proxy.kubeconfig}
        kinds = {"db": "StatefulSet", "web": "Deployment", "paused": "Deployment"}
        return stage.run({name: task("k8s_rollback", kind=kind, name=name, **options) for name, kind in kinds.items()})

    @pytest.mark.parametrize("name", ["db", "web"])
    def test_a_lost_answer_still_gives_the_rolled_back_object(self, results, name):
        (entry,) = results[name]["rollback_info"]
        assert entry["resources"]["spec"]["template"]["spec"]["containers"][0]["image"] == "localhost/busybox:1"

    def test_the_answers_were_lost(self, results, stage):
        assert [rule.times for rule in stage.proxy.rules] == [0, 0]

    def test_a_paused_deployment_warns(self, results):
        assert "is paused" in warnings_of(results["paused"])


class TestScale:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.define(crd(stage.group, scale={"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}))
        stuck = deployment("stuck", replicas=1)
        stuck["spec"]["template"]["spec"]["nodeSelector"] = {"no": "such"}
        stage.kube.create(custom(stage.group, "w", spec={"size": 0, "replicas": 3}), stuck)
        widget = {"api_version": f"{stage.group}/v1", "kind": "Widget", "name": "w", "namespace": stage.ns}
        web = {"kind": "Deployment", "name": "stuck", "namespace": stage.ns, "replicas": 1, "wait_timeout": 1}
        return stage.run(
            {
                "custom": task("k8s_scale", **widget, replicas=3, current_replicas=0),
                "custom again": task("k8s_scale", **widget, replicas=3),
                "not ready": task("k8s_scale", **web),
                "strict": task("k8s_scale", **web, wait_strict=True) | FAILS,
            }
        )

    def test_a_custom_kind_is_scaled_by_its_own_path(self, results):
        assert results["custom"]["result"]["spec"]["size"] == 3

    def test_it_is_changed_once(self, results):
        assert (results["custom"]["changed"], results["custom again"]["changed"]) == (True, False)

    def test_the_right_count_without_readiness_warns(self, results):
        assert "Set wait_strict" in warnings_of(results["not ready"])

    def test_wait_strict_waits_for_it(self, results):
        assert results["strict"]["msg"].startswith("Resource scaling timed out")


@pytest.mark.pods
def test_log_skips_a_pod_that_never_started(play, kube, ns):
    kube.create(pod("a-pending", labels={"app": "x"}, nodeSelector={"no": "such"}))
    start(kube, pod("b-running", container(script=f"echo hello; {IDLE}"), labels={"app": "x"}))
    eventually(lambda: kube("logs", "b-running"))
    assert play.one(task("k8s_log", namespace=ns, label_selectors=["app=x"]))["log"] == "hello\n"
