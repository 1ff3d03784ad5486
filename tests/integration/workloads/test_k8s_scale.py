import pytest

from tests.support.objects import crd, custom, deployment, job, workload
from tests.support.playbook import CHECK, DIFF, FAILS, task, warnings_of


def replicas(kube, *names):
    return [kube.get(name)["spec"]["replicas"] for name in names]


@pytest.mark.pods
class TestScaling:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(deployment("d", replicas=0), workload("ReplicaSet", "rs", replicas=0))
        target = {"kind": "Deployment", "name": "d", "namespace": stage.ns, "replicas": 2, "wait_timeout": 100}
        return stage.run(
            {
                "predicted": task("k8s_scale", **target) | CHECK,
                "scaled": task("k8s_scale", **target) | DIFF,
                "again": task("k8s_scale", **target) | DIFF,
                "replica set": task("k8s_scale", **{**target, "kind": "rs", "name": "rs"}),
            }
        )

    def test_check_mode_predicts_without_waiting(self, results):
        predicted = results["predicted"]
        assert (predicted["changed"], predicted["result"]["spec"]["replicas"], predicted["duration"]) == (True, 2, 0)

    @pytest.mark.parametrize(("name", "count"), [("scaled", "availableReplicas"), ("replica set", "readyReplicas")])
    def test_it_waits_for_the_pods(self, results, name, count):
        assert results[name]["result"]["status"][count] == 2

    def test_the_diff_shows_the_old_count(self, results):
        assert results["scaled"]["diff"]["before"]["spec"] == {"replicas": 0}

    def test_the_same_count_is_no_change(self, results):
        assert (results["again"]["changed"], results["again"]["diff"], results["again"]["duration"]) == (False, {}, 0)


class TestPreconditionsAndErrors:
    MESSAGES = {
        "missing": "Failed to retrieve requested object: ",
        "without replicas": "Failed to retrieve the available count for object kind=Namespace",
        "unknown kind": "Failed to find exact match",
        "timed out": "Resource scaling timed out",
        "rerun": "Resource scaling timed out",
        "null name": "name is empty, so the task would scale every Deployment",
        "no selectors": "label_selectors is empty",
        "no namespace": "namespace is missing",
    }

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(*(deployment(name, replicas=0, paused=True) for name in "def"))
        stage.kube("label", "deployment/f", f"test={stage.ns}")
        selected = {"kind": "Deployment", "label_selectors": [f"test={stage.ns}"], "replicas": 3, "wait": False}
        target = {"kind": "Deployment", "name": "d", "namespace": stage.ns, "replicas": 1, "wait": False}
        both = [deployment("d"), deployment("e")]
        return stage.run(
            {
                "other count": task("k8s_scale", **target, current_replicas=5),
                "other version": task("k8s_scale", **target, resource_version=0),
                "missing": task("k8s_scale", **{**target, "name": "none"}) | FAILS,
                "without replicas": task("k8s_scale", kind="Namespace", name=stage.ns, replicas=1) | FAILS,
                "unknown kind": task("k8s_scale", kind="Nope", name="x", replicas=1) | FAILS,
                "two definitions": task("k8s_scale", definition=both, namespace=stage.ns, replicas=1, wait=False)
                | DIFF,
                "timed out": task("k8s_scale", **{**target, "replicas": 2, "wait": True}, wait_timeout=0) | FAILS,
                "rerun": task("k8s_scale", **{**target, "replicas": 2, "wait": True}, wait_timeout=0) | FAILS,
                "null name": task("k8s_scale", **{**target, "name": None}) | FAILS,
                "no selectors": task("k8s_scale", **{**selected, "label_selectors": []}, namespace=stage.ns) | FAILS,
                "no namespace": task("k8s_scale", **selected) | FAILS,
                "all namespaces": task("k8s_scale", **selected, all_namespaces=True),
            }
        )

    def test_another_count_only_warns(self, results, stage):
        subject = f"for object kind=Deployment name=d namespace={stage.ns}."
        assert results["other count"]["warnings"] == [f"current replicas 5 does not match with actual 0 {subject}"]
        assert results["other count"]["result"] == {}

    def test_another_version_only_warns(self, results):
        assert not results["other version"]["changed"]
        assert "expected resource version 0 does not match" in warnings_of(results["other version"])

    @pytest.mark.parametrize("name", MESSAGES)
    def test_a_failure_names_its_cause(self, results, name):
        assert results[name]["msg"].startswith(self.MESSAGES[name])

    def test_every_definition_is_scaled(self, results, stage):
        headers = [diff["after_header"] for diff in results["two definitions"]["diff"]]
        assert headers == [f"Deployment {stage.ns}/{name}" for name in "de"]
        assert replicas(stage.kube, "deployment/e") == [1]

    def test_all_namespaces_finds_a_match(self, results, stage):
        assert replicas(stage.kube, "deployment/f") == [3]

    def test_a_timeout_reports_the_change_it_made(self, results, stage):
        assert (results["timed out"]["changed"], results["rerun"]["changed"]) == (True, False)
        assert replicas(stage.kube, "deployment/d") == [2]


class TestSeveralTargets:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        group = stage.group
        stage.define(crd(group, scale={"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}))
        jobs = [{**job(name, "true"), "spec": {**job(name, "true")["spec"], "suspend": True}} for name in ("j", "k")]
        stage.kube.create(*jobs, custom(group, "a", spec={}), custom(group, "b", spec={"replicas": 1}))
        widgets = {"kind": "Widget", "api_version": f"{group}/v1", "namespace": stage.ns}
        return stage.run(
            {
                "jobs": task("k8s_scale", kind="jobs", namespace=stage.ns, replicas=3),
                "widgets": task("k8s_scale", **widgets, replicas=4, continue_on_error=True),
            }
        )

    def test_jobs_get_a_new_parallelism(self, results):
        assert results["jobs"]["changed"]
        assert [entry["result"]["spec"]["parallelism"] for entry in results["jobs"]["results"]] == [3, 3]

    def test_an_error_names_its_object(self, results):
        assert "name=a" in results["widgets"]["errors"][0]["error"]

    def test_the_custom_resource_after_the_error_is_scaled(self, results, stage):
        assert results["widgets"]["changed"]
        assert replicas(stage.kube, f"widgets.{stage.group}/b") == [4]


class TestCountInAnotherField:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.define(crd(stage.group, scale={"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}))
        stage.kube.create(custom(stage.group, "w", spec={"size": 0, "replicas": 3}))
        widget = {"api_version": f"{stage.group}/v1", "kind": "Widget", "name": "w", "namespace": stage.ns}
        scale = task("k8s_scale", **widget, replicas=3)
        return stage.run({"predicted": scale | CHECK, "scaled": scale, "again": scale})

    def test_it_is_scaled_by_its_own_path(self, results):
        assert results["scaled"]["result"]["spec"] == {"size": 3, "replicas": 3}

    def test_it_is_changed_once(self, results):
        assert [result["changed"] for result in results.values()] == [True, True, False]
