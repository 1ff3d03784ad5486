import time

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import KindNotFound
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError, NetworkError
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import CONFIG_MAPS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.readiness import READY, not_yet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import Wait, WaitFailed
from tests.support.stub_api import listed, stored, stub_api

OBJECT = Ref(CONFIG_MAPS, "ns", "c")
COLLECTION = Ref(CONFIG_MAPS, "ns")
SILENCE = NetworkError("Read timed out")


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


def all_done(objects):
    pending = [live for live in objects if "done" not in live]
    return READY if objects and not pending else not_yet("not done", next(iter(pending), None))


def requests_until_ready(ref, *answers, written=None):
    """Return the requests of a wait that succeeds: the version that a watch starts from, or what a read asks for."""
    api = stub_api(*answers)
    assert Wait().observe(api, ref, all_done, written).verdict.ready
    return [
        f"watch {request.query['resourceVersion']}" if request.query.get("watch") else request.path[-1]
        for request in api.transport.requests
    ]


def test_a_watch_is_resumed_from_the_last_version():
    first = [("MODIFIED", stored(2)), ("BOOKMARK", {"metadata": {"resourceVersion": "7"}})]
    answers = listed(1, stored(1)), first, [("MODIFIED", stored(8, done=1))]
    assert requests_until_ready(COLLECTION, *answers) == ["configmaps", "watch 1", "watch 7"]


def test_silence_is_checked_by_reading_one_member():
    answers = listed(1, stored(1)), SILENCE, stored(1), [("MODIFIED", stored(2, done=1))]
    assert requests_until_ready(COLLECTION, *answers) == ["configmaps", "watch 1", "c", "watch 1"]


def test_a_missed_event_leads_to_a_new_list():
    answers = listed(1, stored(1)), SILENCE, stored(2, done=1), listed(2, stored(2, done=1))
    assert requests_until_ready(COLLECTION, *answers) == ["configmaps", "watch 1", "c", "configmaps"]


def test_an_expired_version_leads_to_a_new_list():
    answers = listed(1, stored(1)), [("ERROR", {"code": 410})], listed(9, stored(9, done=1))
    assert requests_until_ready(COLLECTION, *answers) == ["configmaps", "watch 1", "configmaps"]


def test_an_object_older_than_the_servers_history_is_watched_from_the_present():
    answers = stored(1), 410, stored(1), [("MODIFIED", stored(9, done=1))]
    assert requests_until_ready(OBJECT, *answers) == ["c", "watch 1", "c", "watch None"]


def test_a_forbidden_watch_is_not_tried_again():
    assert requests_until_ready(OBJECT, stored(1), 403, stored(1), stored(2, done=1)) == ["c", "watch 1", "c", "c"]


@pytest.mark.parametrize("read", [404, stored(1, done=1, metadata={"generation": 1})], ids=["gone", "stale"])
def test_an_object_is_followed_from_its_write(read):
    written = stored(5, metadata={"generation": 2})
    assert requests_until_ready(OBJECT, read, [("MODIFIED", stored(6, done=1))], written=written) == ["c", "watch 5"]


def test_a_timeout_raises_with_the_cause_and_the_object():
    api = stub_api(stored(1, status={"conditions": [{"type": "Ready", "status": "False"}]}), listed(1))
    with pytest.raises(WaitFailed, match=r"^Too late: the condition Ready is False$") as raised:
        Wait(timeout=0).until_ready(api, OBJECT, "Too late")
    assert raised.value.observed.live["metadata"]["name"] == "c"


def test_a_failure_raises_at_once():
    stalled = {"conditions": [{"type": "Stalled", "status": "True", "reason": "NoQuota"}]}
    with pytest.raises(WaitFailed, match=r"^ConfigMap ns/c has failed: Stalled: NoQuota$"):
        Wait().until_ready(stub_api(stored(1, status=stalled), listed(1)), OBJECT, "Too late")


def test_an_edit_of_an_object_on_its_way_out_is_not_held_up():
    written = stored(2, metadata={"deletionTimestamp": "now"})
    assert Wait().until_ready(stub_api(404), OBJECT, written=written).live == written


def test_a_successor_does_not_keep_an_object_from_being_gone():
    assert Wait(timeout=0).until_gone(stub_api(stored(1)), OBJECT, uid="earlier").verdict.ready
    with pytest.raises(WaitFailed, match="ConfigMap ns/c to go: it still exists"):
        Wait(timeout=0).until_gone(stub_api(stored(1)), OBJECT, uid="uid-c")


def test_an_object_that_can_no_longer_be_read_is_not_gone():
    api = stub_api(stored(1), 403, *[403] * 100_000)
    with pytest.raises(WaitFailed, match="403"):
        Wait(timeout=0.01).until_gone(api, OBJECT)


@pytest.mark.parametrize(
    ("error", "is_waited_out"),
    [
        (KindNotFound("A", "v1"), True),
        (ApiError(503, "", ""), True),
        (KindNotFound("A", "v1", ambiguous=True), False),
        (ApiError(403, "", ""), False),
    ],
)
def test_awaiting_a_kind(error, is_waited_out):
    errors = [error]

    def find():
        if errors:
            raise errors.pop()
        return CONFIG_MAPS

    if is_waited_out:
        assert Wait().until_served(find) is CONFIG_MAPS
    else:
        with pytest.raises(type(error)):
            Wait().until_served(find)
