"""Finds where two observations of one task differ, apart from what differs between any two runs."""

import re
from dataclasses import dataclass

ABSENT = "<absent>"

_UID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_VARYING_TEXT = (
    (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(Z|\+00:00)", "<time>"),
    (r"203\.0\.113\.\d+", "<cluster IP>"),
    (r"(generated-(-\w{10})?)\w{5}\b", r"\1<random>"),
    (r"<lane>/(tmp|home)/[\w./-]+", "<temporary file>"),
    (r"(does not match with actual) \d{3,}", r"\1 <version>"),
)
_VARYING_NUMBERS = ("duration", "nodePort")
_VERSIONS = ("resourceVersion", "resource_version")
_MANAGED_FIELDS = ("managedFields", "managed_fields")
# Ansible's own additions. Warnings are compared separately.
_NOT_COMPARED = ("invocation", "exception", "ansible_facts", "warnings", "deprecations")
# What Ansible says about the reference's own code.
_NOTICES_OF_ANSIBLE = ("Direct access to the `environment` attribute", "Passing `warnings` to `exit_json`")
_NO_MESSAGE = "Task failed: Action failed: Unknown error."


@dataclass(frozen=True)
class Difference:
    """`path` is `failed`, `changed`, or begins with `result.` or `stored.`."""

    path: str
    reference: object
    ours: object


@dataclass(frozen=True)
class Outcome:
    """`before` and `after` have the objects and files that the task touched."""

    result: dict
    before: dict
    after: dict

    @classmethod
    def of(cls, observation):
        return cls(*(_normalised(observation[part], observation) for part in ("result", "before", "after")))

    @property
    def failed(self):
        return bool(self.result.get("failed"))

    @property
    def changed(self):
        return bool(self.result.get("changed"))

    @property
    def message(self):
        return str(self.result.get("msg", ""))

    @property
    def crashed(self):
        """Say whether the module ended with an exception, and so with no message of its own."""
        return self.failed and self.message.startswith(("Task failed: Module failed: ", "Unexpected failure"))


def differences(reference, ours):
    found = [
        *_between(reference.failed, ours.failed, "failed"),
        *_between(reference.changed, ours.changed, "changed"),
    ]
    if not reference.failed and not ours.failed:
        found += _between(_returned(reference), _returned(ours), "result")
        found += _lost_notices(reference, ours)
    elif reference.failed and ours.failed and not reference.crashed:
        found += _between_failures(reference, ours)
    if ours.crashed and not reference.crashed:
        found.append(Difference("crashed", False, True))
    untouched = {**reference.before, **ours.before}
    return [*found, *_between({**untouched, **reference.after}, {**untouched, **ours.after}, "stored")]


def _returned(outcome):
    return {key: value for key, value in outcome.result.items() if key not in ("failed", "changed", *_NOT_COMPARED)}


def _lost_notices(reference, ours):
    """We may warn more than the reference, but not less."""
    for key in ("warnings", "deprecations"):
        ours_said = [_text_of(notice) for notice in ours.result.get(key, [])]
        for notice in map(_text_of, reference.result.get(key, [])):
            if notice.startswith(_NOTICES_OF_ANSIBLE):
                continue
            if not any(said.startswith(_beginning(notice)) for said in ours_said):
                yield Difference(f"result.{key}", notice, ours_said)


def _text_of(notice):
    return notice["msg"] if isinstance(notice, dict) else notice


def _between_failures(reference, ours):
    """A failure keeps the beginning of its message and the reference's other keys. It may have more."""
    if reference.message != _NO_MESSAGE and not ours.message.startswith(_beginning(reference.message)):
        yield Difference("result.msg", reference.message, ours.message)
    for key, value in _returned(reference).items():
        if key != "msg":
            yield from _between(value, ours.result.get(key, ABSENT), f"result.{key}")


def _beginning(message):
    return re.split(r":\s|\.\s|\.$| '|\n", message, maxsplit=1)[0]


def _between(reference, ours, path):
    if reference is ABSENT and re.fullmatch(r"result\.(result\.)?results\.\d+\.warnings", path):
        return  # The entry of a document may warn more too.
    if isinstance(reference, dict) and isinstance(ours, dict):
        for key in sorted(reference.keys() | ours.keys()):
            yield from _between(reference.get(key, ABSENT), ours.get(key, ABSENT), f"{path}.{key}")
    elif isinstance(reference, list) and isinstance(ours, list) and len(reference) == len(ours):
        for index, pair in enumerate(zip(reference, ours)):
            yield from _between(*pair, f"{path}.{index}")
    elif reference != ours or type(reference) is not type(ours):
        yield Difference(path, reference, ours)


def _normalised(value, observation, key=None):
    if key in _VERSIONS and value:
        return "<old version>" if value in observation["versions"] else "<new version>"
    if key in _VARYING_NUMBERS and isinstance(value, int):
        return f"<{key}>"
    if isinstance(value, str):
        return _normalised_text(value, observation)
    if isinstance(value, dict):
        return {
            _normalised_text(name, observation): _normalised(item, observation, name) for name, item in value.items()
        }
    if isinstance(value, list):
        items = [_normalised(item, observation) for item in value]
        # The server orders these by the second in which they were written.
        return sorted(items, key=_manager) if key in _MANAGED_FIELDS else items
    return value


def _manager(entry):
    return [entry.get(name) or "" for name in ("manager", "operation", "subresource")]


def _normalised_text(text, observation):
    for name, place in observation["places"].items():
        text = text.replace(place, f"<{name}>")
    text = _UID.sub(lambda uid: f"<uid of {observation['uids'].get(uid[0], 'a new object')}>", text)
    for pattern, replacement in _VARYING_TEXT:
        text = re.sub(pattern, replacement, text)
    return text
