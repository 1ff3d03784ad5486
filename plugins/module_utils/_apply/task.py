"""The k8s module: takes a task's documents through their writes, waits and pruning."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.errors import ResourceTimeout
from .._cluster.waiting.wait import Observed, WaitFailed
from .._objects.documents import load_definitions, refuse_kustomization
from .._objects.ordering import Stage, stage_of, stages
from .._objects.targets import empty_options
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.module import Module, Result
from .concurrency import for_each
from .options import TaskOptions
from .reconcile import Reconciler
from .results import FilteredOut, InvalidDocument, Report, document_report, task_failure, task_result, with_pruning

if TYPE_CHECKING:
    from .prune.applyset import ApplySet


@dataclass
class _Document:
    """What has happened to a document so far, so that a failure can still tell what was done."""

    definition: Object
    started: bool = False
    steps: list[Change | FilteredOut] = field(default_factory=list)
    observed: Observed | None = None
    warnings: list[str] = field(default_factory=list)
    error: CoreException | None = None
    # Set in place of the steps when a function of the Python API has handled the document.
    entry: Result | None = None

    @property
    def changes(self) -> list[Change]:
        return [step for step in self.steps if isinstance(step, Change)]

    @property
    def is_written(self) -> bool:
        return self.error is None and any(change.after for change in self.changes)

    @property
    def is_untouched(self) -> bool:
        return any(change.before and change.before == change.after for change in self.changes)


def run_task(
    module: Module, api: Api, params: Mapping[str, Any], perform: Callable[[Object], Result] | None = None
) -> Result:
    """`perform` replaces the write and the wait of each document, and returns its entry."""
    # With `perform`, the module is another collection's, and may have no `progress`.
    options = TaskOptions.of(params, module, None if perform else module.progress)
    if params.get("server_side_apply") and not options.write.apply:
        module.warn("server_side_apply has no effect without apply. Set apply: true to apply on the server's side.")
    definitions = _definitions(api, params, options)
    task = _Task(api, options, definitions, module.warn)
    if params.get("prune"):
        from .prune.applyset import ApplySet

        task.join_set(ApplySet(api, params["prune"], definitions, options))
    if options.preflight:
        from .preflight import preflight

        preflight(api, options, task.definitions)
    in_stages = params.get("in_stages") or params.get("prune") or os.path.isdir(params.get("src") or "")
    try:
        if perform:
            task.run_through(perform)
        elif in_stages or options.concurrency > 1:
            task.run_in_stages()
        else:
            task.run_in_order()
    except CoreException as error:
        raise task.failure(error) from error
    return task.result()


def _definitions(api: Api, params: Mapping[str, Any], options: TaskOptions) -> list[Object]:
    if options.state == "absent":
        from .deletion import deletes_all, documents_for_delete_all, warn_of_empty_target

        warn_of_empty_target(api, params)
        if deletes_all(params):
            return documents_for_delete_all(api, params)
    # An uninstall goes by the record. Deleting the documents too would take the volumes and namespaces along.
    if params.get("prune") and options.state == "absent":
        return []
    definitions = load_definitions(params, api.warn)
    if options.state != "absent" and not options.continue_on_error:
        refuse_kustomization(definitions)
    if params.get("prune"):
        given = any(params.get(name) for name in ("resource_definition", "src", "name"))
        if not (definitions and given) or empty_options(params, "resource_definition", "src"):
            raise CoreException(
                "prune refuses an empty input, which would delete the whole set. To do that, set state: absent."
            )
    return definitions


def run_document(module: Module, api: Api, definition: Object, params: Mapping[str, Any]) -> Result:
    """Take one document to its state, wait for it if asked, and return its entry. Any failure is raised."""
    options = replace(TaskOptions.of(params, module), continue_on_error=False, validate=None)
    task = _Task(api, options, [definition], module.warn)
    task.run_in_order()
    return task.reports()[0].entry


class _Task:
    def __init__(self, api: Api, options: TaskOptions, definitions: list[Object], warn: Callable[[str], None]) -> None:
        self._api = api
        self._options = options
        self._documents = [_Document(definition) for definition in definitions]
        self._warn = warn
        self._reconciler = Reconciler(api, options)
        self._applyset: ApplySet | None = None
        self._pruned: list[Change] = []
        self._shared_deadline: float | None = None

    @property
    def definitions(self) -> list[Object]:
        return [document.definition for document in self._documents]

    def join_set(self, applyset: ApplySet) -> None:
        self._applyset = applyset
        for document in self._documents:
            document.definition.update(applyset.labelled(document.definition))

    def run_in_order(self) -> None:
        def write_and_wait(document: _Document) -> None:
            self._write(document)
            self._wait(document)

        self._write_each(self._documents, write_and_wait)
        self._reconciler.additions.await_kinds()

    def run_through(self, perform: Callable[[Object], Result]) -> None:
        def validate_and_perform(document: _Document) -> None:
            self._validate(document)
            document.entry = perform(document.definition)

        self._for_each(self._documents, validate_and_perform)

    def run_in_stages(self) -> None:
        applyset = self._applyset
        if applyset is None:
            self._write_in_stages()
        elif self._options.state == "absent":
            self._note_pruned(applyset.uninstall())
        else:
            try:
                self._write_in_stages()
                self._prune(applyset)
            except CoreException:
                with contextlib.suppress(CoreException):
                    applyset.report(self._written(), complete=False)
                raise
            applyset.await_removal(self._pruned)

    def _write_in_stages(self) -> None:
        """Write in the order of dependence, and wait only when all is written: a pod may need any other document."""
        deleting = self._options.state == "absent"
        for indexes in stages(self.definitions, deleting):
            stage = [self._documents[index] for index in indexes]
            # Namespaces are never pruned, and the record's own may be among them.
            if self._applyset and stage_of(stage[0].definition) > Stage.NAMESPACES:
                self._applyset.announce()
            self._write_each(stage, self._write)
            self._reconciler.additions.await_kinds()
            # What is shutting down may still need its account, its configuration or its CRD.
            if deleting:
                self._wait_for_all(stage)
        if self._applyset:
            self._applyset.announce()
        if not deleting:
            self._wait_for_all(self._documents)

    def reports(self) -> list[Report]:
        return [self._report(document) for document in self._documents if document.started]

    def result(self) -> Result:
        reports = self.reports()
        self._raise_warnings(reports)
        return self._with_pruning(task_result(reports, len(self._documents)))

    def failure(self, error: CoreException) -> CoreException:
        reports = self.reports()
        self._raise_warnings(reports)
        failure = task_failure(reports, len(self._documents), error, self._options.check_mode)
        failure.fields = self._with_pruning(failure.fields)
        return failure

    def _for_each(self, documents: Iterable[_Document], step: Callable[[_Document], None]) -> None:
        def attempt(document: _Document) -> None:
            document.started = True
            try:
                step(document)
            except CoreException as error:
                document.error = error
                if isinstance(error, InvalidDocument) or not self._options.continue_on_error:
                    raise

        for_each(documents, attempt, self._options.concurrency)

    def _write_each(self, documents: list[_Document], write: Callable[[_Document], None]) -> None:
        read_ahead = self._reconciler.read_ahead

        def write_and_tell(document: _Document) -> None:
            try:
                write(document)
            finally:
                if document.is_untouched:
                    read_ahead.note_unchanged()
                else:
                    read_ahead.discard()

        for batch in read_ahead.batches(documents, [document.definition for document in documents]):
            self._for_each(batch, write_and_tell)

    def _validate(self, document: _Document) -> None:
        if self._options.validate is not None:
            from .validation import schema_warnings

            document.warnings += schema_warnings(self._api, self._options.validate, document.definition)

    def _write(self, document: _Document) -> None:
        self._validate(document)
        for step in self._reconciler.write(document.definition, document.warnings.append):
            document.steps.append(step)

    def _wait_for_all(self, documents: list[_Document]) -> None:
        wait = self._options.wait
        if wait is None:
            return
        if self._options.concurrency > 1 and self._shared_deadline is None:
            self._shared_deadline = time.monotonic() + wait.timeout
        written = [document for document in documents if not document.error]
        # A Job that deletes itself goes first. The server can replay its end only for a few minutes.
        written.sort(key=lambda document: dig(document.definition, "spec", "ttlSecondsAfterFinished") is None)
        self._for_each(written, self._wait)

    def _wait(self, document: _Document) -> None:
        wait = self._options.wait_for(document.changes[-1].ref.resource) if document.changes else None
        if wait is None:
            return
        if self._shared_deadline is not None:
            wait = replace(wait, timeout=max(self._shared_deadline - time.monotonic(), 0))
        api = replace(self._api, warn=document.warnings.append)
        try:
            document.observed = self._reconciler.wait(api, wait, document.definition, document.changes)
        except WaitFailed as error:
            document.observed = error.observed
            raise ResourceTimeout(str(error), self._report(document).entry) from error

    def _prune(self, applyset: ApplySet) -> None:
        complete = all(document.is_written for document in self._documents)
        if complete:
            for document in self._documents:
                document.warnings += applyset.takeover_warnings(document.changes[-1])
            self._note_pruned(applyset.prune(self._written()))
        else:
            self._warn("Nothing was pruned, because a document has failed.")
        applyset.report(self._written(), complete)

    def _written(self) -> list[Change]:
        return [change for document in self._documents for change in document.changes if change.after]

    def _note_pruned(self, deletions: Iterable[Change]) -> None:
        for change in deletions:
            self._pruned.append(change)

    def _report(self, document: _Document) -> Report:
        if document.entry is None:
            report = document_report(
                document.definition, document.steps, document.observed, document.warnings, self._options
            )
            return replace(report, error=document.error)
        warnings = [*document.warnings, *document.entry.get("warnings", ())]
        entry = {**document.entry, "warnings": warnings} if warnings else document.entry
        name = f"{document.definition.get('kind')} {document.definition['metadata'].get('name') or ''}".strip()
        return Report(entry, changed_objects=[name] if entry["changed"] else [])

    def _raise_warnings(self, reports: list[Report]) -> None:
        for warning in dict.fromkeys(warning for report in reports for warning in report.entry.get("warnings", ())):
            self._warn(warning)

    def _with_pruning(self, result: Result) -> Result:
        if self._applyset is None:
            return result
        return with_pruning(result, self._pruned, self._applyset.record_changed, self._options)
