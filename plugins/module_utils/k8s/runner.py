"""Public: the k8s module, for other collections' modules."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .._apply.loop import Run
from .._apply.options import TaskOptions
from .._apply.plan import Batch
from .._apply.results import combined, entry_of, failed_entry, warnings_in
from .._apply.task import check_document, goes_on_after, load_documents
from .._apply.validation import schema_warnings
from .._cluster.client.errors import as_public_error
from .._runtime.data import Object
from .._runtime.errors import CoreException
from .._runtime.masking.secret_objects import without_secret_values
from .._runtime.module import Params, Result
from .client import K8SClient, get_api_client
from .service import K8sService

__all__ = ["get_api_client", "perform_action", "run_module", "validate"]


def perform_action(svc: K8sService, definition: Object, params: Params) -> Result:
    """Take one document to its state, wait for it if asked, and return its entry."""
    options = replace(TaskOptions.of(params, svc.module), validate=None)
    check_document(definition, options)
    run = Run(svc.client.api, options, [definition])
    with as_public_error():
        run.execute([Batch([0], [0])])
    return entry_of(run.documents[0], options)


def validate(client: K8SClient, module: Any, resource: Object) -> list[str]:
    try:
        return schema_warnings(client.api, module.params["validate"], resource)
    except CoreException as error:
        module.fail_json(msg=str(error))
        return []


def run_module(module: Any) -> None:
    """Run all of `module.params` and exit. Errors before the first document are raised."""
    svc = K8sService(get_api_client(module), module)
    options = TaskOptions.of(module.params, module)
    with as_public_error():
        definitions = load_documents(svc.client.api, options)
    entries: list[Result] = []
    for definition in definitions:
        try:
            entries.append(_validate_and_perform(svc, definition, options))
        except CoreException as error:
            entries.append(failed_entry({}, error))
            if not goes_on_after(error, options):
                fields = {**without_secret_values(error.fields), "changed": combined(entries)["changed"]}
                module.fail_json(**{**fields, "msg": str(error)})
                return
        for warning in warnings_in(entries[-1:]):
            module.warn(warning)
    result = combined(entries)
    module.exit_json(**result)
    # Reached only where exit_json returns, as in kubevirt.core, whose users read the keys of both calls.
    if len(entries) == 1:
        module.exit_json(changed=result["changed"], result={"results": entries})


def _validate_and_perform(svc: K8sService, definition: Object, options: TaskOptions) -> Result:
    warnings = [] if options.validate is None else schema_warnings(svc.client.api, options.validate, definition)
    entry = perform_action(svc, definition, svc.module.params)
    return {**entry, "warnings": [*warnings, *entry.get("warnings", ())]} if warnings else entry
