import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import Resource
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.readiness import Goal

ROLLED = {"observedGeneration": 2, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2, "readyReplicas": 2}


def conditions(**statuses):
    return {"conditions": [{"type": name, "status": status} for name, status in statuses.items()]}


@pytest.mark.parametrize(
    ("kind", "spec", "status", "lenient", "strict"),
    [
        ("apps/v1 Deployment", {"replicas": 2}, ROLLED, "ready", "ready"),
        ("apps/v1 Deployment", {"replicas": 0}, {"observedGeneration": 2}, "ready", "ready"),
        ("apps/v1 Deployment", {"replicas": 0}, {}, "pending", "pending"),
        ("apps/v1 Deployment", {"replicas": 2}, {**ROLLED, "observedGeneration": 1}, "pending", "pending"),
        ("apps/v1 Deployment", {"replicas": 2}, {**ROLLED, "updatedReplicas": 0}, "pending", "pending"),
        ("apps/v1 Deployment", {"replicas": 2, "paused": True}, {**ROLLED, "updatedReplicas": 0}, "ready", "ready"),
        ("apps/v1 Deployment", {"replicas": 2}, {**ROLLED, "replicas": 3}, "pending", "pending"),
        ("apps/v1 DaemonSet", {}, {"observedGeneration": 2, "desiredNumberScheduled": 0}, "ready", "ready"),
        ("apps/v1 StatefulSet", {"replicas": 2}, {**ROLLED, "updateRevision": "b"}, "pending", "pending"),
        (
            "apps/v1 StatefulSet",
            {"replicas": 2, "updateStrategy": {"type": "OnDelete"}},
            {**ROLLED, "readyReplicas": 0},
            "ready",
            "pending",
        ),
        ("v1 Pod", {}, {"phase": "Succeeded", "containerStatuses": [{"ready": False}]}, "pending", "ready"),
        ("v1 Pod", {}, {"phase": "Failed", "containerStatuses": [{"ready": False}]}, "pending", "failed"),
        ("batch/v1 Job", {}, conditions(Failed="True"), "ready", "failed"),
        ("v1 PersistentVolumeClaim", {}, {"phase": "Pending"}, "ready", "pending"),
        ("v1 Service", {"type": "LoadBalancer"}, {"loadBalancer": {}}, "ready", "pending"),
        (
            "config.openshift.io/v1 ClusterOperator",
            {},
            conditions(Available="True", Progressing="False"),
            "pending",
            "pending",
        ),
        (
            "config.openshift.io/v1 ClusterOperator",
            {},
            conditions(Available="True", Progressing="False", Degraded="False"),
            "ready",
            "ready",
        ),
        ("example.test/v1 Widget", {}, conditions(Ready="False"), "ready", "pending"),
        ("example.test/v1 Widget", {}, {}, "ready", "ready"),
    ],
)
def test_verdicts(kind, spec, status, lenient, strict):
    live = {"metadata": {"generation": 2}, "spec": spec, "status": status}
    verdicts = (Goal(strict=mode).judge(live, Resource(*kind.split(), "", True)) for mode in (False, True))
    assert ["ready" if v.ready else "failed" if v.failed else "pending" for v in verdicts] == [lenient, strict]


def test_a_daemon_sets_rollout_waits_until_its_pods_are_available():
    status = {"observedGeneration": 1, "desiredNumberScheduled": 1, "updatedNumberScheduled": 1, "numberReady": 1}
    daemon_sets = Resource("apps/v1", "DaemonSet", "daemonsets", True)

    def complete(**more):
        return Goal(strict=True).judge({"metadata": {"generation": 1}, "status": {**status, **more}}, daemon_sets).ready

    assert (complete(), complete(numberAvailable=1)) == (False, True)
