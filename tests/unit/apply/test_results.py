import json

import pytest

from tests.support.memory_api import MemoryServer, refusal
from tests.support.objects import config_map
from tests.support.playbook import entries

OLD, EDITED, NEW, BAD = config_map("old"), config_map("old", {"a": "2"}), config_map("new"), config_map("bad")
NEVER_READY = {"wait": True, "wait_timeout": 0, "wait_fields": [{"path": "data.ready"}]}


@pytest.fixture
def server():
    server = MemoryServer(OLD, config_map("other"))
    server.refusals["POST bad"] = refusal(422)
    return server


def headers(result):
    return [diff["after_header"] for diff in result["diff"]]


@pytest.mark.parametrize(
    ("document", "params", "method", "changed", "has_diff"),
    [
        (NEW, {}, "create", True, False),
        (NEW, {"diff_format": "yaml"}, "create", True, True),
        (NEW, {"apply": True}, "apply", True, True),
        (OLD, {}, "update", False, False),
        (EDITED, {}, "update", True, True),
        (EDITED, {"force": True}, "replace", True, True),
        (EDITED, {"create_only": True}, "create", False, False),
        (OLD, {"state": "absent"}, "delete", True, True),
        (NEW, {"state": "patched"}, None, False, False),
        (NEW, {"label_selectors": ["a=b"]}, None, False, False),
    ],
)
def test_one_document(server, document, params, method, changed, has_diff):
    result = server.task(document, **params, diff=True)
    assert (result.get("method"), result["changed"], bool(result.get("diff"))) == (method, changed, has_diff)


def test_a_filtered_document_says_so(server):
    message = server.task(NEW, label_selectors=["a=b"])["msg"]
    assert message == "resource 'kind=ConfigMap,name=new,namespace=ns' filtered by label_selectors."


def test_entries_and_diffs_are_in_the_order_of_the_input(server):
    space = {"kind": "Namespace", "metadata": {"name": "space"}}
    result = server.task(EDITED, config_map("other"), space, in_stages=True, diff=True, diff_format="json")
    assert [entry["changed"] for entry in entries(result)] == [True, False, True]
    assert headers(result) == ["ConfigMap ns/old", "Namespace space"]


def test_a_refusal_names_what_has_changed_and_returns_none_of_it(server):
    result = server.task(config_map("new", {"password": "hush"}), OLD, BAD, config_map("later"))
    assert (result["changed"], result["error"], result["changed_objects"]) == (True, 422, ["ConfigMap ns/new"])
    assert result["msg"].endswith("[ConfigMap ns/bad]. Already changed: ConfigMap ns/new")
    assert "hush" not in json.dumps(result)


def test_a_timeout_returns_only_the_object_that_is_not_ready(server):
    result = server.task(config_map("ready", {"ready": "hush"}), NEW, **NEVER_READY)
    assert (result["result"]["metadata"]["name"], result["method"], result["duration"]) == ("new", "create", 0)
    assert result["changed_objects"] == ["ConfigMap ns/ready", "ConfigMap ns/new"]
    assert "hush" not in json.dumps(result)


def test_an_object_that_does_not_finish_its_deletion_is_returned():
    server = MemoryServer(config_map("old", deletionTimestamp="2026-01-01T00:00:00Z", finalizers=["a.test/hold"]))
    result = server.task(OLD, wait_timeout=0, hidden_fields=["data"])
    assert (result["failed"], result["changed"], result["method"]) == (True, False, "update")
    assert set(result["result"]) == {"apiVersion", "kind", "metadata"}


def test_a_failure_without_a_write_is_no_change(server):
    assert not server.task(OLD, BAD)["changed"]


def test_the_message_names_ten_objects_at_most(server):
    result = server.task(*(config_map(f"c{number}") for number in range(12)), BAD)
    assert result["msg"].endswith("ConfigMap ns/c9 and 2 more")
    assert len(result["changed_objects"]) == 12


def test_a_failed_check_has_the_diffs_so_far(server):
    result = server.task(NEW, BAD, check=True, diff=True)
    assert result["msg"].endswith("Would change: ConfigMap ns/new")
    assert "Create ConfigMap ns/new:" in result["diff"]["prepared"]


def test_a_deletion_by_selector_that_fails_half_way_is_changed(server):
    server.refusals["DELETE other"] = refusal(403)
    result = server.task(state="absent", kind="ConfigMap", label_selectors=["!a"], diff=True)
    assert (result["changed"], result["error"], headers(result)) == (True, 403, ["ConfigMap ns/old"])


def test_continue_on_error_keeps_the_error_in_its_entry(server):
    failed, created = entries(server.task(BAD, NEW, continue_on_error=True))
    assert (failed["changed"], failed["result"], failed["error"]["error"], created["changed"]) == (False, {}, 422, True)


def test_an_object_whose_wait_fails_is_changed_under_continue_on_error(server):
    result = server.task(NEW, **NEVER_READY, continue_on_error=True)
    assert (result["changed"], result["result"], result["error"]["method"]) == (True, {}, "create")
