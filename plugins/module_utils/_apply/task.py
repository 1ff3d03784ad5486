"""The k8s module: from its options to documents, through a plan, to the result."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._objects.documents import origin_of, refuse_kustomization
from .._objects.ordering import Stage, check_wave, stage_of
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.module import Result
from .deletion import all_objects
from .loop import Run
from .options import EMPTY_SET, TaskOptions
from .plan import Batch, plan
from .preflight import preflight
from .prune.applyset import ApplySet
from .restarts import Restarts
from .results import InvalidDocument, change_set, entry_of, task_failure, task_result, warnings_in


def run_task(api: Api, options: TaskOptions) -> Result:
    definitions = load_documents(api, options)
    applyset = ApplySet(api, options.prune, definitions, options) if options.prune else None
    if applyset:
        for definition in definitions:
            definition.update(applyset.labelled(definition))
    restarts = Restarts(api, definitions, options.write.ignore_fields) if options.restart_on_config_change else None
    batches = plan(definitions, options, api.default_namespace, restarts.needs if restarts else None)
    if options.preflight:
        preflight(api, options, definitions, batches)

    run = Run(api, options, definitions, lambda error: goes_on_after(error, options), restarts=restarts)
    pruned: list[Change] = []
    failure = None
    try:
        if restarts:
            restarts.record_baselines()
        if applyset:
            _run_set(api, applyset, run, batches, options, pruned.append)
        else:
            run.execute(batches)
    except CoreException as error:
        failure = error

    written = [change for document in run.documents for change in document.changes]
    changes = change_set([*(restarts.baselines.values() if restarts else ()), *written, *pruned], options)
    entries = [entry_of(document, options) for document in run.documents]
    for warning in warnings_in(entries):
        api.warn(warning)
    if failure:
        failure = task_failure(failure, run.documents, changes, options.check_mode)
    result = failure.fields if failure else task_result(entries, changes)
    if applyset:
        result["changed"] |= applyset.record_changed
        result["pruned"] = [_identity(change) for change in pruned]
    if failure:
        raise failure
    return result


def goes_on_after(error: CoreException, options: TaskOptions) -> bool:
    return options.continue_on_error and not isinstance(error, InvalidDocument)


def load_documents(api: Api, options: TaskOptions) -> list[Object]:
    """Return the task's documents. Those that can be seen to be wrong are refused before anything is written."""
    if options.delete_all:
        return all_objects(api, options.target)
    # An uninstall goes by the record. Deleting the documents too would take the volumes and namespaces along.
    if options.prune and options.state == "absent":
        return []
    definitions = options.source.load()
    if options.prune and not definitions:
        raise CoreException(EMPTY_SET)
    if options.state == "absent" and not (definitions or options.source.inline or options.source.src):
        # Deleting nothing has the result of one deletion.
        return [] if options.target.name or options.target.labels else [{"metadata": {}}]
    if options.state != "absent" and not options.continue_on_error:
        refuse_kustomization(definitions)
    for definition in definitions:
        check_document(definition, options)
    return definitions


def check_document(definition: Object, options: TaskOptions) -> None:
    if options.in_stages:
        check_wave(definition)
    if dig(definition, "metadata", "name"):
        return
    if options.state == "patched":
        raise CoreException(
            f"state=patched needs a name, and there is none in {origin_of(definition)}. label_selectors only filters "
            "the task's own documents. To patch every match, list them with k8s_info and loop over the result."
        )
    has_empty_name = "name" in options.target.empty or "name" in (definition.get("metadata") or {})
    if options.state == "absent" and has_empty_name and not options.target.labels:
        raise CoreException(f"name is empty in {origin_of(definition)}, so the task does not say what to delete.")


def _run_set(
    api: Api, applyset: ApplySet, run: Run, batches: list[Batch], options: TaskOptions, note: Callable[[Change], None]
) -> None:
    if options.state == "absent":
        for deletion in applyset.uninstall():
            note(deletion)
        return

    def announce(definitions: list[Object]) -> None:
        # Namespaces are never pruned, and the record's own may be among them.
        if stage_of(definitions[0]) > Stage.NAMESPACES:
            applyset.announce()

    def written() -> list[Change]:
        return [change for document in run.documents for change in document.changes if change.after]

    deletions = []
    try:
        run.execute(batches, announce)
        applyset.announce()
        complete = all(document.changes and not document.error for document in run.documents)
        if complete:
            for document in run.documents:
                document.warnings += applyset.takeover_warnings(document.changes[-1])
            for deletion in applyset.prune(written()):
                deletions.append(deletion)
                note(deletion)
        else:
            api.warn("Nothing was pruned, because a document has failed.")
        applyset.report(written(), complete)
    except CoreException:
        with contextlib.suppress(CoreException):
            applyset.report(written(), complete=False)
        raise
    applyset.await_removal(deletions)


def _identity(change: Change) -> Object:
    ref = change.ref
    namespace = {"namespace": ref.namespace} if ref.namespace else {}
    return {"apiVersion": ref.resource.api_version, "kind": ref.resource.kind, "name": ref.name, **namespace}
