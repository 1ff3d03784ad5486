"""The `preflight` option: a dry run of every document before any is written."""

from __future__ import annotations

import re

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.errors import ApiError
from .._objects.documents import origin_of
from .._objects.groups import group_of
from .._objects.ordering import stages
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .concurrency import for_each
from .options import TaskOptions
from .reconcile import Reconciler
from .validation import schema_warnings


def preflight(api: Api, options: TaskOptions, definitions: list[Object]) -> None:
    """Raise one error that lists all refusals. The real run raises the warnings."""
    api = api.silent_dry_run()
    reconciler = Reconciler(api, options)
    created: set[tuple[str, str | None, str | None]] = set()
    refusals: dict[int, CoreException] = {}

    def check(index: int) -> None:
        definition = definitions[index]
        metadata = definition["metadata"]
        group_kind = f"{definition.get('kind')}.{group_of(str(definition.get('apiVersion')))}"
        # The server can check neither against a schema nor against an object that the task has yet to write.
        follows_creation = (definition.get("kind"), metadata.get("namespace"), metadata.get("name")) in created
        if follows_creation or group_kind in reconciler.additions.redefined_kinds:
            return
        try:
            if options.validate is not None:
                schema_warnings(api, options.validate, definition)
            for step in reconciler.write(definition, api.warn):
                if isinstance(step, Change) and not step.before and step.ref.name:
                    created.add((step.ref.resource.kind, dig(step.after, "metadata", "namespace"), step.ref.name))
        except CoreException as error:
            refusals[index] = error

    for indexes in stages(definitions, deleting=options.state == "absent"):
        for_each(indexes, check, options.concurrency)
    listed = [
        {**_reason(error), "document": origin_of(definitions[index]), "msg": str(error)}
        for index, error in sorted(refusals.items())
        if not _misses_what_the_task_creates(error, created)
    ]
    if listed:
        lines = [f"- {refusal['document']}: {refusal['msg']}" for refusal in listed]
        heading = f"preflight refused {len(listed)} of {len(definitions)} documents, and nothing was written:"
        raise CoreException("\n".join([heading, *lines]), refusals=listed)


def _reason(error: CoreException) -> Object:
    return {"reason": error.fields["reason"]} if "reason" in error.fields else {}


def _misses_what_the_task_creates(error: CoreException, created: set[tuple[str, str | None, str | None]]) -> bool:
    """Admission refuses a pod whose ServiceAccount or PriorityClass does not exist, and a binding without its role."""
    if not (isinstance(error, ApiError) and error.status in (403, 404) and " found" in error.message):
        return False
    return any(
        re.search(rf'{kind.removeprefix("Cluster")}\S* (with name )?"?{re.escape(str(name))}[" ]', error.message, re.I)
        for kind, namespace, name in created
    )
