"""The harness's own logic, without a cluster. `python -m tests.parity` runs the tasks."""

import pytest

from tests.parity import intended
from tests.parity.comparison import Outcome, differences
from tests.parity.generation import Task, generate, sample
from tests.parity.scenarios import VALUES

SECRET = {"metadata": {"name": "db"}}


def outcome(result, before=None, after=None, versions=()):
    places = {"places": {}, "uids": {}, "versions": versions}
    return Outcome.of({"result": result, "before": before or {}, "after": after or {}, **places})


def paths(reference, ours):
    return [difference.path for difference in differences(reference, ours)]


def test_every_exception_has_its_row():
    assert intended.missing_rows() == []


def test_the_tasks_are_many_and_the_same_each_time():
    tasks = generate(1)
    assert len({task.id for task in tasks}) == len(tasks) >= 600
    assert tasks == generate(1) != generate(2)
    assert {task.module for task in sample(tasks, 1)} == set(VALUES)


def test_a_silent_deletion_of_a_bystander_is_a_difference():
    deleting = outcome({}, {"Secret/other/db": SECRET}, {"Secret/other/db": None})
    assert paths(outcome({}), deleting) == ["stored.Secret/other/db"]


def test_versions_differ_only_in_being_old_or_new():
    first, second = (outcome({"resourceVersion": version}) for version in ("7", "8"))
    assert paths(first, second) == []
    assert paths(first, outcome({"resourceVersion": "7"}, versions=["7"])) == ["result.resourceVersion"]


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        ({"msg": "Failed to patch object: in other words", "status": 403, "more": 1}, []),
        ({"msg": "Could not patch", "status": 403}, ["result.msg"]),
        ({"msg": "Failed to patch object: in other words"}, ["result.status"]),
    ],
)
def test_a_failure_keeps_its_beginning_and_its_keys(ours, expected):
    reference = outcome({"failed": True, "msg": "Failed to patch object: {}", "status": 403})
    assert paths(reference, outcome({"failed": True, **ours})) == expected


def test_an_exception_does_not_excuse_the_opposite_difference():
    task = Task("id", "k8s", "delete", {"state": "absent", "label_selectors": [""]}, check=False, diff=False)
    idle, deleting = outcome({}), outcome({"changed": True}, {"Secret/main/db": SECRET}, {"Secret/main/db": None})
    assert intended.explain(task, deleting, idle, differences(deleting, idle)) == (
        [],
        {"blank-selector-deletes-nothing"},
    )
    assert intended.explain(task, idle, deleting, differences(idle, deleting)) == (differences(idle, deleting), set())
