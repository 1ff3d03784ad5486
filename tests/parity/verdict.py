"""Judges one task from what the reference and this collection did with it."""

import copy
from dataclasses import dataclass
from fnmatch import fnmatchcase

from tests.parity import stand_ins
from tests.parity.comparison import Difference, faults
from tests.parity.exceptions import EXCEPTIONS
from tests.parity.expected import Expected
from tests.parity.outcome import Outcome, normalised
from tests.parity.refusals import REFUSALS

# The names under which a verdict lists what it has used.
ALL_EXCEPTIONS = [*(refusal.message for refusal in REFUSALS), *(edit.__name__ for _, edit in EXCEPTIONS)]


@dataclass(frozen=True)
class Verdict:
    reference: Outcome
    ours: Outcome
    exceptions: list[str]
    faults: list[Difference]


def judge(task, of_reference, of_ours):
    """The first observation is that of `stand_ins.for_reference(task)`."""
    reference, ours = Outcome.of(of_reference), Outcome.of(of_ours)
    expected = Expected.as_on(reference, task, lambda key: normalised(of_ours["start"].get(key), of_ours))
    used = _apply_exceptions(expected)
    found = faults(expected, ours)
    if reference.crashed and not used:
        found.insert(0, Difference("exception", "one that states our outcome, since the reference crashed", None))
    if stand_ins.for_reference(task) != task:
        used.append("stand-in")
    return Verdict(reference, ours, used, found)


def _apply_exceptions(expected):
    def concerns(modules):
        return any(fnmatchcase(expected.task.module, pattern) for pattern in modules.split())

    for refusal in REFUSALS:
        if concerns(refusal.modules) and refusal.applies(expected):
            expected.refuse(refusal.message)
            return [refusal.message]
    used = []
    for modules, edit in EXCEPTIONS:
        if concerns(modules):
            before = copy.deepcopy(expected)
            edit(expected)
            if expected != before:
                used.append(edit.__name__)
    return used
