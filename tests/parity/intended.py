"""Matches differences with the exceptions that allow them, and those with their rows in docs/differences.md."""

from fnmatch import fnmatchcase

from devel.workspace import CHECKOUT
from tests.parity.exceptions import EXCEPTIONS, Case


def missing_rows():
    lines = (CHECKOUT / "docs/differences.md").read_text().splitlines()
    first_cells = {line.split("|")[1].strip() for line in lines if line.startswith("|")}
    return [f"{one.name}: {one.row}" for one in EXCEPTIONS if one.row not in first_cells]


def explain(task, reference, ours, differences):
    """Return the differences that no exception allows, and the names of the exceptions that allow the others."""
    case = Case(task, reference, ours)
    applicable = [one for one in EXCEPTIONS if fnmatchcase(task.module, one.modules) and one.applies(case)]
    unexplained, used = [], set()
    for difference in differences:
        names = [one.name for one in applicable if any(fnmatchcase(difference.path, path) for path in one.paths)]
        used.update(names)
        if not names:
            unexplained.append(difference)
    return unexplained, used
