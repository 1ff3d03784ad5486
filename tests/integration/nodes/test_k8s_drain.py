"""Draining cordons the only node, so these tests have a cluster of their own."""

import threading

import pytest

from devel import cluster as clusters
from tests.support.kubectl import eventually
from tests.support.objects import container, deployment, pod, workload
from tests.support.playbook import CHECK, FAILS, task

pytestmark = [pytest.mark.pods, pytest.mark.xdist_group("drain")]

SCRATCH = {"volumes": [{"name": "scratch", "emptyDir": {}}]}


@pytest.fixture(scope="module")
def cluster():
    with clusters.running() as own:
        yield own


@pytest.fixture(scope="class", autouse=True)
def empty_node_afterwards(stage):
    yield
    stage.kube("uncordon", "node-1")
    stage.kube("delete", "deployments,daemonsets", "--all")
    stage.kube("delete", "pods", "--all", "--force", "--grace-period=0")


def drain(selectors=None, strict=True, **delete_options):
    options = {} if strict else {"wait_strict": False}
    return task("k8s_drain", name="node-1", pod_selectors=selectors, delete_options=delete_options, **options)


def running(kube, count):
    eventually(lambda: len(kube.names("pods")) == count)
    kube.wait_ready("pods", "--all")


def on_node(kube):
    return kube.names("pods", "--field-selector=spec.nodeName=node-1")


def cordoned(kube):
    return kube.get("node", "node-1")["spec"].get("unschedulable")


class TestCordon:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def state(name):
            return task("k8s_drain", name="node-1", state=name)

        return stage.run(
            {
                "predicted": state("cordon") | CHECK,
                "cordon": state("cordon"),
                "cordon again": state("cordon"),
                "uncordon": state("uncordon"),
                "uncordon again": state("uncordon"),
                "missing node": task("k8s_drain", name="none") | FAILS,
            }
        )

    @pytest.mark.parametrize(
        ("name", "changed", "text"),
        [
            ("predicted", True, "node node-1 marked unschedulable."),
            ("cordon", True, "node node-1 marked unschedulable."),
            ("cordon again", False, "node node-1 already marked unschedulable."),
            ("uncordon", True, "node node-1 marked schedulable."),
            ("uncordon again", False, "node node-1 already marked schedulable."),
        ],
    )
    def test_the_result_says_what_was_done(self, results, name, changed, text):
        assert (results[name]["changed"], results[name]["result"]) == (changed, text)

    def test_a_missing_node_is_named(self, results):
        assert results["missing node"]["msg"] == "Node none not found."

    def test_uncordon_removes_the_field(self, results, stage):
        assert cordoned(stage.kube) is None


class TestPodsThatNeedAnOption:
    @pytest.fixture(scope="class")
    @classmethod
    def daemon(cls, stage):
        stage.kube.create(
            pod("bare"), pod("scratch", labels={"only": "scratch"}, **SCRATCH), workload("DaemonSet", "ds")
        )
        running(stage.kube, 3)
        return next(name for name in stage.kube.names("pods") if name.startswith("ds-"))

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, daemon):
        everything = {"force": True, "delete_emptydir_data": True, "ignore_daemonsets": True, "wait_timeout": 0}
        return stage.run(
            {
                "refused": drain() | FAILS,
                "ownerless": drain(["only=scratch"], delete_emptydir_data=True) | FAILS,
                "predicted": drain(**everything) | CHECK,
                "pods so far": stage.kubectl("get", "pods", "--field-selector=spec.nodeName=node-1", "--output=name"),
                "cordoned so far": stage.kubectl("get", "node/node-1", "--output=jsonpath={.spec.unschedulable}"),
                "drained": drain(**everything),
            }
        )

    def test_the_refusal_names_each_pod(self, results, stage, daemon):
        ns = stage.ns
        assert results["refused"]["msg"] == (
            "Pod deletion errors: cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, "
            f"DaemonSet or StatefulSet (use option force set to yes): {ns}/bare. "
            f"cannot delete Pods with local storage: {ns}/scratch. "
            f"cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes): {ns}/{daemon}."
        )

    def test_a_pod_with_local_storage_and_no_owner_also_needs_force(self, results, stage):
        assert f"(use option force set to yes): {stage.ns}/scratch." in results["ownerless"]["msg"]

    def test_check_mode_counts_the_pods(self, results):
        assert results["predicted"]["result"].endswith("Would have deleted 2 Pod(s) from node if not in check mode.")

    def test_refusals_and_check_mode_touch_nothing(self, results):
        assert len(results["pods so far"]["stdout_lines"]) == 3
        assert results["cordoned so far"]["stdout"] == ""

    def test_the_result_counts_the_pods(self, results):
        assert results["drained"]["result"] == "node node-1 marked unschedulable. 2 Pod(s) deleted from node."

    def test_only_the_daemon_stays(self, results, stage, daemon):
        assert on_node(stage.kube) == [daemon]

    def test_the_node_is_cordoned(self, results, stage):
        assert cordoned(stage.kube)


