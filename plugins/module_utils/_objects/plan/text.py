"""The plan of several objects: a summary, and then the changes."""

from __future__ import annotations

import collections
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ..hidden_fields import hide_fields
from .edit import Edit
from .hunks import Hunk, Parents, common_start, hunks_between
from .schemas import with_counted_schemas

_WIDTH = 116
# A change that so many objects have is shown once.
_SHARED_BY = 3
_SET_ON_CREATION = ("metadata.uid", "metadata.creationTimestamp")
_IDENTITY = ("apiVersion", "kind", "metadata.name", "metadata.namespace")


def plan_text(edits: Sequence[Edit], summary_only: bool = False) -> str:
    lines = [*_summary(edits), *([] if summary_only else _details(edits))]
    return "\n".join(lines) + "\n"


def _summary(edits: Sequence[Edit]) -> Iterator[str]:
    """What can do harm comes first. Nothing here is ever cut."""
    by_action = {
        action: [edit for edit in edits if edit.action == action]
        for action in ("delete", "recreate", "create", "change")
    }
    restarted = [edit for edit in edits if edit.restarts]
    counts = ", ".join(f"{action} {len(own)}" for action, own in by_action.items() if own or action == "delete")
    yield f"Plan: {counts}. Workloads that restart: {len(restarted)}."
    sections = {
        "Delete": _names(by_action["delete"]),
        "Recreate": _names(by_action["recreate"]),
        "Restart": _names(restarted),
        "New images": sorted({image for edit in edits for image in edit.new_images}),
        "Create": _names(by_action["create"]),
        "Change": _names(by_action["change"]),
    }
    for heading, lines in sections.items():
        if lines:
            yield f"{heading}:"
            yield from (f"  {line}" for line in lines)


def _names(edits: Iterable[Edit]) -> list[str]:
    groups = collections.defaultdict(list)
    for edit in edits:
        groups[edit.kind, edit.namespace or ""].append(edit)
    lines = []
    for (kind, namespace), group in sorted(groups.items()):
        place = f" in {namespace}" if namespace else ""
        text = f"{kind}{place}: {', '.join(edit.name for edit in group)}" if len(group) > 1 else str(group[0])
        lines += textwrap.wrap(text, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    return lines


def _details(edits: Sequence[Edit]) -> Iterator[str]:
    """What touches running programs comes first."""
    edits = sorted(edits, key=lambda edit: not (edit.action == "recreate" or edit.restarts or edit.new_images))
    hunks = [_hunks(edit) for edit in edits]
    holders: dict[Hunk, list[int]] = collections.defaultdict(list)
    for index, own in enumerate(hunks):
        for hunk in dict.fromkeys(own):
            holders[hunk].append(index)
    shared = collections.defaultdict(list)
    for hunk, indexes in holders.items():
        if len(indexes) >= _SHARED_BY:
            shared[tuple(indexes)].append(hunk)
    for edit, own in zip(edits, hunks):
        if particular := [hunk for hunk in own if len(holders[hunk]) < _SHARED_BY]:
            yield from ("", f"{edit.action.capitalize()} {edit}:", *_body(particular))
    for members, common in shared.items():
        names = [f"# {line}" for line in _names(edits[index] for index in members)]
        yield from ("", f"In each of {len(members)} objects:", *names, *_body(common))


def _hunks(edit: Edit) -> list[Hunk]:
    if edit.action == "delete":
        return []
    left_out = _SET_ON_CREATION if edit.before else (*_SET_ON_CREATION, *_IDENTITY)
    before, after = hide_fields(edit.before, left_out), hide_fields(edit.after, left_out)
    if edit.kind == "CustomResourceDefinition":
        before, after = with_counted_schemas(before, after)
    hunks = list(hunks_between(hide_fields(before, ["status"]), hide_fields(after, ["status"])))
    # A write to the status subresource changes nothing else.
    return hunks or list(hunks_between(before, after) if edit.action == "change" else ())


def _body(hunks: Iterable[Hunk]) -> Iterator[str]:
    shown: Parents = ()
    for hunk in hunks:
        alike = common_start(shown, hunk.parents)
        yield from (f"  {line}" for line in hunk.parents[alike:])
        yield from hunk.lines()
        shown = hunk.parents
