"""Finds where our outcome is not the expected one, or is one that nothing can make right."""

import base64
import json
import re
from dataclasses import dataclass

from tests.parity.expected import NOT_RETURNED, Beginning, notices_of
from tests.parity.scenarios import PASSWORDS

ABSENT = "<absent>"

# What Ansible prints of a result without -v.
_PRINTED = ("diff", "msg", "error", "warnings")
_SPELLINGS = (*PASSWORDS, *(base64.b64encode(password.encode()).decode() for password in PASSWORDS))


@dataclass(frozen=True)
class Difference:
    path: str
    expected: object
    ours: object


def faults(expected, ours):
    return [*forbidden(expected.task, ours), *differences(expected, ours)]


def forbidden(task, ours):
    """These are wrong even where the reference does the same, or an exception says so."""
    if ours.crashed:
        yield Difference("crash", "a message of our own", ours.message)
    printed = json.dumps(list(_printed_parts(ours.result)))
    for spelling in _SPELLINGS:
        if spelling in printed:
            yield Difference("leak", "no password in a diff or message", spelling)
    for key in ours.after:
        if task.check:
            yield Difference("write in check mode", "nothing", key)
        elif _is_bystander(task, key, ours.before[key]):
            yield Difference("bystander", "untouched", key)
        elif not ours.changed and _is_altered(ours.before[key], ours.after[key]):
            yield Difference("silent write", "changed", key)


def differences(expected, ours):
    yield from _between(expected.failed, ours.failed, "failed")
    yield from _between(expected.changed, ours.changed, "changed")
    returned = {key: value for key, value in ours.result.items() if key not in NOT_RETURNED}
    if expected.failed:
        # A failure may say more than is expected of it, but not in its diff.
        returned = {
            key: value for key, value in returned.items() if key in expected.result or (key == "diff" and value)
        }
    wanted = {"result": expected.result, "stored": {**ours.before, **expected.stored}}
    untouched = {key: expected.at_start(key) for key in expected.stored.keys() - ours.after.keys()}
    found = {"result": returned, "stored": {**untouched, **ours.after}}
    if expected.without_managed_fields:
        wanted, found = _without_managed_fields(wanted), _without_managed_fields(found)
    for part in ("result", "stored"):
        yield from _between(wanted[part], found[part], part)
    for notice in expected.notices:
        if not any(said.startswith(notice) for said in notices_of(ours)):
            yield Difference("notices", notice, notices_of(ours))


def _printed_parts(result):
    yield from (result[key] for key in _PRINTED if key in result)
    for holder in (result, result.get("result")):
        if isinstance(holder, dict):
            for entry in holder.get("results", ()):
                yield from _printed_parts(entry)


def _is_bystander(task, key, before):
    """Say whether the task has no business with this object or file, judging by its namespace, node and name."""
    if key.startswith("file/"):
        return task.module not in ("k8s_cp", "k8s_exec")
    kind, namespace, name = key.split("/")
    if task.module in ("k8s_drain", "k8s_taint"):
        node = before["spec"]["nodeName"] if kind == "Pod" else name
        return kind not in ("Node", "Pod") or node != task.given("name")
    if namespace != task.given("namespace"):
        return True
    names_its_object = task.given("name") and not any(map(task.given, ("resource_definition", "src", "template")))
    return bool(before and names_its_object) and name != task.given("name")


def _is_altered(before, after):
    """A write that was taken back again leaves only a new version."""
    return any(not found.path.endswith(".resourceVersion") for found in _between(before, after, ""))


def _without_managed_fields(value):
    if isinstance(value, dict):
        return {key: _without_managed_fields(item) for key, item in value.items() if key != "managedFields"}
    if isinstance(value, list):
        return [_without_managed_fields(item) for item in value]
    return value


def _between(expected, ours, path):
    if expected is ABSENT and re.fullmatch(r"result\.(result\.)?results\.\d+\.warnings", path):
        return  # The entry of a document may warn more too.
    if isinstance(expected, Beginning):
        if ours is ABSENT or not str(ours).startswith(expected):
            yield Difference(path, f"{expected}...", ours)
    elif isinstance(expected, dict) and isinstance(ours, dict):
        for key in sorted(expected.keys() | ours.keys()):
            yield from _between(expected.get(key, ABSENT), ours.get(key, ABSENT), f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(ours, list) and len(expected) == len(ours):
        for index, pair in enumerate(zip(expected, ours)):
            yield from _between(*pair, f"{path}.{index}")
    elif expected != ours or type(expected) is not type(ours):
        yield Difference(path, expected, ours)
