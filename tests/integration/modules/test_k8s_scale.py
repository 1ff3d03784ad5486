import pytest

from tests.support.objects import crd, custom, deployment, job, workload
from tests.support.playbook import CHECK, DIFF, FAILS, task, warnings_of


def replicas(kube, *names):
    return [kube.get(name)["spec"]["replicas"] for name in names]


@pytest.mark.pods
def test_scaling_waits(play, kube, ns):
    kube.create(deployment("d", replicas=0), workload("ReplicaSet", "rs", replicas=0))
    target = {"kind": "Deployment", "name": "d", "namespace": ns, "replicas": 2, "wait_timeout": 100}
    predicted, scaled, again, plain_set = play(
        task("k8s_scale", **target) | CHECK,
        task("k8s_scale", **target) | DIFF,
        task("k8s_scale", **target) | DIFF,
        task("k8s_scale", **{**target, "kind": "rs", "name": "rs"}),
    )
    assert predicted["changed"]
    assert (predicted["result"]["spec"]["replicas"], predicted["duration"]) == (2, 0)
    assert scaled["result"]["status"]["availableReplicas"] == plain_set["result"]["status"]["readyReplicas"] == 2
    assert scaled["diff"]["before"]["spec"] == {"replicas": 0}
    assert (again["changed"], again["diff"], again["duration"]) == (False, {}, 0)


def test_preconditions_and_errors(play, kube, ns):
    kube.create(deployment("d", replicas=0, paused=True), deployment("e", replicas=0, paused=True))
    target = {"kind": "Deployment", "name": "d", "namespace": ns, "replicas": 1, "wait": False}
    both = [deployment("d"), deployment("e")]
    count, version, missing, uncounted, unknown, first_only, timed_out = play(
        task("k8s_scale", **target, current_replicas=5),
        task("k8s_scale", **target, resource_version=0),
        task("k8s_scale", **{**target, "name": "none"}) | FAILS,
        task("k8s_scale", kind="Namespace", name=ns, replicas=1) | FAILS,
        task("k8s_scale", kind="Nope", name="x", replicas=1) | FAILS,
        task("k8s_scale", definition=both, namespace=ns, replicas=1, wait=False),
        task("k8s_scale", **{**target, "replicas": 2, "wait": True}, wait_timeout=0) | FAILS,
    )
    subject = f"for object kind=Deployment name=d namespace={ns}."
    assert count["warnings"] == [f"current replicas 5 does not match with actual 0 {subject}"]
    assert count["result"] == {}
    assert not version["changed"]
    assert "expected resource version 0 does not match" in warnings_of(version)
    assert missing["msg"].startswith("Failed to retrieve requested object: ")
    assert uncounted["msg"].startswith("Failed to retrieve the available count for object kind=Namespace")
    assert unknown["msg"].startswith("Failed to find exact match")
    assert "only the first of the 2 definitions" in warnings_of(first_only)
    assert timed_out["msg"].startswith("Resource scaling timed out")
    assert timed_out["changed"]
    assert replicas(kube, "deployment/d", "deployment/e") == [2, 0]


def test_several_targets_jobs_and_custom_kinds(play, kube, ns, group):
    kube.create(crd(group, scale={"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}))
    kube("wait", "--for=condition=Established", f"crd/widgets.{group}")
    jobs = [{**job(name, "true"), "spec": {**job(name, "true")["spec"], "suspend": True}} for name in ("j", "k")]
    kube.create(*jobs, custom(group, "a", spec={}), custom(group, "b", spec={"replicas": 1}))
    parallel, widgets = play(
        task("k8s_scale", kind="jobs", namespace=ns, replicas=3),
        task("k8s_scale", kind="Widget", api_version=f"{group}/v1", namespace=ns, replicas=4, continue_on_error=True),
    )
    assert parallel["changed"]
    assert [entry["result"]["spec"]["parallelism"] for entry in parallel["results"]] == [3, 3]
    assert widgets["changed"]
    assert "name=a" in widgets["errors"][0]["error"]
    assert replicas(kube, f"widgets.{group}/b") == [4]
