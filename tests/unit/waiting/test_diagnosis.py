import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import CONFIG_MAPS, PODS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.diagnosis import explain
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.goal import Goal
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.survey import (
    describe_unready,
    unready_among,
)
from tests.support.stub_api import listed, stored, stub_api

RUNNING = {"running": {"startedAt": "now"}}
CRASHED = {"terminated": {"reason": "Error", "exitCode": 3, "message": "private"}}
LOOPING = {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 10s"}}
LOG = ".\nLog: kubectl logs -n ns p -c c"


def pod_with(key, state, last=None):
    status = {"name": "c", "state": state, "lastState": last or {}, "restartCount": int(bool(last))}
    return {"metadata": {"name": "p", "namespace": "ns", "uid": "u"}, "status": {f"{key}Statuses": [status]}}


def explained(pod, *answers, log_lines=0):
    return explain(stub_api(*answers), Ref(PODS, "ns"), pod, "why", log_lines).removeprefix("why")


@pytest.mark.parametrize(
    ("pod", "expected"),
    [
        (pod_with("initContainer", RUNNING), f". Pod p: init container c: still running{LOG}"),
        (pod_with("container", RUNNING), f". Pod p: container c: running, but not ready{LOG}"),
        (pod_with("container", CRASHED), f". Pod p: container c: Error with exit code 3{LOG}"),
        (
            pod_with("container", LOOPING, CRASHED),
            f". Pod p: container c: CrashLoopBackOff: Error with exit code 3{LOG}",
        ),
        (
            pod_with("container", RUNNING, CRASHED),
            f". Pod p: container c: running, but not ready: after Error with exit code 3{LOG} --previous",
        ),
        (
            pod_with("container", CRASHED, CRASHED),
            f". Pod p: container c: CrashLoopBackOff: Error with exit code 3{LOG}",
        ),
        (pod_with("container", {"waiting": {"reason": "ErrImagePull"}}), ". Pod p: container c: ErrImagePull"),
        (pod_with("container", {"waiting": {"reason": "PodInitializing"}}), ""),
        (pod_with("initContainer", {"terminated": {"exitCode": 0}}, CRASHED), ""),
    ],
)
def test_the_container_and_its_state_are_named(pod, expected):
    assert explained(pod, listed(1)) == expected


def event(reason, message, at, uid="u"):
    return {"involvedObject": {"uid": uid}, "reason": reason, "message": message, "lastTimestamp": at}


def test_of_a_crashed_pod_the_probe_that_killed_it_is_named():
    events = event("Unhealthy", "Liveness probe failed", "1"), event("Unhealthy", "Readiness probe failed", "2")
    message = explained(pod_with("container", CRASHED), listed(1, *events, event("BackOff", "Back-off", "3")))
    assert message.endswith(f"exit code 3. Event Unhealthy: Liveness probe failed{LOG}")


def test_only_the_latest_new_event_of_each_reason_is_added():
    events = [
        event("Unhealthy", "early", "1"),
        event("Unhealthy", "late", "2"),
        event("Failed", "Error: ErrImagePull", "3"),
        event("Other", "of another pod", "4", uid="v"),
    ]
    pod = pod_with("container", {"waiting": {"reason": "ErrImagePull"}})
    assert explained(pod, listed(1, *events)) == ". Pod p: container c: ErrImagePull. Event Unhealthy: late"


def test_what_cannot_be_read_leaves_the_cause_standing():
    message = explained(pod_with("container", CRASHED), 403, 403, log_lines=5)
    assert message.startswith(f". Pod p: container c: Error with exit code 3{LOG}\nIt could not be read: ")


def test_ten_objects_are_named_and_the_rest_counted():
    unready = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
    answers = [stored(1, "fine"), 404, *(stored(1, f"c{index}", **unready) for index in range(12))]
    api = stub_api(*answers, *[listed(1)] * 10)
    refs = [Ref(CONFIG_MAPS, "ns", name) for name in ("fine", "gone", *(f"c{index}" for index in range(12)))]
    lines = [f"ConfigMap ns/c{index} is not ready: the condition Ready is False" for index in range(10)]
    assert describe_unready(api, unready_among(api, refs, Goal()), 0) == [*lines, "And 2 more."]
