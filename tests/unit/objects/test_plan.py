"""The plan of several objects."""

import pytest
from hypothesis import given

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.changes import ChangeSet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.change import Change
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import Resource
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import Ref
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DiffStyle
from ansible_collections.kubernetes.core.plugins.module_utils._objects.plan.edit import restarts
from ansible_collections.kubernetes.core.plugins.module_utils._objects.plan.hunks import hunks_between
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import deep_merge, same
from tests.support.strategies import mappings


def thing(kind, name, **fields):
    return deep_merge({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}, fields)


def workload(name="web", image="web:1", kind="Deployment", **spec):
    template = {"spec": {"containers": [{"name": "proxy", "image": "proxy:1"}, {"name": "app", "image": image}]}}
    return thing(kind, name, apiVersion="apps/v1", spec=deep_merge({"template": template}, spec))


def change(before, after, method="update"):
    subject = after or before
    ref = Ref(Resource(subject["apiVersion"], subject["kind"], "", True), "shop", subject["metadata"]["name"])
    return Change(ref, method if after else "delete", before, after)


def plan(*changes, diff_format="plan", hidden=()):
    return ChangeSet(DiffStyle(diff_format), hidden, changes=list(changes)).outcome()["diff"]["prepared"]


def text_change(old, new):
    return change(thing("ConfigMap", "c", data={"file": old}), thing("ConfigMap", "c", data={"file": new}))


MIXED = [
    change({}, thing("ConfigMap", "new", data={"a": "1"})),
    change(thing("Secret", "db", data={"a": "b2xk", "b": "c2FtZQ=="}), thing("Secret", "db", data={"a": "bmV3"})),
    change(workload(), workload(image="web:2")),
    change(thing("Job", "setup", spec={"a": 1}), thing("Job", "setup", spec={"a": 2}), "recreate"),
    change(thing("Service", "old"), {}),
    change(thing("Service", "same"), thing("Service", "same")),
]
SUMMARY = """\
Plan: delete 1, recreate 1, create 1, change 2. Workloads that restart: 1.
Delete:
  Service shop/old
Recreate:
  Job shop/setup
Restart:
  Deployment shop/web
New images:
  web:2
Create:
  ConfigMap shop/new
Change:
  Deployment shop/web
  Secret shop/db
"""
DETAILS = """
Change Deployment shop/web:
  spec:
    template:
      spec:
        containers:
        - name: app
-         image: web:1
+         image: web:2

Recreate Job shop/setup:
  spec:
-   a: 1
+   a: 2

Create ConfigMap shop/new:
+ data:
+   a: '1'

Change Secret shop/db:
  data:
-   a: '******** (before)'
+   a: '******** (after)'
-   b: '********'
"""


def test_a_summary_and_then_the_changes():
    assert plan(*MIXED) == SUMMARY + DETAILS


def test_the_summary_alone():
    assert plan(*MIXED, diff_format="summary") == SUMMARY


def test_no_change_gives_no_plan():
    assert ChangeSet(DiffStyle("plan"), changes=MIXED[-1:]).outcome() == {"changed": False}


def test_an_object_that_is_written_twice_counts_once():
    text = plan(change(workload(), workload(image="web:2")), change(workload(image="web:2"), workload(image="web:3")))
    assert ("change 1." in text, "web:2" in text, "web:3" in text) == (True, False, True)


def test_hidden_fields_stay_hidden():
    text = plan(change(workload(replicas=1), workload(image="hush", replicas=2)), hidden=("spec.template",))
    assert ("hush" in text, "+   replicas: 2" in text) == (False, True)


def test_status_is_shown_only_where_nothing_else_differs():
    old = thing("Shop", "s", spec={"a": 1}, status={"phase": "Down"})
    up = {**old, "status": {"phase": "Up"}}
    assert "+   phase: Up" in plan(change(old, up))
    assert "phase" not in plan(change(old, {**up, "spec": {"a": 2}}))


def test_a_shared_change_is_shown_once_with_its_objects():
    def labelled(name, version, **fields):
        return thing("Service", name, metadata={"labels": {"version": version}}, **fields)

    text = plan(*(change(labelled(name, "v1"), labelled(name, "v2", spec={"own": name})) for name in "abc"))
    assert text.count("version: v2") == 1
    assert "In each of 3 objects:\n# Service in shop: a, b, c\n" in text
    assert [f"+   own: {name}" in text for name in "abc"] == [True] * 3


