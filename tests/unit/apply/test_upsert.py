"""Which requests the write of one object sends, given the server's answers."""

import json

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._apply.upsert import upsert
from ansible_collections.kubernetes.core.plugins.module_utils._apply.write_options import WriteOptions
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import Discovery, Resource
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import CONFIG_MAPS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._objects.merging.three_way import annotated
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.objects import config_map, service
from tests.support.stub_api import StubTransport, stored, stub_api

REF = Ref(CONFIG_MAPS, "ns", "c")
DOCUMENT = config_map("c")
APPLY = {"apply": True}
SERVER_SIDE = {"apply": True, "server_side_apply": {"field_manager": "m"}}
NO_CLAIMS = {"items": []}
TERMINATING = {"deletionTimestamp": "2030-01-01T00:00:00Z", "finalizers": ["example.test/hold"]}
STRATEGIC, MERGE = "strategic-merge-patch+json", "merge-patch+json"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)


def write(api, document=DOCUMENT, ref=REF, **options):
    return upsert(api, ref, document, WriteOptions.of({"wait_timeout": 0, **options}))


def writes(api):
    return [request for request in api.transport.requests if request.method != "GET"]


def sent(api):
    """Name each write by its method, or a patch by its type."""
    return [one.content_type.partition("/")[2] if one.method == "PATCH" else one.method for one in writes(api)]


def guards(api):
    return [request.body["metadata"].get("resourceVersion") for request in writes(api)]


def immutable():
    return ApiError(422, "Invalid", json.dumps({"details": {"causes": [{"message": "field is immutable"}]}}))


@pytest.mark.parametrize(
    ("options", "answers", "requests", "method"),
    [
        ({}, [404, stored(1)], ["POST"], "create"),
        (APPLY, [404, stored(1)], ["POST"], "apply"),
        (SERVER_SIDE, [404, stored(1)], ["apply-patch+yaml"], "apply"),
        ({}, [stored(1), stored(2)], [STRATEGIC], "update"),
        ({}, [stored(1), 415, stored(2)], [STRATEGIC, MERGE], "update"),
        ({"merge_type": ["strategic-merge", "merge"]}, [stored(1), 422, stored(2)], [STRATEGIC, MERGE], "update"),
        ({"force": True}, [stored(1), stored(2)], ["PUT"], "replace"),
        (APPLY, [stored(1), stored(2)], [MERGE], "apply"),
        (APPLY, [annotated(stored(1, data={"a": "1"}), DOCUMENT)], [], "apply"),
        (SERVER_SIDE, [stored(1), stored(2)], ["apply-patch+yaml"], "apply"),
        ({"create_only": True}, [stored(1)], [], "create"),
    ],
)
def test_the_requests_of_each_way_to_write(options, answers, requests, method):
    api = stub_api(*answers)
    assert (write(api, **options).method, sent(api), api.transport.answers) == (method, requests, [])


@pytest.mark.parametrize("status", [400, 403, 422, 500])
@pytest.mark.parametrize("options", [{}, APPLY])
def test_a_refused_patch_is_not_resent(options, status):
    api = stub_api(stored(1), status)
    with pytest.raises(ApiError, match=f"^Failed to (patch|apply) object: .*{status}"):
        write(api, **options)


def test_a_resend_is_guarded_even_for_a_busy_object_and_the_first_refusal_stands():
    def live(version):
        return service("c", {"name": "http", "port": 80}) | {"metadata": stored(version)["metadata"]}

    api = stub_api(live(1), 409, live(2), 409, live(3), 409, live(4), ApiError(422, "Invalid", "the first"), 422)
    with pytest.raises(ApiError, match="the first"):
        write(api, service("c", {"name": "http", "port": 81}))
    assert guards(api) == ["1", "2", "3", None, "4"]


@pytest.mark.parametrize("options", [APPLY, {"force": True}, {"ignore_fields": ["data.b"]}])
def test_a_write_from_the_live_object_fails_rather_than_lose_its_guard(options):
    api = stub_api(*(answer for version in range(1, 41) for answer in (stored(version), 409)))
    with pytest.raises(ApiError, match="before each of 40 attempts"):
        write(api, **options)
    assert guards(api) == [str(version) for version in range(1, 41)]


