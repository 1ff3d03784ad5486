"""What k8s_info asks for, and what it makes of the answers."""

import re

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.find import Query, find
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.stub_api import listed, stored, stub_api

UP = [{"path": "phase", "value": "Up"}]
LOST = [{"path": "phase", "one_of": ["Failed", "Lost"]}]
WEB = {"labels": {"app": "web"}}
ONE_LOOK = {"wait": True, "wait_timeout": 0}


def info(*answers, **options):
    api = stub_api(*answers)
    result = find(api, Query.of({"kind": "ConfigMap", "namespace": "ns", **options}))
    assert api.transport.answers == []
    return [live["metadata"]["name"] for live in result["resources"]], api.transport.requests


def failure(*answers, **options):
    with pytest.raises(CoreException) as raised:
        info(*answers, **options)
    return raised.value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wait_state": "absent"}, "wait_state=absent needs wait: true"),
        ({"wait_count": 0}, "wait_count needs wait: true"),
        ({"wait_fields": UP}, "wait_fields needs wait: true"),
        ({"wait_fail_fields": LOST}, "wait_fail_fields needs wait: true"),
        ({"wait": True, "wait_count": 0}, "wait_count must be at least 1"),
        ({"wait": True, "wait_count": 2, "name": "c"}, "wait_count cannot be above 1 with name"),
        ({"wait": True, "wait_count": 1, "wait_state": "absent"}, "wait_count cannot be used with wait_state=absent"),
        ({"wait": True, "wait_fields": UP, "wait_state": "absent"}, "wait_fields cannot be used with wait_state"),
        ({"wait": True, "wait_fields": [{"path": "a[b"}]}, "cannot read the path"),
        ({"name": ""}, "name is empty, so the task would return every ConfigMap"),
        ({"label_selectors": [""]}, "label_selectors is empty"),
        ({"field_selectors": [" "], "label_selectors": []}, "field_selectors is empty"),
        ({"name": "c", "label_selectors": ["a in b"]}, "label_selectors: 'a in b' is not a valid"),
    ],
)
def test_bad_input_is_refused_before_any_request(options, message):
    with pytest.raises(CoreException, match=re.escape(message)):
        Query.of({"kind": "ConfigMap", "namespace": "ns", **options})


@pytest.mark.parametrize(("selector", "expected"), [("app=web", ["c"]), ("app=db", [])])
def test_a_name_and_selectors_both_count(selector, expected):
    assert info(stored(1, metadata=WEB), name="c", label_selectors=[selector])[0] == expected


def test_a_name_without_a_namespace_is_looked_for_in_all():
    found, [request] = info(listed(1, stored(1), stored(1, "other")), name="c", namespace=None, field_selectors=["a=b"])
    assert found == ["c"]
    assert (request.path, request.query["fieldSelector"]) == (("api", "v1", "configmaps"), "a=b,metadata.name=c")


@pytest.mark.parametrize(
    ("answer", "options"),
    [(listed(1), {}), (404, {"name": "c"}), (stored(1), {"name": "c", "label_selectors": ["app=web"]})],
)
def test_a_wait_for_nothing_fails(answer, options):
    error = failure(answer, **ONE_LOOK, **options)
    assert str(error).startswith("Failed to gather information about ConfigMap(s) even after waiting for 0 seconds")
    assert str(error).endswith("nothing matches")
    assert error.fields == {"resources": [], "api_found": True}


@pytest.mark.parametrize("state", ["present", "absent"])
def test_a_wait_for_a_kind_that_is_not_served_fails(state):
    error = failure(kind="ConfigMapp", wait_state=state, **ONE_LOOK)
    assert "Failed to find exact match for v1.ConfigMapp" in str(error)
    assert error.fields == {"resources": [], "api_found": False}


def test_a_failed_match_ends_the_wait_and_is_the_only_one_returned():
    members = listed(1, stored(1, "a"), stored(1, "b", phase="Lost", data={"k": "v"}), stored(1, "c", phase="Up"))
    error = failure(
        members, listed(1), listed(1), wait=True, wait_fields=UP, wait_fail_fields=LOST, hidden_fields=["data"]
    )
    assert str(error) == "ConfigMap ns/b has failed: phase is Lost\nConfigMap ns/a is not ready: phase is not set"
    assert error.fields["resources"] == [stored(1, "b", phase="Lost")]


def test_a_count_ends_without_the_others_and_returns_all():
    members, event = listed(1, stored(1, "a", phase="Up"), stored(1, "b")), ("ADDED", stored(2, "c", phase="Up"))
    assert info(members, [event], wait=True, wait_count=2, wait_fields=UP)[0] == ["a", "b", "c"]


def test_a_count_that_is_not_reached_names_an_example():
    members = listed(1, stored(1, "a", phase="Up"), stored(1, "b", phase="Starting"))
    error = failure(members, listed(1), **ONE_LOOK, wait_count=2, wait_fields=UP)
    assert str(error).endswith("1 of the 2 required are ready, of 2 that match. ConfigMap ns/b: phase is Starting")


def test_only_a_fail_field_ends_a_count_early():
    stalled = stored(1, "a", phase="Lost", status={"conditions": [{"type": "Stalled", "status": "True"}]})
    assert info(listed(1, stalled), [("ADDED", stored(2, "b"))], wait=True, wait_count=1)[0] == ["a", "b"]
    error = failure(listed(1, stalled), listed(1), wait=True, wait_count=1, wait_fail_fields=LOST)
    assert str(error) == "ConfigMap ns/a has failed: phase is Lost"


def test_absence_is_awaited():
    assert info(listed(1, stored(1)), [("DELETED", stored(2))], wait=True, wait_state="absent")[0] == []


def test_an_object_that_stays_has_its_finalizers_named():
    error = failure(stored(1, metadata={"finalizers": ["a/hold"]}), name="c", **ONE_LOOK, wait_state="absent")
    assert str(error).endswith("ConfigMap ns/c: it still exists, held by the finalizers a/hold")


def test_what_cannot_be_read_is_not_gone():
    assert "403" in str(failure(403, name="c", **ONE_LOOK, wait_state="absent"))
