"""What became of one document, and the task result that several of those add up to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from .._data import Object, dig
from .._errors import CoreException
from .._module import Result
from ._diff import diff_objects, labelled
from ._hidden import hide_fields
from ._options import TaskOptions
from ._ref import Ref
from .exceptions import ResourceTimeout

_NAMED_IN_MESSAGE = 10
_NOT_IDEMPOTENT = (
    "No meaningful diff was generated, but the API may not be idempotent "
    "(only metadata.generation or metadata.resourceVersion were changed)"
)


@dataclass
class Outcome:
    """Filled in step by step, so that after a failure it still tells what was done."""

    definition: Object
    options: TaskOptions
    entry: Result = field(default_factory=lambda: {"changed": False, "result": {}})
    started: bool = False
    error: CoreException | None = None
    # The object that was touched, or the collection; None while there is nothing to wait for.
    ref: Ref | None = None
    before: Object = field(default_factory=dict)
    after: Object = field(default_factory=dict)
    diffs: list[Object] = field(default_factory=list)

    def __str__(self) -> str:
        name = dig(self.definition, "metadata", "name")
        return str(self.ref or f"{self.definition.get('kind')} {name or ''}".strip())

    def warn(self, warning: str) -> None:
        if warning not in self.entry.setdefault("warnings", []):
            self.entry["warnings"].append(warning)

    def show(self, result: Object) -> None:
        self.entry["result"] = hide_fields(result, self.options.hidden_fields)

    def record_write(self, ref: Ref, method: str, before: Object, after: Object) -> None:
        self.ref, self.before, self.after = ref.of(after) if dig(after, "metadata", "name") else None, before, after
        match, diff = diff_objects(before, after, self.options.hidden_fields)
        self.entry.update(method=method, changed=not (match and before))
        self.show(after)
        if match and diff:
            self.warn(_NOT_IDEMPOTENT)
        if self.options.diff and method != "create":
            self.entry["diff"] = diff
        if self.options.diff and not match:
            self.diffs.append(labelled(diff if before else self._whole({}, after), self))

    def record_deletion(self, ref: Ref, live: Object) -> None:
        self.entry["changed"] = True
        if self.options.diff:
            self.diffs.append(labelled(self._whole(live, {}), ref))

    def _whole(self, before: Object, after: Object) -> Object:
        return diff_objects(before, after, (*self.options.hidden_fields, "metadata.managedFields"))[1]

    def reported(self) -> Result:
        if self.error is None:
            return self.entry
        timed_out = isinstance(self.error, ResourceTimeout)
        error = {**self.error.fields, "msg": str(self.error)}
        changed = self.entry["changed"] or error.get("changed", False)
        return {**({} if timed_out else self.entry), "changed": changed, "result": {}, "error": error}


def task_result(outcomes: list[Outcome], warn: Callable[[str], None]) -> Result:
    """Return the entry of the only document, or else a list of them, and raise their warnings."""
    entries = [outcome.reported() for outcome in outcomes if outcome.started]
    for warning in dict.fromkeys(warning for outcome in outcomes for warning in outcome.entry.get("warnings", ())):
        warn(warning)
    diffs = [diff for outcome in outcomes for diff in outcome.diffs]
    if len(outcomes) != 1 or not entries:
        result = {"changed": any(entry["changed"] for entry in entries), "result": {"results": entries}}
        return {**result, "diff": diffs} if diffs else result
    result = {key: value for key, value in entries[0].items() if key != "warnings"}
    if diffs and result.get("method") == "delete":
        result["diff"] = diffs[0] if len(diffs) == 1 else diffs
    return result


def task_failure(outcomes: list[Outcome], error: CoreException, warn: Callable[[str], None]) -> CoreException:
    """Add to the error that stopped the task what had been done by then."""
    result = task_result(outcomes, warn)
    fields = {key: value for key, value in error.fields.items() if key != "warnings"}
    fields["changed"] = result["changed"] or fields.get("changed", False)
    message = str(error)
    if len(outcomes) > 1:
        fields["result"] = {**fields.get("result", {}), **result["result"]}
        done = [str(outcome) for outcome in outcomes if outcome.entry["changed"] and outcome.error is not error]
        if done:
            more = f" and {len(done) - _NAMED_IN_MESSAGE} more" if len(done) > _NAMED_IN_MESSAGE else ""
            message += f". Already changed: {', '.join(done[:_NAMED_IN_MESSAGE])}{more}"
    return CoreException(message, **fields)
