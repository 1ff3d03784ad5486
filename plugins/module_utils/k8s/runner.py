"""Public: the k8s module, for other collections' modules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._data import Object
from .._errors import CoreException
from .._masking import without_secret_values
from .._module import Result
from ._options import TaskOptions
from ._outcome import Outcome, task_failure, task_result
from ._reconcile import Reconciler
from ._task import documents, for_each, validated
from ._validation import schema_warnings
from .client import K8SClient, get_api_client
from .service import K8sService

__all__ = ["get_api_client", "perform_action", "run_module", "validate"]


def perform_action(svc: K8sService, definition: Object, params: Mapping[str, Any]) -> Result:
    """Take one document to its state, wait for it if asked, and return its entry."""
    outcome = Outcome(definition, TaskOptions.of(params, svc.module))
    reconciler = Reconciler(svc.client.api)
    reconciler.run(outcome)
    reconciler.additions.await_kinds()
    return outcome.entry


def validate(client: K8SClient, module: Any, resource: Object) -> list[str]:
    try:
        return schema_warnings(client.api, module.params["validate"], resource)
    except CoreException as error:
        module.fail_json(msg=str(error))
        return []


def run_module(module: Any) -> None:
    """Run all of `module.params` and exit. Errors before the first document are raised."""
    params = module.params
    svc = K8sService(get_api_client(module), module)
    options = TaskOptions.of(params, module)
    outcomes = [Outcome(document, options) for document in documents(svc.client.api, params)]

    def act(outcome: Outcome) -> None:
        entry = perform_action(svc, outcome.definition, params)
        warnings = [*outcome.entry.get("warnings", ()), *entry.get("warnings", ())]
        outcome.entry = {**entry, **({"warnings": warnings} if warnings else {})}

    try:
        for_each(outcomes, validated(svc.client.api, params, act))
    except CoreException as error:
        failure = task_failure(outcomes, error, module.warn)
        module.fail_json(**{**without_secret_values(failure.fields), "msg": str(failure)})
        return
    result = task_result(outcomes, module.warn)
    module.exit_json(**result)
    # Reached only where exit_json returns, as in kubevirt.core, whose users read the keys of both calls.
    if len(outcomes) == 1:
        module.exit_json(changed=result["changed"], result={"results": [outcomes[0].reported()]})
