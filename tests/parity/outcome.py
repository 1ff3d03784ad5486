"""What a task did, without what differs between any two runs."""

import re
from dataclasses import dataclass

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
# What Ansible says for a module that fails without a message.
NO_MESSAGE = "Task failed: Action failed: Unknown error."
_CRASHES = ("Task failed:", "Unexpected failure", "MODULE FAILURE")


@dataclass(frozen=True)
class Outcome:
    """`before` and `after` have the objects and files that the task touched. None is one that does not exist."""

    result: dict
    before: dict
    after: dict

    @classmethod
    def of(cls, observation):
        return cls(*(normalised(observation[part], observation) for part in ("result", "before", "after")))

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
        """Say whether the module or its action ended with an exception, and so with no message of its own."""
        return self.failed and self.message.startswith(_CRASHES) and self.message != NO_MESSAGE


def normalised(value, observation, key=None):
    if key in _VERSIONS and value:
        return "<old version>" if value in observation["versions"] else "<new version>"
    if key in _VARYING_NUMBERS and isinstance(value, int):
        return f"<{key}>"
    if isinstance(value, str):
        return _normalised_text(value, observation)
    if isinstance(value, dict):
        return {
            _normalised_text(name, observation): normalised(item, observation, name) for name, item in value.items()
        }
    if isinstance(value, list):
        items = [normalised(item, observation) for item in value]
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
