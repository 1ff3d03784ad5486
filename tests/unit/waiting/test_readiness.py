import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import Resource
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.readiness import (
    condition_met,
    readiness,
    why_not_gone,
)

SEEN = {"observedGeneration": 2}
ROLLED = {**SEEN, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2, "readyReplicas": 2}
SCHEDULED = {**SEEN, "desiredNumberScheduled": 1, "currentNumberScheduled": 1, "numberReady": 1}
OVERDUE = {"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}
TWO = {"replicas": 2}
ON_DELETE = {"updateStrategy": {"type": "OnDelete"}}
PARTITIONED = {**TWO, "updateStrategy": {"rollingUpdate": {"partition": 1}}}


def conditions(generation=None, **statuses):
    own = {} if generation is None else {"observedGeneration": generation}
    return {"conditions": [{"type": name, "status": status, **own} for name, status in statuses.items()]}


def waiting(reason):
    return {"phase": "Pending", "initContainerStatuses": [{"state": {"waiting": {"reason": reason}}}]}


# For each kind: the spec and the status of an object of generation 2, and its verdict.
VERDICTS = {
    "apps/v1 Deployment": [
        (TWO, ROLLED, "ready"),
        ({"replicas": 0}, SEEN, "ready"),
        ({"replicas": 0}, {}, "not yet"),
        (TWO, {**ROLLED, "observedGeneration": 1}, "not yet"),
        (TWO, {**ROLLED, "updatedReplicas": 0}, "not yet"),
        (TWO, {**ROLLED, "replicas": 3}, "not yet"),
        (TWO, {**SEEN, **OVERDUE}, "failed"),
        (TWO, {"observedGeneration": 1, **OVERDUE}, "not yet"),
        ({**TWO, "paused": True}, SEEN, "ready"),
        ({**TWO, "paused": True}, {}, "not yet"),
    ],
    "apps/v1 DaemonSet": [
        ({}, {**SEEN, "desiredNumberScheduled": 0}, "ready"),
        ({}, {"desiredNumberScheduled": 0}, "not yet"),
        ({}, {**SCHEDULED, "updatedNumberScheduled": 1}, "not yet"),
        ({}, {**SCHEDULED, "updatedNumberScheduled": 1, "numberAvailable": 1}, "ready"),
        ({}, {**SCHEDULED, "numberAvailable": 1}, "not yet"),
        (ON_DELETE, {**SCHEDULED, "numberAvailable": 1}, "ready"),
        (ON_DELETE, SCHEDULED, "not yet"),
    ],
    "apps/v1 StatefulSet": [
        (TWO, ROLLED, "ready"),
        (TWO, {**ROLLED, "updateRevision": "b"}, "not yet"),
        (PARTITIONED, {**ROLLED, "updateRevision": "b", "updatedReplicas": 1}, "ready"),
        (PARTITIONED, {**ROLLED, "updateRevision": "b", "updatedReplicas": 0}, "not yet"),
        ({**TWO, **ON_DELETE}, {**ROLLED, "updateRevision": "b", "updatedReplicas": 0}, "ready"),
        ({**TWO, **ON_DELETE}, {**ROLLED, "readyReplicas": 1}, "not yet"),
    ],
    "apps/v1 ReplicaSet": [
        (TWO, ROLLED, "ready"),
        (TWO, {**ROLLED, "availableReplicas": 1}, "not yet"),
        (TWO, {**ROLLED, "replicas": 3}, "not yet"),
    ],
    "v1 Pod": [
        ({}, {"phase": "Running", **conditions(Ready="True")}, "ready"),
        ({}, {"phase": "Running", "containerStatuses": [{"ready": True}], **conditions(Ready="False")}, "not yet"),
        ({}, {"phase": "Succeeded"}, "ready"),
        ({}, {"phase": "Failed"}, "failed"),
        ({}, waiting("ImagePullBackOff"), "not yet"),
        ({}, waiting("InvalidImageName"), "failed"),
    ],
    "batch/v1 Job": [
        ({}, conditions(Complete="True"), "ready"),
        ({}, conditions(Failed="True"), "failed"),
        ({}, {"active": 1}, "not yet"),
        ({"suspend": True}, {}, "not yet"),
        ({"suspend": True}, conditions(Suspended="True"), "ready"),
        ({"suspend": False}, conditions(Suspended="True"), "not yet"),
    ],
    "v1 PersistentVolumeClaim": [
        ({}, {"phase": "Bound"}, "ready"),
        ({}, {"phase": "Pending"}, "not yet"),
        ({}, {"phase": "Lost"}, "failed"),
    ],
    "v1 Service": [
        ({"type": "LoadBalancer", "clusterIP": "10.0.0.9"}, {}, "ready"),
        ({"type": "LoadBalancer"}, {}, "not yet"),
        ({"type": "ExternalName"}, {}, "ready"),
    ],
    "apiextensions.k8s.io/v1 CustomResourceDefinition": [
        ({}, conditions(Established="True"), "ready"),
        ({}, {}, "not yet"),
        ({}, conditions(NamesAccepted="False"), "failed"),
    ],
    "apiregistration.k8s.io/v1 APIService": [
        ({}, conditions(Available="True"), "ready"),
        ({}, conditions(Available="False"), "not yet"),
    ],
    "snapshot.storage.k8s.io/v1 VolumeSnapshot": [
        ({}, {"readyToUse": True}, "ready"),
        ({}, {"readyToUse": False, "error": {"message": "busy"}}, "not yet"),
        ({}, {}, "not yet"),
    ],
    "gateway.networking.k8s.io/v1 Gateway": [
        ({}, conditions(2, Programmed="True"), "ready"),
        ({}, conditions(1, Programmed="True"), "not yet"),
        ({}, conditions(Accepted="Unknown", Programmed="Unknown"), "not yet"),
    ],
    "config.openshift.io/v1 ClusterOperator": [
        ({}, conditions(Available="True", Progressing="False"), "not yet"),
        ({}, conditions(Available="True", Progressing="False", Degraded="False"), "ready"),
    ],
    # A custom kind does not get the rule of a built-in one with its name.
    "example.test/v1 Job": [
        ({}, {"phase": "any"}, "ready"),
        ({}, conditions(Ready="True"), "ready"),
        ({}, conditions(Ready="False"), "not yet"),
        ({}, conditions(Ready="True", Reconciling="True"), "not yet"),
        ({}, conditions(Stalled="True", Reconciling="True"), "failed"),
        ({}, conditions(1, Stalled="True", Ready="False"), "not yet"),
        ({}, {"observedGeneration": -1}, "not yet"),
        ({}, {"observedGeneration": "1"}, "not yet"),
        ({}, {"observedGeneration": "5f7c"}, "ready"),
    ],
}


@pytest.mark.parametrize(
    ("kind", "spec", "status", "expected"), [(kind, *row) for kind, rows in VERDICTS.items() for row in rows]
)
def test_verdicts(kind, spec, status, expected):
    live = {"metadata": {"generation": 2}, "spec": spec, "status": status}
    assert readiness(live, Resource(*kind.split(), "", True)).state.value == expected


def test_an_object_that_is_being_deleted_is_not_ready():
    verdict = readiness({"metadata": {"deletionTimestamp": "now"}}, Resource("v1", "ConfigMap", "", True))
    assert (verdict.ready, verdict.why) == (False, "it is being deleted")


@pytest.mark.parametrize(
    ("status", "wanted", "met"),
    [
        (conditions(Up="True"), {}, True),
        (conditions(Up="Unknown"), {"status": "Unknown"}, True),
        (conditions(Up="Unknown"), {"status": "False"}, False),
        (conditions(Up="False"), {"status": False}, True),
        (conditions(Up="True"), {"reason": "Other"}, False),
        (conditions(1, Up="True"), {}, False),
        ({"observedGeneration": 1, **conditions(Up="True")}, {}, False),
        ({"observedGeneration": 1, **conditions(2, Up="True")}, {}, True),
        ({"conditions": {"Up": "True"}}, {}, False),
    ],
)
def test_conditions(status, wanted, met):
    assert condition_met({"metadata": {"generation": 2}, "status": status}, {"type": "Up", **wanted}).ready == met


def test_a_namespace_says_what_is_left_in_it():
    status = {"conditions": [{"status": "True", "message": "2 pods remain"}, {"status": "False", "message": "fine"}]}
    namespace = {"kind": "Namespace", "spec": {"finalizers": ["kubernetes"]}, "status": status}
    assert why_not_gone([namespace]) == ", held by the finalizers kubernetes. 2 pods remain"


@pytest.mark.parametrize(
    ("status", "why"),
    [
        ({"availableReplicas": 1}, "1 of 2 ready"),
        ({"replicas": 3, "updatedReplicas": 1}, "rolling out, with 2 old pods left"),
        ({"replicas": 3}, "rolling out, with 1 old pod left"),
        ({"replicas": 3, "updatedReplicas": 3}, "scaling down from 3 to 2"),
    ],
)
def test_old_and_surplus_pods_are_not_counted_as_ready(status, why):
    live = {"metadata": {"generation": 2}, "spec": TWO, "status": {**ROLLED, **status}}
    assert readiness(live, Resource("apps/v1", "Deployment", "deployments", True)).why == why
