"""The outcome that a task must have on this collection. It starts as the reference's, and exceptions edit it."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass

from tests.parity.generation import Task
from tests.parity.outcome import NO_MESSAGE

# Ansible's own additions, and notices, which have a comparison of their own.
NOT_RETURNED = ("failed", "changed", "invocation", "exception", "ansible_facts", "warnings", "deprecations")
# What Ansible says about the reference's own code.
_NOTICES_OF_ANSIBLE = ("Direct access to the `environment` attribute", "Passing `warnings` to `exit_json`")


class Beginning(str):
    """Stands for any text that begins with this one."""


@dataclass
class Expected:
    """Nothing in it comes from our own run, so an exception cannot excuse whatever we happen to do."""

    task: Task
    # Returns an object or file as it was before the task.
    at_start: Callable[[str], dict]
    failed: bool
    changed: bool
    result: dict
    # The objects and files that the task writes to. None is one that it deletes.
    stored: dict
    # The beginnings of the warnings and deprecations that must be among ours.
    notices: list
    # The whole message of the reference's failure.
    their_failure: str = ""
    # Set where an exception spells an object out, since only the server can work out who owns its fields.
    without_managed_fields: bool = False

    @classmethod
    def as_on(cls, reference, task, at_start):
        result = {key: copy.deepcopy(value) for key, value in reference.result.items() if key not in NOT_RETURNED}
        notices = [_beginning(text) for text in notices_of(reference) if not text.startswith(_NOTICES_OF_ANSIBLE)]
        expected = cls(task, at_start, reference.failed, reference.changed, result, copy.deepcopy(reference.after), [])
        if not reference.failed:
            expected.notices = notices
            return expected
        expected.their_failure = reference.message
        result["msg"] = Beginning("") if reference.message == NO_MESSAGE else _beginning(reference.message)
        return expected

    def given(self, option):
        return self.task.given(option)

    def refuse(self, message, **result):
        """The task fails with a message that begins so, and writes nothing."""
        self.failed, self.changed, self.stored, self.notices = True, False, {}, []
        self.result = {"msg": Beginning(message), **result}

    def fail(self, message):
        """The task does and returns the same, but fails."""
        self.failed, self.notices = True, []
        self.result["msg"] = Beginning(message)

    def succeed(self, *, changed, **result):
        """The task returns exactly this, and writes nothing but what is then added with `write`."""
        self.failed, self.changed, self.result, self.stored, self.notices = False, changed, result, {}, []

    def write(self, key):
        """Return an object or file as it was at the start, to be edited into what the task leaves."""
        self.without_managed_fields = True
        written = self.at_start(key)
        if not self.task.check:
            self.stored[key] = written
            if "metadata" in written:
                written["metadata"]["resourceVersion"] = "<new version>"
        return written


def notices_of(outcome):
    notices = [*outcome.result.get("warnings", []), *outcome.result.get("deprecations", [])]
    return [notice["msg"] if isinstance(notice, dict) else notice for notice in notices]


def _beginning(message):
    return Beginning(re.split(r":\s|\.\s|\.$| '|\n", message, maxsplit=1)[0])
