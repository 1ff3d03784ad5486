"""The result of the k8s module, derived from the changes that its documents led to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .._cluster.client.change import Change
from .._cluster.client.errors import ResourceTimeout
from .._objects.diff import diff_objects, labelled
from .._objects.hidden_fields import hide_fields
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.module import Result
from .options import TaskOptions

if TYPE_CHECKING:
    from .._cluster.waiting.wait import Observed

_NAMED_IN_MESSAGE = 10
_NOT_IDEMPOTENT = (
    "No meaningful diff was generated, but the API may not be idempotent "
    "(only metadata.generation or metadata.resourceVersion were changed)"
)


class TaskFailure(CoreException):
    """A document has failed. The fields say what the task had done by then."""


class InvalidDocument(CoreException):
    """Stops the task even under continue_on_error."""


@dataclass(frozen=True)
class FilteredOut:
    """The task's label_selectors do not match the document."""

    message: str


@dataclass(frozen=True)
class Report:
    """One document's part of the result."""

    entry: Result
    # For Ansible to print: a labelled diff of each object that has changed.
    diffs: list[Object] = field(default_factory=list)
    changed_objects: list[str] = field(default_factory=list)
    error: CoreException | None = None


def document_report(
    definition: Object,
    steps: Sequence[Change | FilteredOut],
    observed: Observed | None,
    warnings: Sequence[str],
    options: TaskOptions,
) -> Report:
    changes = [step for step in steps if isinstance(step, Change)]
    if options.state == "absent":
        report = _deletion_report(definition, changes, options)
    elif changes:
        report = _write_report(changes[-1], observed, options)
    else:
        report = Report({"changed": False, "result": {}})
    entry = report.entry
    if steps and isinstance(steps[-1], FilteredOut):
        entry["msg"] = steps[-1].message
    if observed:
        entry["duration"] = observed.seconds
    if all_warnings := [*warnings, *entry.get("warnings", ())]:
        entry["warnings"] = list(dict.fromkeys(all_warnings))
    return report


def _write_report(change: Change, observed: Observed | None, options: TaskOptions) -> Report:
    hidden = options.hidden_fields
    shown = change.after
    if observed and observed.objects and options.subresource != "scale":
        shown = observed.objects[0]
    entry = {"changed": bool(change.after), "result": hide_fields(shown, hidden), "method": change.method}
    if options.subresource == "token" or not change.after:
        return Report(entry, changed_objects=[str(change.ref)] if change.after else [])
    if options.write.ignore_fields and change.before:
        # Who owns an ignored field is no change either.
        hidden = (*hidden, "metadata.managedFields", "metadata.resourceVersion")
    match, diff = diff_objects(change.before, change.after, hidden)
    entry["changed"] = not (match and change.before)
    if match and diff:
        entry["warnings"] = [_NOT_IDEMPOTENT]
    if options.diff and options.diff.as_yaml:
        entry["diff"] = options.diff.render(change.ref, change.before, change.after, hidden)
    elif options.diff and change.method != "create":
        entry["diff"] = diff
    if not entry["changed"]:
        return Report(entry)
    return Report(entry, printed_diffs([change], options), [str(change.ref)])


def _deletion_report(definition: Object, changes: list[Change], options: TaskOptions) -> Report:
    answers = [hide_fields(change.after, options.hidden_fields) for change in changes]
    entry: Result = {"changed": bool(changes), "result": {}, "method": "delete"}
    if answers:
        entry["result"] = answers[0] if dig(definition, "metadata", "name") else answers
    if options.wait and not options.check_mode:
        entry["duration"] = 0
    return Report(entry, printed_diffs(changes, options), [str(change.ref) for change in changes])


def printed_diffs(changes: Sequence[Change], options: TaskOptions) -> list[Object]:
    diffs = []
    for change in changes:
        after = {} if change.method == "delete" else change.after
        hidden = options.hidden_fields
        if not (change.before and after):
            hidden = (*hidden, "metadata.managedFields")
        if options.diff and (diff := options.diff.render(change.ref, change.before, after, hidden)):
            diffs.append(labelled(diff, change.ref))
    return diffs


def task_result(reports: Sequence[Report], document_count: int) -> Result:
    """Return the entry of the only document, or else a list of those that were started."""
    entries = [_listed_entry(report) for report in reports]
    diffs = [diff for report in reports for diff in report.diffs]
    if document_count != 1 or not entries:
        result = {"changed": any(entry["changed"] for entry in entries), "result": {"results": entries}}
        return {**result, "diff": diffs} if diffs else result
    result = {key: value for key, value in entries[0].items() if key != "warnings"}
    if diffs and result.get("method") == "delete":
        result["diff"] = diffs[0] if len(diffs) == 1 else diffs
    return result


def _listed_entry(report: Report) -> Result:
    if report.error is None:
        return report.entry
    error = {**report.error.fields, "msg": str(report.error)}
    changed = report.entry["changed"] or error.get("changed", False)
    # The error of a timeout holds the entry already.
    entry = {} if isinstance(report.error, ResourceTimeout) else report.entry
    return {**entry, "changed": changed, "result": {}, "error": error}


def task_failure(reports: Sequence[Report], document_count: int, error: CoreException, check_mode: bool) -> TaskFailure:
    """Add to the error that stopped the task what had been done by then."""
    result = task_result(reports, document_count)
    fields = {key: value for key, value in error.fields.items() if key != "warnings"}
    fields["changed"] = result["changed"] or fields.get("changed", False)
    if document_count < 2:
        return TaskFailure(error, **fields)
    # A deletion by selector has a list as its result, which stays in the document's own entry.
    own_result = fields["result"] if isinstance(fields.get("result"), dict) else {}
    fields["result"] = {**own_result, **result["result"]}
    if "diff" in result:
        fields["diff"] = result["diff"]
    done = [name for report in reports if report.error is not error for name in report.changed_objects]
    if not done:
        return TaskFailure(error, **fields)
    more = f" and {len(done) - _NAMED_IN_MESSAGE} more" if len(done) > _NAMED_IN_MESSAGE else ""
    heading = "Would change" if check_mode else "Already changed"
    return TaskFailure(f"{error}. {heading}: {', '.join(done[:_NAMED_IN_MESSAGE])}{more}", **fields)


def with_pruning(result: Result, deletions: Sequence[Change], record_changed: bool, options: TaskOptions) -> Result:
    pruned = []
    for change in deletions:
        resource, ref = change.ref.resource, change.ref
        namespace = {"namespace": ref.namespace} if ref.namespace else {}
        pruned.append({"apiVersion": resource.api_version, "kind": resource.kind, "name": ref.name, **namespace})
    result = {**result, "changed": result["changed"] or record_changed or bool(deletions), "pruned": pruned}
    if deletions and options.diff:
        own = result.get("diff") or []
        diffs = own if isinstance(own, list) else [own]
        result["diff"] = [*diffs, *printed_diffs(deletions, options)]
    return result
