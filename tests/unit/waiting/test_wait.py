import time

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import NetworkError
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import CONFIG_MAPS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.readiness import READY, not_yet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import Wait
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
