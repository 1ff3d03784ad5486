"""The k8s module: takes a task's documents through their writes, waits and pruning."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from .._data import Object
from .._errors import CoreException
from .._module import Module, Result
from ._api import Api
from ._applyset import ApplySet
from ._deletion import deletes_all, everything
from ._options import TaskOptions
from ._ordering import rank, stages
from ._outcome import Outcome, task_failure, task_result
from ._reconcile import Reconciler
from ._validation import InvalidDocument, schema_warnings
from .resource import load_definitions

Step = Callable[[Outcome], None]


def run_task(module: Module, api: Api, params: Mapping[str, Any]) -> Result:
    options = TaskOptions.of(params, module)
    outcomes = [Outcome(document, options) for document in documents(api, params)]
    pruning = Outcome({}, options)
    applyset = None
    if params.get("prune"):
        if not (outcomes and (params.get("resource_definition") or params.get("src") or params.get("name"))):
            raise CoreException("prune refuses an empty input, which would delete the whole set")
        applyset = ApplySet(api, params["prune"], outcomes, pruning)
    reconciler = Reconciler(api)
    try:
        if applyset or options.concurrency > 1 or os.path.isdir(params.get("src") or ""):
            _run_as_application(outcomes, reconciler, validated(api, params, reconciler.write), applyset)
        else:
            for_each(outcomes, validated(api, params, reconciler.run))
        reconciler.additions.await_kinds()
        if applyset:
            applyset.prune()
    except CoreException as error:
        failure = task_failure(outcomes, error, module.warn)
        failure.fields = _with_pruning(failure.fields, pruning, applyset, module)
        raise failure from error
    return _with_pruning(task_result(outcomes, module.warn), pruning, applyset, module)


def documents(api: Api, params: Mapping[str, Any]) -> list[Object]:
    return everything(api, params) if deletes_all(params) else load_definitions(params)


def validated(api: Api, params: Mapping[str, Any], step: Step) -> Step:
    """Put the `validate` option in front of a step."""

    def validate_first(outcome: Outcome) -> None:
        for warning in schema_warnings(api, params["validate"], outcome.definition):
            outcome.warn(warning)
        step(outcome)

    return step if params.get("validate") is None else validate_first


def for_each(outcomes: list[Outcome], step: Step, side_by_side: int = 1) -> None:
    """Take each through the step. A failure that counts lets no further one start, and is raised."""
    pending = outcomes[::-1]
    failures: list[Exception] = []
    lock = threading.Lock()

    def take() -> Outcome | None:
        with lock:
            return pending.pop() if pending and not failures else None

    def work() -> None:
        while outcome := take():
            outcome.started = True
            try:
                step(outcome)
            except CoreException as error:
                outcome.error = error
                if isinstance(error, InvalidDocument) or not outcome.options.continue_on_error:
                    failures.append(error)
            except Exception as error:
                failures.append(error)

    # Daemons, because a task's timeout must be able to end the worker while they wait.
    helpers = [threading.Thread(target=work, daemon=True) for number in range(1, min(side_by_side, len(outcomes)))]
    try:
        for helper in helpers:
            helper.start()
        work()
        for helper in helpers:
            helper.join()
    finally:
        with lock:
            pending.clear()
    if failures:
        raise failures[0]


def _run_as_application(
    outcomes: list[Outcome], reconciler: Reconciler, write: Step, applyset: ApplySet | None
) -> None:
    """Write in the order of dependence, and wait only when all is written: a pod may need any other document."""
    if not outcomes:
        return
    options = outcomes[0].options
    deleting = options.state == "absent"
    deadline = None

    def wait_for(members: list[Outcome]) -> None:
        nonlocal deadline
        if options.wait and options.concurrency > 1:
            deadline = deadline or time.monotonic() + options.wait.timeout
        written = [outcome for outcome in members if options.wait and not outcome.error]
        for_each(written, lambda outcome: reconciler.wait(outcome, deadline), options.concurrency)

    unrecorded = applyset
    for indexes in stages([outcome.definition for outcome in outcomes], deleting):
        stage = [outcomes[index] for index in indexes]
        # Namespaces are never pruned, and the record's own may be among them.
        if unrecorded and rank(stage[0].definition) > 0:
            unrecorded.widen()
            unrecorded = None
        for_each(stage, write, options.concurrency)
        reconciler.additions.await_kinds()
        # What is shutting down may still need its account, its configuration or its CRD.
        if deleting:
            wait_for(stage)
    if unrecorded:
        unrecorded.widen()
    if not deleting:
        wait_for(outcomes)


def _with_pruning(result: Result, pruning: Outcome, applyset: ApplySet | None, module: Module) -> Result:
    if applyset is None:
        return result
    for warning in pruning.entry.get("warnings", ()):
        module.warn(warning)
    result = {**result, "changed": result["changed"] or pruning.entry["changed"], "pruned": applyset.pruned}
    if pruning.diffs:
        own = result.get("diff") or []
        result["diff"] = [*(own if isinstance(own, list) else [own]), *pruning.diffs]
    return result
