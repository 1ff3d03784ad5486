"""The `preflight` option: a dry run of every document before any is written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from .._cluster.client.api import Api
from .._objects.documents import origin_of
from .._runtime.data import Object
from .._runtime.errors import CoreException
from .check import Check
from .loop import Run
from .options import TaskOptions
from .plan import Batch


def preflight(api: Api, options: TaskOptions, definitions: list[Object], batches: Sequence[Batch]) -> None:
    """Raise one error that lists all refusals. The real run raises the warnings."""
    run = Run(api.silent_dry_run(), options, definitions, goes_on_after=lambda error: True)
    check = cast(Check, run.reconciler.check)
    check.leaves_time = bool(api.transport.connection.retry_timeout)
    for batch in batches:
        run.write(batch)
        check.leaves_time |= bool(options.wait and batch.awaited)
    refusals = [
        {**_reason(document.error), "document": origin_of(document.definition), "msg": str(document.error)}
        for document in run.documents
        if document.error
    ]
    if refusals:
        lines = [f"- {refusal['document']}: {refusal['msg']}" for refusal in refusals]
        heading = f"preflight refused {len(refusals)} of {len(definitions)} documents, and nothing was written:"
        raise CoreException("\n".join([heading, *lines]), refusals=refusals)


def _reason(error: CoreException) -> Object:
    return {"reason": error.fields["reason"]} if "reason" in error.fields else {}
