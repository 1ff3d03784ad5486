"""What has happened to each document of a k8s task, and the result that follows from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .._cluster.changes import ChangeSet
from .._cluster.client.change import Change
from .._cluster.client.errors import ResourceTimeout
from .._cluster.client.ref import Ref
from .._cluster.waiting.wait import Observed
from .._objects import selector
from .._objects.diff import diff_objects
from .._objects.hidden_fields import hide_fields
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.module import Result
from .options import TaskOptions

_NAMED_IN_MESSAGE = 10
_NOT_IDEMPOTENT = (
    "No meaningful diff was generated, but the API may not be idempotent "
    "(only metadata.generation or metadata.resourceVersion were changed)"
)


class FatalError(CoreException):
    """Stops the task even under continue_on_error."""


@dataclass(eq=False)
class Document:
    definition: Object
    # Only a deletion by selector makes more than one.
    changes: list[Change] = field(default_factory=list)
    # What a wait looks at, and how it has ended.
    awaited: Ref | None = None
    observed: Observed | None = None
    # Why the document was skipped.
    message: str | None = None
    # In a check, why the server could not judge it.
    unchecked: str | None = None
    warnings: list[str] = field(default_factory=list)
    error: CoreException | None = None

    @property
    def name(self) -> object:
        return dig(self.definition, "metadata", "name")

    @property
    def namespace(self) -> object:
        return dig(self.definition, "metadata", "namespace")

    @property
    def is_untouched(self) -> bool:
        return any(change.before and change.before == change.after for change in self.changes)

    def filter_by(self, selectors: Sequence[str], candidate: Object) -> bool:
        """Skip the document unless the candidate's labels match, and return whether it is skipped."""
        if not selectors or selector.matches(selectors, dig(candidate, "metadata", "labels")):
            return False
        name, namespace = dig(candidate, "metadata", "name"), dig(candidate, "metadata", "namespace")
        identity = f"kind={candidate.get('kind')},name={name},namespace={namespace}"
        self.message = f"resource '{identity}' filtered by label_selectors."
        return True


def change_set(changes: Sequence[Change], options: TaskOptions) -> ChangeSet:
    hidden = options.hidden_fields
    if options.write.ignore_fields:
        # Who owns an ignored field is no change either.
        hidden = (*hidden, "metadata.managedFields", "metadata.resourceVersion")
    return ChangeSet(options.diff, hidden, changes=list(changes))


def entry_of(document: Document, options: TaskOptions) -> Result:
    """Return the document's part of the result."""
    changes = change_set(document.changes, options)
    entry: Result = {"changed": any(map(changes.is_changed, document.changes)), "result": {}}
    if options.state == "absent":
        entry.update(_deletion_keys(document, options))
    elif document.changes:
        entry.update(_write_keys(document, changes, options))
    if document.message:
        entry["msg"] = document.message
    if document.unchecked:
        entry["unchecked"] = document.unchecked
    if document.observed:
        entry["duration"] = document.observed.seconds
    if warnings := [*document.warnings, *entry.get("warnings", ())]:
        entry["warnings"] = list(dict.fromkeys(warnings))
    return entry if document.error is None else failed_entry(entry, document.error)


def _write_keys(document: Document, changes: ChangeSet, options: TaskOptions) -> Result:
    change = document.changes[-1]
    shown = change.after
    if document.observed and document.observed.objects and options.subresource != "scale":
        shown = document.observed.objects[0]
    keys = {"result": hide_fields(shown, options.hidden_fields), "method": change.method}
    match, diff = diff_objects(change.before, change.after, changes.hidden_fields)
    if match and diff:
        keys["warnings"] = [_NOT_IDEMPOTENT]
    if options.diff and options.diff.as_yaml:
        keys["diff"] = changes.diff_of(change)
    elif options.diff and change.method != "create":
        keys["diff"] = diff
    return keys


def _deletion_keys(document: Document, options: TaskOptions) -> Result:
    keys: Result = {"method": "delete"}
    if answers := [hide_fields(change.after, options.hidden_fields) for change in document.changes]:
        keys["result"] = answers[0] if document.name else answers
    if options.wait and not options.check_mode:
        keys["duration"] = 0
    return keys


def failed_entry(entry: Result, error: CoreException) -> Result:
    """Return the entry of a document that has failed under continue_on_error."""
    changed = entry.get("changed") or error.fields.get("changed", False)
    # The error of a timeout holds the entry already.
    kept = {} if isinstance(error, ResourceTimeout) else entry
    return {**kept, "changed": changed, "result": {}, "error": {**error.fields, "msg": str(error)}}


def combined(entries: Sequence[Result]) -> Result:
    """Return the entry of the only document, or else a list of all. The caller raises their warnings."""
    if len(entries) == 1:
        return {key: value for key, value in entries[0].items() if key != "warnings"}
    return {"changed": any(entry["changed"] for entry in entries), "result": {"results": list(entries)}}


def warnings_in(entries: Sequence[Result]) -> list[str]:
    return list(dict.fromkeys(warning for entry in entries for warning in entry.get("warnings", ())))


def task_result(entries: Sequence[Result], changes: ChangeSet) -> Result:
    result, outcome = combined(entries), changes.outcome()
    result["changed"] |= outcome["changed"]
    is_one_write = len(entries) == 1 and all(change.method != "delete" for change in changes.changes)
    diffs = outcome.get("diff")
    if diffs and changes.style and changes.style.as_plan:
        result["diff"] = diffs
    elif diffs and not is_one_write:
        result["diff"] = diffs[0] if len(entries) == len(diffs) == 1 else diffs
    return result


def task_failure(error: CoreException, documents: Sequence[Document], changes: ChangeSet, check: bool) -> CoreException:
    """Keep the error's keys about the object that failed. Of the others, add only the names of those that changed."""
    outcome = changes.outcome()
    fields = {key: value for key, value in error.fields.items() if key != "warnings"}
    failures = [error, *(document.error for document in documents if document.error)]
    fields["changed"] = outcome["changed"] or any(failure.fields.get("changed") for failure in failures)
    is_plan = changes.style and changes.style.as_plan
    if outcome.get("diff") and (is_plan or len(documents) > 1 or "diff" not in fields):
        fields["diff"] = outcome["diff"]
    changed = [change.ref for change in changes.changes if changes.is_changed(change)]
    fields["changed_objects"] = [str(ref) for ref in changed]
    own = {change.ref for document in documents if document.error is error for change in document.changes}
    others = [ref for ref in changed if ref not in own]
    if not others:
        return CoreException(error, **fields)
    heading = "Would change" if check else "Already changed"
    # The last line may be a command to copy, or a line of a log.
    opening = f"{error}\n" if "\n" in str(error) else f"{str(error).rstrip('.')}. "
    return CoreException(f"{opening}{heading}: {some_of(others, _NAMED_IN_MESSAGE)}", **fields)


def some_of(refs: Sequence[Ref], most: int) -> str:
    named = ", ".join(map(str, refs[:most]))
    return f"{named} and {len(refs) - most} more" if len(refs) > most else named
