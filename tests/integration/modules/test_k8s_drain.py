"""Draining cordons the only node, so these tests have a cluster of their own."""

import threading

import pytest

from devel import cluster as clusters
from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, deployment, pod, workload
from tests.support.playbook import CHECK, FAILS, task, warnings_of

pytestmark = [pytest.mark.pods, pytest.mark.xdist_group("drain")]

SCRATCH = {"volumes": [{"name": "scratch", "emptyDir": {}}]}


@pytest.fixture(scope="module")
def cluster():
    with clusters.running() as own:
        yield own


@pytest.fixture(autouse=True)
def empty_node_afterwards(kube):
    yield
    kube("uncordon", "node-1")
    kube("delete", "deployments,daemonsets", "--all")
    kube("delete", "pods", "--all", "--force", "--grace-period=0")


def drain(selectors=None, strict=False, **delete_options):
    return task("k8s_drain", name="node-1", pod_selectors=selectors, wait_strict=strict, delete_options=delete_options)


def running(kube, count):
    eventually(lambda: len(kube.names("pods")) == count)
    kube.wait_ready("pods", "--all")


def on_node(kube):
    return kube.names("pods", "--field-selector=spec.nodeName=node-1")


def cordoned(kube):
    return kube.get("node", "node-1")["spec"].get("unschedulable")


def test_cordon_and_uncordon(play, kube):
    def state(name):
        return task("k8s_drain", name="node-1", state=name)

    *results, missing = play(
        state("cordon") | CHECK,
        state("cordon"),
        state("cordon"),
        state("uncordon"),
        state("uncordon"),
        task("k8s_drain", name="none") | FAILS,
    )
    assert [(result["changed"], result["result"]) for result in results] == [
        (True, "node node-1 marked unschedulable."),
        (True, "node node-1 marked unschedulable."),
        (False, "node node-1 already marked unschedulable."),
        (True, "node node-1 marked schedulable."),
        (False, "node node-1 already marked schedulable."),
    ]
    assert missing["msg"] == "Node none not found."
    assert cordoned(kube) is None


def test_refusals_touch_nothing(play, kube, ns):
    kube.create(pod("bare"), pod("scratch", labels={"only": "scratch"}, **SCRATCH), workload("DaemonSet", "ds"))
    running(kube, 3)
    daemon = next(name for name in kube.names("pods") if name.startswith("ds-"))
    everything = {"force": True, "delete_emptydir_data": True, "ignore_daemonsets": True, "wait_timeout": 0}
    refused, ownerless, predicted = play(
        drain() | FAILS, drain(["only=scratch"], delete_emptydir_data=True) | FAILS, drain(**everything) | CHECK
    )
    assert refused["msg"] == (
        "Pod deletion errors: cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or "
        f"StatefulSet (use option force set to yes): {ns}/bare. cannot delete Pods with local storage: {ns}/scratch. "
        f"cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes): {ns}/{daemon}."
    )
    assert f"(use option force set to yes): {ns}/scratch." in ownerless["msg"]
    assert predicted["result"].endswith("Would have deleted 2 Pod(s) from node if not in check mode.")
    assert len(on_node(kube)) == 3
    assert not cordoned(kube)
    assert play.one(drain(**everything))["result"] == "node node-1 marked unschedulable. 2 Pod(s) deleted from node."
    assert on_node(kube) == [daemon]
    assert cordoned(kube)


def test_pod_that_outlasts_the_timeout(play, kube, ns):
    kube.create(pod("stubborn", container(script="trap '' TERM; sleep 1000"), terminationGracePeriodSeconds=200))
    running(kube, 1)
    lenient, strict, at_once = play(
        drain(force=True, wait_timeout=1),
        drain(strict=True, force=True, wait_timeout=1) | FAILS,
        drain(strict=True, force=True, terminate_grace_period=0, disable_eviction=True, wait_timeout=30),
    )
    assert "timeout reached while pods were still running." in lenient["warnings"]
    assert f"{ns}/stubborn" in warnings_of(lenient)
    assert f"{ns}/stubborn" in strict["msg"]
    assert strict["changed"]
    assert at_once["changed"]
    assert on_node(kube) == []


@pytest.mark.parametrize("wait_timeout", [100, 0], ids=["limited", "without limit"])
def test_disruption_budget(play, kube, wait_timeout):
    spec = {"minAvailable": 2, "selector": {"matchLabels": {"app": "web"}}}
    budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"}, "spec": spec}
    kube.create(deployment("web", replicas=3), budget)
    running(kube, 3)
    eventually(lambda: kube.get("pdb", "web")["status"]["disruptionsAllowed"] == 1)
    refused = play.one(drain() | FAILS)
    assert refused["msg"].startswith("Failed to delete pod ")
    assert "disruption budget" in refused["msg"]
    assert refused["changed"]
    assert "already removed" in refused["msg"]
    assert cordoned(kube)
    threading.Timer(4, kube, ["delete", "pdb", "web"]).start()
    assert play.one(drain(strict=True, wait_timeout=wait_timeout))["changed"]
    assert on_node(kube) == []


def test_pod_in_a_namespace_that_is_being_deleted(play, kube, ns):
    kube.create(pod("p", container(script="trap '' TERM; sleep 1000"), terminationGracePeriodSeconds=200))
    running(kube, 1)
    kube("delete", "namespace", ns, "--wait=false")
    assert play.one(drain(force=True))["result"].endswith("1 Pod(s) deleted from node.")


def test_an_owner_that_is_no_controller_does_not_count(play, kube, ns):
    kube.create(config_map("owner"))
    uid = kube.get("configmap", "owner")["metadata"]["uid"]
    owned = pod("p")
    owned["metadata"]["ownerReferences"] = [{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid}]
    kube.create(owned)
    running(kube, 1)
    assert f"(use option force set to yes): {ns}/p." in play.one(drain() | FAILS)["msg"]


def test_blank_selectors_are_refused(play):
    assert play.one(drain([""]) | FAILS)["msg"].startswith("pod_selectors is empty")