class TestPodThatOutlastsTheTimeout:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(
            pod("stubborn", container(script="trap '' TERM; sleep 1000"), terminationGracePeriodSeconds=200)
        )
        running(stage.kube, 1)
        return stage.run(
            {
                "no wait": drain(strict=False, force=True, terminate_grace_period=-1),
                "grace": stage.kubectl("get", "pod/stubborn", "-ojsonpath={.metadata.deletionGracePeriodSeconds}"),
                "timed out": drain(force=True, wait_timeout=1) | FAILS,
                "at once": drain(force=True, terminate_grace_period=0, disable_eviction=True),
            }
        )

    def test_a_negative_grace_period_is_the_pods_own(self, results):
        assert results["grace"]["stdout"] == "200"

    def test_the_failure_names_it(self, results, stage):
        expected = f"timeout reached while pods were still running. Still there: {stage.ns}/stubborn"
        assert results["timed out"]["msg"] == expected

    def test_the_failure_is_a_change(self, results):
        assert results["timed out"]["changed"]

    def test_without_a_grace_period_it_goes(self, results, stage):
        assert results["at once"]["changed"]
        assert on_node(stage.kube) == []


class TestDisruptionBudget:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube = stage.kube
        spec = {"minAvailable": 2, "selector": {"matchLabels": {"app": "web"}}}
        budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"}, "spec": spec}
        kube.create(deployment("web", replicas=3), budget)
        running(kube, 3)
        eventually(lambda: kube.get("pdb", "web")["status"]["disruptionsAllowed"] == 1)
        seen = {"refused": stage.play.one(drain(strict=False) | FAILS), "cordoned after the refusal": cordoned(kube)}
        threading.Timer(4, kube, ["delete", "pdb", "web"]).start()
        return {**seen, "waited": stage.play.one(drain(wait_timeout=0))}

    def test_the_refusal_names_the_budget(self, results):
        assert results["refused"]["msg"].startswith("Failed to delete pod ")
        assert "disruption budget" in results["refused"]["msg"]

    def test_the_refusal_reports_the_work_done(self, results):
        assert results["refused"]["changed"]
        assert "already removed" in results["refused"]["msg"]

    def test_the_node_stays_cordoned(self, results):
        assert results["cordoned after the refusal"]

    def test_a_drain_that_waits_ends_when_the_budget_goes(self, results, stage):
        assert results["waited"]["changed"]
        assert on_node(stage.kube) == []


def test_pod_in_a_namespace_that_is_being_deleted(stage):
    stage.kube.create(pod("p", container(script="trap '' TERM; sleep 1000"), terminationGracePeriodSeconds=200))
    running(stage.kube, 1)
    stage.kube("delete", "namespace", stage.ns, "--wait=false")
    assert stage.play.one(drain(strict=False, force=True))["result"].endswith("1 Pod(s) deleted from node.")
