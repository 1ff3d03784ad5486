"""Public: the k8s module, for other collections' modules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._apply.results import TaskFailure
from .._apply.task import run_document, run_task
from .._apply.validation import schema_warnings
from .._cluster.client.errors import as_public_error
from .._runtime.data import Object
from .._runtime.errors import CoreException
from .._runtime.masking.secret_objects import without_secret_values
from .._runtime.module import Result
from .client import K8SClient, get_api_client
from .service import K8sService

__all__ = ["get_api_client", "perform_action", "run_module", "validate"]


def perform_action(svc: K8sService, definition: Object, params: Mapping[str, Any]) -> Result:
    """Take one document to its state, wait for it if asked, and return its entry."""
    with as_public_error():
        return run_document(svc.module, svc.client.api, definition, params)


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
    attempted: list[Object] = []
    entries: list[Result] = []

    def perform(definition: Object) -> Result:
        attempted.append(definition)
        entries.append(perform_action(svc, definition, params))
        return entries[-1]

    try:
        with as_public_error():
            result = run_task(module, svc.client.api, params, perform)
    except TaskFailure as failure:
        module.fail_json(**{**without_secret_values(failure.fields), "msg": str(failure)})
        return
    module.exit_json(**result)
    # Reached only where exit_json returns, as in kubevirt.core, whose users read the keys of both calls.
    if len(attempted) == 1:
        module.exit_json(changed=result["changed"], result={"results": entries or [result]})
