"""The diff of a release: each object that a task adds, changes or removes."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator

from ..._objects.diff import DiffStyle
from ..._objects.plan.edit import Edit, Sides
from ..._runtime.data import Object, dig
from ..._runtime.module import Result
from .manifests import differences
from .secrets import Concealer

_CONTEXT_LINES = 3


def planned_writes(before: str, after: str, namespace: str, with_hooks: bool = False) -> Iterator[Sides]:
    """Yield what helm does to get from one manifest to the other."""
    for old, new in differences(before, after, namespace):
        if new and new.is_applied(with_hooks):
            yield old.content if old else {}, new.content
        elif old and old.is_deleted_when_dropped:
            yield old.content, {}


def diff_fields(writes: Iterable[Sides], namespace: str, diff_format: str | None, conceal: Concealer) -> Result:
    """Return the `diff` of a result, if there is any."""
    style = DiffStyle(diff_format).for_bundle()
    if style.as_plan:
        plan = style.plan([_edit(sides, style, conceal) for sides in writes])
        return {"diff": plan} if plan else {}
    diffs = []
    lines: list[str] = []
    for before, after in writes:
        subject = after or before
        place = dig(subject, "metadata", "namespace") or namespace
        title = conceal(f"{place}, {dig(subject, 'metadata', 'name')}, {subject['kind']} ({subject.get('apiVersion')})")
        if diff := DiffStyle("yaml").render(title, _concealed(before, conceal), _concealed(after, conceal)):
            diffs.append(diff)
            lines += _described(title, diff["before"], diff["after"])
    if not diffs:
        return {}
    return {"diff": diffs if style.as_yaml else {"prepared": "\n".join(lines)}}


def _edit(sides: Sides, style: DiffStyle, conceal: Concealer) -> Edit:
    """A manifest does not say which kinds have a namespace, so only one that it spells out is shown."""
    before, after = (_concealed(side, conceal) for side in sides)
    subject = after or before
    namespace, name = (str(dig(subject, "metadata", key) or "") for key in ("namespace", "name"))
    return Edit.between((str(subject["kind"]), namespace, name), real=sides, shown=style.sides(before, after))


def _concealed(content: Object, conceal: Concealer) -> Object:
    """The renderer masks a Secret's values itself, and has to recognise one."""
    kept = ("apiVersion", "kind", "data") if content.get("kind") == "Secret" else ("apiVersion", "kind")
    return {key: value if key in kept else conceal(value) for key, value in content.items()}


def _described(title: str, before: str, after: str) -> Iterator[str]:
    if before and after:
        yield f"{title} has changed:"
    else:
        yield f"{title} has been {'added' if after else 'removed'}:"
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), n=_CONTEXT_LINES, lineterm="")
    # Skip the two file names and the first `@@` line. Each later one marks lines that are left out.
    for line in list(lines)[3:]:
        yield "  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}"
