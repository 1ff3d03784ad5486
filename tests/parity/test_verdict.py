"""The harness passes the right outcome of a task and fails wrong ones. `python -m tests.parity` runs the tasks."""

import copy

import pytest

from tests.parity import stand_ins
from tests.parity.generation import Task, generate, sample
from tests.parity.scenarios import VALUES
from tests.parity.verdict import judge

UID = "00000000-0000-0000-0000-000000000001"
WEB, DB, OTHER = "Secret/main/web", "Secret/main/db", "Secret/other/web"
CLEAR = {"password": "b2Ytd2Vi"}


def secret(key, **fields):
    _, namespace, name = key.split("/")
    return {"kind": "Secret", "metadata": {"name": name, "namespace": namespace}, "data": CLEAR, **fields}


START = {key: secret(key) for key in (WEB, DB, OTHER)}


def observed(result, after=None, versions=()):
    after = after or {}
    seen = {"result": result, "before": {key: START.get(key) for key in after}, "after": after, "start": START}
    return {**seen, "places": {}, "uids": {UID: WEB}, "versions": versions}


def task(scenario="delete", module="k8s", check=False, diff=False, **arguments):
    return Task("id", module, scenario, {"kind": "Secret", "namespace": "main", **arguments}, check, diff)


def paths(one, reference, ours):
    return {fault.path for fault in judge(one, reference, ours).faults}


def deletion_diff(**fields):
    shown = secret(WEB, **{"apiVersion": "v1", "data": {"password": "********"}, **fields})
    return {"before": shown, "after": {}, "before_header": "Secret main/web", "after_header": "Secret main/web"}


DELETED = {"changed": True, "method": "delete", "result": {"metadata": {}, "details": {"uid": UID}}}
ROTATED = {WEB: secret(WEB, data={"password": "cm90YXRlZA=="})}
CLEAR_DIFF = {"before": {"data": CLEAR}, "after": {"data": ROTATED[WEB]["data"]}}
MASKED_DIFF = {side: {"data": {"password": f"******** ({side})"}} for side in ("before", "after")}
FORBIDDEN = {"failed": True, "msg": "Failed to patch object: in other words", "status": 403}
NO_HOST = {"failed": True, "msg": "Could not create API client: host is empty. Give it a value."}

# A task, what the reference does, and what we must do.
RIGHT = {
    "empty authority": (
        task(state="absent", name="web", ca_cert=""),
        observed(DELETED, {WEB: None}),
        observed(DELETED, {WEB: None}),
    ),
    "deletion": (
        task(state="absent", name="web", diff=True),
        observed(DELETED, {WEB: None}),
        observed({**DELETED, "diff": deletion_diff()}, {WEB: None}),
    ),
    "rotation": (
        task("secret", diff=True),
        observed({"changed": True, "diff": CLEAR_DIFF}, ROTATED),
        observed({"changed": True, "diff": MASKED_DIFF}, ROTATED),
    ),
    "failure": (
        task(name="web"),
        observed({**FORBIDDEN, "msg": "Failed to patch object: {}"}),
        observed({**FORBIDDEN, "error": 403}),
    ),
    "empty host": (
        task(name="web", host=""),
        observed({"failed": True, "msg": "Task failed: Module failed: Host value"}),
        observed(NO_HOST),
    ),
    "warning": (
        task(name="web"),
        observed({"warnings": ["Look out: here"]}),
        observed({"warnings": ["One more", "Look out: there"]}),
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_the_right_outcome_passes(name):
    assert paths(*copy.deepcopy(RIGHT[name])) == set()


@pytest.mark.parametrize(
    ("name", "wrong", "found"),
    [
        ("empty authority", observed(DELETED, {WEB: None, OTHER: None}), {"bystander", f"stored.{OTHER}"}),
        ("empty authority", observed(DELETED, {WEB: None, DB: None}), {"bystander", f"stored.{DB}"}),
        ("empty authority", observed(DELETED), {f"stored.{WEB}"}),
        ("empty authority", observed({**DELETED, "changed": False}, {WEB: None}), {"changed", "silent write"}),
        ("empty authority", observed({**DELETED, "diff": deletion_diff()}, {WEB: None}), {"result.diff"}),
        ("deletion", observed(DELETED, {WEB: None}), {"result.diff"}),
        (
            "deletion",
            observed({**DELETED, "diff": deletion_diff(data=CLEAR)}, {WEB: None}),
            {"leak", "result.diff.before.data.password"},
        ),
        (
            "deletion",
            observed({**DELETED, "diff": deletion_diff(type="Invented")}, {WEB: None}),
            {"result.diff.before.type"},
        ),
        (
            "rotation",
            observed({"changed": True, "diff": {**MASKED_DIFF, "before": {"data": CLEAR}}}, ROTATED),
            {"leak", "result.diff.before.data.password"},
        ),
        ("rotation", observed({"changed": True, "diff": MASKED_DIFF}), {f"stored.{WEB}.data.password"}),
        ("failure", observed({**FORBIDDEN, "msg": "Could not patch"}), {"result.msg"}),
        ("failure", observed({**FORBIDDEN, "status": 500}), {"result.status"}),
        ("failure", observed({**FORBIDDEN, "msg": "Failed to patch object: of-web"}), {"leak"}),
        ("failure", observed({**FORBIDDEN, "diff": MASKED_DIFF}), {"result.diff"}),
        ("empty host", observed({**NO_HOST, "msg": "Unexpected failure: KeyError"}), {"crash", "result.msg"}),
        ("empty host", observed({**NO_HOST, "msg": "Something else"}), {"result.msg"}),
        ("empty host", observed(NO_HOST, {WEB: None}), {"silent write", f"stored.{WEB}"}),
        ("empty host", observed({}), {"failed", "result.msg"}),
        ("warning", observed({"warnings": ["One more"]}), {"notices"}),
    ],
)
def test_a_wrong_outcome_fails(name, wrong, found):
    one, reference, _ = copy.deepcopy(RIGHT[name])
    assert paths(one, reference, wrong) == found


@pytest.mark.parametrize(
    ("one", "outcome", "found"),
    [
        (task(), observed({"failed": True, "msg": "Task failed: Module failed: 'x'"}), {"crash", "exception"}),
        (task(), observed({"changed": True}, {OTHER: None}), {"bystander"}),
        (task(), observed({"changed": True, "diff": CLEAR_DIFF}, ROTATED), {"leak"}),
        (task(check=True), observed({"changed": True}, ROTATED), {"write in check mode"}),
    ],
)
def test_some_outcomes_fail_although_the_reference_has_them_too(one, outcome, found):
    assert paths(one, outcome, outcome) == found


def test_versions_differ_only_in_being_old_or_new():
    first, second = (observed({"resourceVersion": version}) for version in ("7", "8"))
    assert paths(task(), first, second) == set()
    assert paths(task(), first, observed({"resourceVersion": "7"}, versions=["7"])) == {"result.resourceVersion"}


def test_the_tasks_are_many_and_the_same_each_time():
    tasks = generate(1)
    assert len({one.id for one in tasks}) == len(tasks) >= 600
    assert tasks == generate(1) != generate(2)
    assert {one.module for one in sample(tasks, 1)} == set(VALUES)


def test_few_tasks_reach_the_reference_in_another_form():
    assert 0 < sum(stand_ins.for_reference(one) != one for one in generate(1)) < 20
