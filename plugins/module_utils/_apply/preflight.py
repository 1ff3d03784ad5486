"""The `preflight` option: a dry run of every document before any is written."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .._cluster.client.api import Api
from .._cluster.client.errors import ApiError
from .._cluster.client.ref import Ref
from .._objects.documents import origin_of
from .._runtime.data import Object
from .._runtime.errors import CoreException
from .loop import Run
from .options import TaskOptions
from .plan import Batch


def preflight(api: Api, options: TaskOptions, definitions: list[Object], batches: Sequence[Batch]) -> None:
    """Raise one error that lists all refusals. The real run raises the warnings."""
    run = Run(api.silent_dry_run(), options, definitions, goes_on_after=lambda error: True)
    for batch in batches:
        run.write(batch)
    created = [change.ref for document in run.documents for change in document.changes if not change.before]
    refusals = [
        {**_reason(document.error), "document": origin_of(document.definition), "msg": str(document.error)}
        for document in run.documents
        if document.error and not _misses_what_the_task_creates(document.error, created)
    ]
    if refusals:
        lines = [f"- {refusal['document']}: {refusal['msg']}" for refusal in refusals]
        heading = f"preflight refused {len(refusals)} of {len(definitions)} documents, and nothing was written:"
        raise CoreException("\n".join([heading, *lines]), refusals=refusals)


def _reason(error: CoreException) -> Object:
    return {"reason": error.fields["reason"]} if "reason" in error.fields else {}


def _misses_what_the_task_creates(error: CoreException, created: list[Ref]) -> bool:
    """Admission refuses a pod whose ServiceAccount or PriorityClass does not exist, and a binding without its role."""
    if not (isinstance(error, ApiError) and error.status in (403, 404) and " found" in error.message):
        return False
    names = (
        rf'{ref.resource.kind.removeprefix("Cluster")}\S* (with name )?"?{re.escape(str(ref.name))}[" ]'
        for ref in created
    )
    return any(re.search(name, error.message, re.I) for name in names)