@pytest.mark.parametrize("options", [{}, APPLY, SERVER_SIDE, {"force": True}])
def test_the_users_own_resource_version_is_a_precondition(options):
    api = stub_api(stored(2), 409)
    with pytest.raises(ApiError, match="409"):
        write(api, config_map("c", resourceVersion="1"), **options)
    assert guards(api) == ["1"]


def test_a_create_that_only_meets_conflicts_fails():
    api = stub_api(404, 409, 404, 404, 409, 404, 404, 409)
    with pytest.raises(ApiError, match=r"^c was not found, but creating it returned a 409 Conflict error"):
        write(api)


@pytest.mark.parametrize(("kind", "read"), [("Project", 403), ("ProjectRequest", 403), ("ProjectRequest", 405)])
@pytest.mark.parametrize(("answer", "after"), [({"kind": "Project"}, {"kind": "Project"}), (409, {})])
def test_an_openshift_project_is_requested_or_left_as_it_is(kind, read, answer, after):
    served = {"resources": [{"name": "projectrequests", "kind": "ProjectRequest", "namespaced": False}]}
    api = Api(StubTransport([read, answer]), Discovery(lambda request: served), print)
    ref = Ref(Resource("project.openshift.io/v1", kind, f"{kind.lower()}s", False), None, "p")
    assert write(api, {"kind": kind, "metadata": {"name": "p"}}, ref).after == after
    assert writes(api)[0].path[-1] == "projectrequests"


@pytest.mark.parametrize(
    ("options", "answers", "requests"),
    [
        ({}, [stored(1, metadata=TERMINATING)], ["POST"]),
        ({"create_only": True}, [stored(1, metadata=TERMINATING)], ["POST"]),
        ({}, [stored(1), stored(2, metadata=TERMINATING)], [STRATEGIC, "POST"]),
    ],
    ids=["found so", "create_only", "deleted meanwhile"],
)
def test_an_object_that_is_being_deleted_is_created_when_it_is_gone(options, answers, requests):
    api = stub_api(*answers, 404, stored(3))
    change = write(api, **options)
    assert (change.before, change.after, sent(api)) == ({}, stored(3), requests)


def test_one_that_stays_fails_with_its_finalizers():
    api = stub_api(*[stored(1, metadata=TERMINATING)] * 2)
    with pytest.raises(CoreException, match=r"ConfigMap ns/c is being deleted.*example.test/hold"):
        write(api)


@pytest.mark.parametrize(
    ("document", "options"), [(DOCUMENT, {"state": "patched"}), (config_map("c", finalizers=None), {})]
)
def test_it_can_still_be_edited(document, options):
    api = stub_api(*[stored(1, metadata=TERMINATING)] * 2)
    assert write(api, document, **options).method == "update"


def test_recreate_carries_over_a_value_that_changes_just_before_the_deletion():
    old, rotated = stored(1, data={"pw": "old"}), stored(2, data={"pw": "rotated"})
    api = stub_api(old, immutable(), NO_CLAIMS, 409, 409, rotated, NO_CLAIMS, 409, {}, 404, stored(3))
    write(api, config_map("c", {"pw": "placeholder"}), recreate=True, ignore_fields=["data.pw"])
    assert [one.body["preconditions"]["resourceVersion"] for one in writes(api) if one.method == "DELETE"] == ["1", "2"]
    assert writes(api)[-1].body["data"] == {"pw": "rotated"}


def test_the_rerun_of_a_recreate_that_timed_out_still_carries_it_over():
    api = stub_api(stored(1, metadata=TERMINATING, data={"pw": "rotated"}), 404, stored(2))
    write(api, config_map("c", {"pw": "placeholder"}), recreate=True, ignore_fields=["data.pw"])
    assert writes(api)[-1].body["data"] == {"pw": "rotated"}


def test_recreate_spares_another_writers_successor():
    api = stub_api(stored(1), immutable(), NO_CLAIMS, 409, 409, stored(2, metadata={"uid": "new"}))
    with pytest.raises(CoreException, match="nothing was deleted: another writer"):
        write(api, recreate=True)
