"""The k8s module: takes a task's documents through their writes, waits and pruning."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..._data import Object
from ..._errors import CoreException
from ..._module import Module, Result
from .._client.api import Api
from .._client.change import Change
from .._client.errors import ResourceTimeout
from .._objects.documents import load_definitions
from .._objects.ordering import Stage, stage_of, stages
from .._waiting.wait import timeout_message
from .._waiting.watching import Observed
from .concurrency import for_each
from .deletion import deletes_all, documents_for_delete_all, warn_of_empty_target
from .options import TaskOptions
from .prune.applyset import ApplySet
from .reconcile import Reconciler
from .results import FilteredOut, Report, document_report, task_failure, task_result, with_pruning
from .validation import InvalidDocument, schema_warnings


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


def run_task(
    module: Module, api: Api, params: Mapping[str, Any], perform: Callable[[Object], Result] | None = None
) -> Result:
    """`perform` replaces the write and the wait of each document, and returns its entry."""
    # With `perform`, the module is another collection's, and may have no `progress`.
    options = TaskOptions.of(params, module, None if perform else module.progress)
    if params.get("server_side_apply") and not options.apply:
        module.warn("server_side_apply has no effect without apply. Set apply: true to apply on the server's side.")
    warn_of_empty_target(api, params)
    definitions = documents_for_delete_all(api, params) if deletes_all(params) else load_definitions(params)
    task = _Task(api, options, definitions, module.warn)
    if params.get("prune"):
        if not (definitions and (params.get("resource_definition") or params.get("src") or params.get("name"))):
            raise CoreException("prune refuses an empty input, which would delete the whole set")
        task.join_set(ApplySet(api, params["prune"], definitions, options))
    try:
        if perform:
            task.run_through(perform)
        elif params.get("prune") or options.concurrency > 1 or os.path.isdir(params.get("src") or ""):
            task.run_in_stages()
        else:
            task.run_in_order()
    except CoreException as error:
        raise task.failure(error) from error
    return task.result()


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
        self._record_changed = False
        self._pruned: list[Change] = []
        self._shared_deadline: float | None = None

    def join_set(self, applyset: ApplySet) -> None:
        self._applyset = applyset
        for document in self._documents:
            document.definition = applyset.labelled(document.definition)

    def run_in_order(self) -> None:
        def write_and_wait(document: _Document) -> None:
            self._write(document)
            self._wait(document)

        self._for_each(self._documents, write_and_wait)
        self._reconciler.additions.await_kinds()

    def run_through(self, perform: Callable[[Object], Result]) -> None:
        def validate_and_perform(document: _Document) -> None:
            self._validate(document)
            document.entry = perform(document.definition)

        self._for_each(self._documents, validate_and_perform)

    def run_in_stages(self) -> None:
        """Write in the order of dependence, and wait only when all is written: a pod may need any other document."""
        deleting = self._options.state == "absent"
        unrecorded = self._applyset
        for indexes in stages([document.definition for document in self._documents], deleting):
            stage = [self._documents[index] for index in indexes]
            # Namespaces are never pruned, and the record's own may be among them.
            if unrecorded and stage_of(stage[0].definition) > Stage.NAMESPACES:
                self._record_changed = unrecorded.widen()
                unrecorded = None
            self._for_each(stage, self._write)
            self._reconciler.additions.await_kinds()
            # What is shutting down may still need its account, its configuration or its CRD.
            if deleting:
                self._wait_for_all(stage)
        if unrecorded:
            self._record_changed = unrecorded.widen()
        if not deleting:
            self._wait_for_all(self._documents)
        if self._applyset:
            self._prune(self._applyset)

    def reports(self) -> list[Report]:
        return [self._report(document) for document in self._documents if document.started]

    def result(self) -> Result:
        reports = self.reports()
        self._raise_warnings(reports)
        return self._with_pruning(task_result(reports, len(self._documents)))

    def failure(self, error: CoreException) -> CoreException:
        reports = self.reports()
        self._raise_warnings(reports)
        failure = task_failure(reports, len(self._documents), error)
        failure.fields = self._with_pruning(failure.fields)
        return failure

    def _for_each(self, documents: list[_Document], step: Callable[[_Document], None]) -> None:
        def attempt(document: _Document) -> None:
            document.started = True
            try:
                step(document)
            except CoreException as error:
                document.error = error
                if isinstance(error, InvalidDocument) or not self._options.continue_on_error:
                    raise

        for_each(documents, attempt, self._options.concurrency)

    def _validate(self, document: _Document) -> None:
        if self._options.validate is not None:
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
        self._for_each([document for document in documents if not document.error], self._wait)

    def _wait(self, document: _Document) -> None:
        wait = self._options.wait
        if wait is None or self._options.check_mode:
            return
        if self._shared_deadline is not None:
            wait = replace(wait, timeout=max(self._shared_deadline - time.monotonic(), 0))
        api = replace(self._api, warn=document.warnings.append)
        awaited = self._reconciler.wait(api, wait, document.definition, document.changes)
        if awaited is None:
            return
        ref, document.observed = awaited
        if not document.observed.verdict.ready:
            name = (document.definition.get("metadata") or {}).get("name") or ref.name
            timed_out = f'"{ref.resource.kind}" "{name}": Timed out waiting on resource'
            raise ResourceTimeout(timeout_message(api, ref, document.observed, timed_out), self._report(document).entry)

    def _prune(self, applyset: ApplySet) -> None:
        if not all(document.is_written for document in self._documents):
            self._warn("Nothing was pruned, because a document has failed.")
            return
        for document in self._documents:
            document.warnings += applyset.takeover_warnings(document.changes[-1])
        for change in applyset.prune([document.changes[-1] for document in self._documents]):
            self._pruned.append(change)
        self._record_changed |= applyset.narrow()
        for change in self._pruned:
            applyset.await_removal(change)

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
        return with_pruning(result, self._pruned, self._record_changed, self._options)
