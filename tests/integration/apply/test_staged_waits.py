"""Waits and recreation in a task of several documents."""

import pytest

from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, crd, job, service, workload
from tests.support.playbook import FAILS, task


class TestWaits:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        rival = crd(stage.group, "Rival")
        rival["spec"]["names"].update(kind="Gadget", singular="widget")
        rival_object = {"apiVersion": f"{stage.group}/v1", "kind": "Gadget", "metadata": {"name": "g"}}
        stage.define(crd(stage.group))
        balancer = service("lb", type="LoadBalancer")
        strict = {"namespace": stage.ns, "wait": True, "wait_strict": True, "wait_timeout": 1}
        return stage.run(
            {
                "skipped": task("k8s", definition=[balancer, config_map("c")], **strict, wait_skip_kinds=["Service"]),
                "awaited": task("k8s", definition=balancer, **strict, wait_skip_kinds=["Ingress"]) | FAILS,
                "late": task("k8s", definition=[rival, rival_object], namespace=stage.ns) | FAILS,
            }
        )

    def test_a_skipped_kind_is_not_awaited(self, results):
        assert ["duration" in entry for entry in results["skipped"]["result"]["results"]] == [False, True]

    def test_other_kinds_are(self, results):
        assert "it has no address yet" in results["awaited"]["msg"]

    def test_a_crd_that_is_not_served_is_named(self, results, stage):
        assert f"does not serve CustomResourceDefinition rivals.{stage.group}" in results["late"]["msg"]


@pytest.mark.pods
def test_jobs_that_delete_themselves_count_as_complete(play, ns):
    jobs = [job("slow", "sleep 8"), job("quick", "true")]
    for one in jobs:
        one["spec"]["ttlSecondsAfterFinished"] = 0
    result = play.one(task("k8s", definition=jobs, namespace=ns, in_stages=True, wait=True, wait_timeout=60))
    assert [entry["result"]["status"]["succeeded"] for entry in result["result"]["results"]] == [1, 1]


@pytest.mark.pods
def test_recreate_keeps_the_pods_under_the_policy_orphan(play, kube, ns):
    kube.create(workload("StatefulSet", "db", container(), serviceName="db"))
    before = eventually(lambda: kube.get("pod", "db-0"))
    parallel = workload("StatefulSet", "db", container(), serviceName="db", podManagementPolicy="Parallel")
    play(task("k8s", definition=parallel, namespace=ns, recreate=True, delete_options={"propagationPolicy": "Orphan"}))
    after = kube.get("pod", "db-0")["metadata"]
    assert (after["uid"], after.get("deletionTimestamp")) == (before["metadata"]["uid"], None)
