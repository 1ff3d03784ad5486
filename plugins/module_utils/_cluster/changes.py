"""What a task has written, and the `changed` and `diff` that follow from it."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from .._objects.diff import DiffStyle, diff_objects, labelled
from .._objects.plan import edit
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.module import Result
from .client.change import Change


@dataclass
class ChangeSet:
    """A module that answers for a part of an object adds changes that hold only that part."""

    # None without --diff.
    style: DiffStyle | None = None
    # Fields that count neither as a change nor for the diff.
    hidden_fields: tuple[str, ...] = ()
    # Whether the task is about one object, whose diff then stands alone and not in a list.
    single: bool = False
    changes: list[Change] = field(default_factory=list)

    def add(self, change: Change) -> bool:
        """Return whether the write has changed anything."""
        self.changes.append(change)
        return self.is_changed(change)

    def is_changed(self, change: Change) -> bool:
        if change.method == "delete" or not change.before:
            return bool(change.before or change.after)
        return not diff_objects(change.before, change.after, self.hidden_fields)[0]

    def diff_of(self, change: Change) -> Object:
        if self.style is None:
            return {}
        if self.style.as_plan:
            return self._plan(self.style, [change] if self.is_changed(change) else [])
        after = {} if change.method == "delete" else change.after
        hidden = self.hidden_fields
        if not (change.before and after):
            hidden = (*hidden, "metadata.managedFields")
        return self.style.render(change.ref, change.before, after, hidden)

    def outcome(self) -> Result:
        """Return `changed` and, with --diff, `diff`."""
        changed = [change for change in self.changes if self.is_changed(change)]
        result: Result = {"changed": bool(changed)}
        if self.style and self.single:
            result["diff"] = self.diff_of(self.changes[-1]) if self.changes else {}
        elif self.style and changed and self.style.as_plan:
            result["diff"] = self._plan(self.style, changed)
        elif self.style and changed:
            result["diff"] = [labelled(diff, change.ref) for change in changed if (diff := self.diff_of(change))]
        return result

    @contextlib.contextmanager
    def reported_in(self, result: Result) -> Iterator[Result]:
        """Add the outcome to the result when the block ends. A failure gets the result as it stands by then."""
        try:
            yield result
        except CoreException as error:
            outcome = self.outcome()
            outcome["changed"] |= error.fields.get("changed", False)
            error.fields = {**result, **error.fields, **outcome}
            raise
        result.update(self.outcome())

    def _plan(self, style: DiffStyle, changed: list[Change]) -> Object:
        """An object that was written twice counts once."""
        by_object = collections.defaultdict(list)
        for index, change in enumerate(changed):
            by_object[change.ref.sub(None) if change.ref.name else index].append(change)
        return style.plan([self._edit(style, writes) for writes in by_object.values()])

    def _edit(self, style: DiffStyle, writes: list[Change]) -> edit.Edit:
        ref, before = writes[0].ref, writes[0].before
        after = {} if writes[-1].method == "delete" else writes[-1].after
        name = ref.name or f"{dig(after, 'metadata', 'generateName') or ''}*"
        return edit.Edit.between(
            (ref.resource.kind, ref.namespace if ref.resource.namespaced else None, name),
            real=(before, after),
            shown=style.sides(before, after, self.hidden_fields),
            is_recreated=any(write.method == "recreate" for write in writes),
        )