def test_changes_that_differ_only_behind_a_cut_are_not_shared():
    lines = "".join(f"line {number}\n" for number in range(99))
    assert "In each" not in plan(*(change({}, thing("ConfigMap", name, data={"a": lines + name})) for name in "abc"))


def test_a_long_hunk_is_cut_with_counts():
    lines = plan(text_change("".join(f"old {n}\n" for n in range(100)), "new\nnewer\n")).splitlines()
    assert (len(lines), lines[-1]) == (37, "  [cut: 71 removed and 2 added lines]")


def test_a_long_line_shows_where_it_differs():
    text = plan(text_change(*(f"{'word ' * 999}{middle}{' word' * 999}" for middle in ("old", "new"))))
    assert ("word old word" in text, "word new word" in text, len(text) < 700) == (True, True, True)


def test_a_cut_leaves_no_part_of_a_word():
    token = "Q" * 60
    for count in range(150):
        text = plan(text_change(*(f"{'. ' * count}{token} {end} {token}{' .' * 200}" for end in ("old", "new"))))
        assert "Q" not in text.replace(token, "")


def test_a_change_deep_in_a_file_keeps_its_key_and_context():
    old = "".join(f"line {number}\n" for number in range(50))
    expected = "    file: |\n  ...\n      line 18\n      line 19\n-     line 20\n+     edited\n      line 21\n"
    assert expected in plan(text_change(old, old.replace("line 20", "edited")))


def test_no_cut_hides_a_deletion_an_image_or_a_restart():
    filler = {f"key{number}": "value" for number in range(100)}
    changes = [change(thing("ConfigMap", f"gone-{number}"), {}) for number in range(100)]
    changes += [change(workload(f"web-{number}"), workload(f"web-{number}", "web:2")) for number in range(50)]
    changes.append(change({}, workload("new", "late:1", annotations=filler)))
    top = " ".join(plan(*changes).splitlines()[:30]).replace(",", " ").split()
    assert {*(each.ref.name for each in changes[:-1]), "web:2", "late:1"} <= set(top)


def test_a_schema_is_counted_and_its_removed_fields_are_named():
    def crd(**properties):
        schema = {"openAPIV3Schema": {"properties": {"spec": {"properties": properties}}}}
        return thing("CustomResourceDefinition", "c", spec={"versions": [{"name": "v1", "schema": schema}]})

    gone = {"items": {"properties": {"inner": {}}}}
    before = crd(gone=gone, size={"type": "integer"}, text={"description": "old"})
    after = crd(new={}, size={"type": "string"}, text={"description": "new"})
    assert plan(change(before, after)).splitlines()[-4:] == [
        "-     schema: 7 fields",
        "+     schema: |-",
        "+       5 fields (1 added, 1 changed, 1 reworded, 3 removed)",
        "+       removed .spec.gone",
    ]


def test_text_cannot_steer_the_terminal():
    old, new = ({"list": [{"name": "\x1b[2J", "\x1b[0m": value}]} for value in ("a", "\x1b[31m\n"))
    assert "\x1b" not in plan(change(thing("Shop", "s", spec=old), thing("Shop", "s", spec=new)))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (workload(), workload(image="web:2"), True),
        (workload(kind="DaemonSet"), workload(kind="DaemonSet", template={"metadata": {"labels": {"a": "b"}}}), True),
        (workload(), workload(replicas=5), False),
        (workload(), workload(template={"metadata": {"annotations": None}}), False),
        (workload(), workload(image="web:2", paused=True), False),
        (workload(replicas=0), workload(image="web:2", replicas=0), False),
        (workload(), workload(image="web:2", updateStrategy={"type": "OnDelete"}), False),
        (workload(kind="CronJob"), workload(kind="CronJob", image="web:2"), False),
        (workload(kind="Pod"), workload(kind="Pod", image="web:2"), True),
        (workload(), {**workload(image="web:2"), "apiVersion": "example.com/v1"}, False),
        ({}, workload(), False),
    ],
)
def test_what_restarts(before, after, expected):
    assert restarts(before, after) is expected


def test_a_recreated_workload_restarts():
    assert restarts(workload(), workload(), is_recreated=True)


@given(mappings, mappings)
def test_every_difference_has_a_marked_line(old, new):
    hunks = list(hunks_between(old, new))
    assert bool(hunks) != same(old, new)
    assert all(any(line[0] in "+-" for line in hunk.lines()) for hunk in hunks)
