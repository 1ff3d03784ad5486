"""The k8s module: from its options to documents, through a plan, to the result."""

from __future__ import annotations

from .._cluster.client.api import Api
from .._objects.documents import origin_of, refuse_kustomization
from .._objects.ordering import check_wave
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.module import Result
from . import deletion, preflight
from . import restarts as config_restarts
from .ahead.rehearsal import LastTask
from .loop import Run
from .options import EMPTY_SET, TaskOptions
from .plan import plan
from .prune import run as set_runs
from .results import FatalError, change_set, entry_of, task_failure, task_result, warnings_in


def run_task(api: Api, options: TaskOptions) -> Result:
    definitions = load_documents(api, options)
    set_run = set_runs.SetRun(api, options, options.prune, definitions) if options.prune else None
    if set_run:
        definitions = set_run.documents_to_write()
    restarts = None
    if options.restart_on_config_change:
        restarts = config_restarts.Restarts(api, definitions, options.write.ignore_fields)
    batches = plan(definitions, options, api.default_namespace, restarts.needs if restarts else None)
    if options.preflight:
        preflight.preflight(api, options, definitions, batches)

    writing_api = set_run.writing_api if set_run else api
    run = Run(api, options, definitions, lambda error: goes_on_after(error, options), writing_api, restarts)
    last_task = LastTask(api)
    run.last_was_untouched = last_task.was_untouched

    def write_documents() -> None:
        if restarts:
            restarts.record_baselines()
        run.execute(batches)

    failure = None
    try:
        if set_run:
            set_run.execute(run.documents, write_documents)
        else:
            write_documents()
    except CoreException as error:
        failure = error
    last_task.record(run.last_was_untouched)

    pruned = set_run.outcome.deletions if set_run else []
    written = [change for document in run.documents for change in document.changes]
    changes = change_set([*(restarts.baselines.values() if restarts else ()), *written, *pruned], options)
    entries = [entry_of(document, options) for document in run.documents]
    for warning in warnings_in(entries):
        api.warn(warning)
    if changes.style and (options.prune or (len(definitions) > 1 and not options.delete_all)):
        changes.style = changes.style.for_bundle()
    if failure:
        failure = task_failure(failure, run.documents, changes, options.check_mode)
    result = failure.fields if failure else task_result(entries, changes)
    if set_run:
        set_run.add_to(result)
    if failure:
        raise failure
    return result


def goes_on_after(error: CoreException, options: TaskOptions) -> bool:
    return options.continue_on_error and not isinstance(error, FatalError)


def load_documents(api: Api, options: TaskOptions) -> list[Object]:
    """Return the task's documents. Those that can be seen to be wrong are refused before anything is written."""
    if options.delete_all:
        return deletion.all_objects(api, options.target)
    if options.prune and not options.prune.has_documents:
        return []
    definitions = options.source.load()
    if options.prune and options.state != "absent" and not definitions:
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
