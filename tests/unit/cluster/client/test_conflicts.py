import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.change import Change
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.conflicts import (
    create_or_update,
    guarded,
    update,
    update_even_if_busy,
)
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import CONFIG_MAPS, Ref
from tests.support.stub_api import stored, stub_api

REF = Ref(CONFIG_MAPS, "ns", "c")


def writer(api):
    return lambda live: api.patch(REF, guarded({"data": {}}, live))


def guards(api):
    writes = [request for request in api.transport.requests if request.body and "data" in request.body]
    return [request.body.get("metadata", {}).get("resourceVersion") for request in writes]


def after_a_lost_answer(status):
    error = ApiError(status, "Refused", "")
    error.resent = True
    return error


def test_another_writers_change_is_not_counted_as_ours():
    api = stub_api(409, stored(2), stored(3))
    assert update(api, REF, stored(1), writer(api)) == Change(REF, "update", stored(2), stored(3))


def test_our_own_lost_write_is():
    api = stub_api(after_a_lost_answer(409), stored(2), stored(2))
    assert update(api, REF, stored(1), writer(api)).before == stored(1)


def test_a_cached_read_is_bypassed_by_a_dry_run():
    api = stub_api(409, stored(1), stored(2), stored(3))
    update(api, REF, stored(1), writer(api))
    assert (guards(api), api.transport.requests[2].query["dryRun"]) == (["1", "2"], "All")


def test_without_a_current_read_the_guard_stays():
    api = stub_api(409, stored(1), 403, 409, stored(2), stored(3))
    update(api, REF, stored(1), writer(api))
    assert guards(api) == ["1", "1", "2"]


def test_endless_conflicts_fail_and_no_write_loses_its_guard(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    api = stub_api(*(answer for version in range(2, 42) for answer in (409, stored(version))))
    with pytest.raises(ApiError, match="before each of 40 attempts"):
        update(api, REF, stored(1), writer(api))
    assert guards(api) == [str(version) for version in range(1, 41)]


def test_a_busy_object_does_not_fail_a_plain_patch():
    api = stub_api(409, stored(2), 409, stored(3), 409, stored(4), stored(9))
    update_even_if_busy(api, REF, stored(1), lambda live, is_busy: writer(api)({} if is_busy else live))
    assert guards(api) == ["1", "2", "3", None]


def test_a_conflict_between_field_managers_is_not_retried():
    api = stub_api(ApiError(409, "Conflict", '{"details": {"causes": [{"reason": "FieldManagerConflict"}]}}'))
    with pytest.raises(ApiError):
        update(api, REF, stored(1), writer(api))


@pytest.mark.parametrize(
    ("live", "answers", "method"),
    [
        (None, [409, stored(1), stored(2)], "update"),
        (None, [409, 404, stored(1), stored(2)], "update"),
        (None, [after_a_lost_answer(409), stored(1), stored(1)], "create"),
        (stored(1), [404, 404, stored(2)], "create"),
    ],
    ids=["appeared", "appeared but is not cached", "was ours", "vanished"],
)
def test_creating_and_updating_follow_the_object(live, answers, method):
    api = stub_api(*answers)
    change = create_or_update(
        api,
        REF,
        live,
        lambda: Change(REF, "create", {}, api.create(REF, {})),
        lambda current: update(api, REF, current, writer(api)),
    )
    assert (change.method, api.transport.answers) == (method, [])
