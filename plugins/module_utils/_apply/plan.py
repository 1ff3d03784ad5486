"""Decides in which order a task's documents are written and awaited. It sends no request."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._objects.ordering import built_in_kind, removal_stages, waves
from .._runtime.data import Object, dig
from .options import TaskOptions


@dataclass(frozen=True)
class Batch:
    """The indexes of the documents to write, and of those to wait for afterwards."""

    written: Sequence[int]
    awaited: Sequence[int] = ()
    # Whether a further wave follows, which must not start if a document has failed.
    gates_next_wave: bool = False


def plan(definitions: Sequence[Object], options: TaskOptions, default_namespace: str | None = None) -> list[Batch]:
    deleting = options.state == "absent"
    indexes = range(len(definitions))
    if options.in_stages and deleting:
        # What is shutting down may still need its account, its configuration or its CRD.
        batches = [Batch(stage, stage) for stage in removal_stages(definitions)]
    elif options.in_stages:
        record_namespace = (options.prune.namespace or default_namespace) if options.prune else None
        batches = _in_waves(definitions, [default_namespace, record_namespace])
        batches = _with_namespace_first(definitions, batches, record_namespace)
    elif options.wait:
        batches = [Batch([index], [index]) for index in indexes]
    else:
        batches = [Batch(indexes)]
    return batches if deleting else _with_claims_last(definitions, batches)


def _in_waves(definitions: Sequence[Object], first_namespaces: list[str | None]) -> list[Batch]:
    """A wave is awaited only when all of it is written: a pod may need any other document."""

    def deletes_itself(index: int) -> bool:
        return dig(definitions[index], "spec", "ttlSecondsAfterFinished") is not None

    batches = []
    all_waves = waves(definitions, first_namespaces)
    for stages in all_waves:
        members = sorted(index for stage in stages for index in stage)
        # The server can replay the end of a Job that has deleted itself only for a few minutes.
        members.sort(key=deletes_itself, reverse=True)
        batches += [Batch(stage) for stage in stages[:-1]]
        batches.append(Batch(stages[-1], members, gates_next_wave=stages is not all_waves[-1]))
    return batches


def _with_namespace_first(definitions: Sequence[Object], batches: list[Batch], name: str | None) -> list[Batch]:
    """A set writes its record before its members, and for that it needs the record's namespace."""
    for index, definition in enumerate(definitions):
        if name and built_in_kind(definition) == "Namespace" and dig(definition, "metadata", "name") == name:
            others = [replace(batch, written=[other for other in batch.written if other != index]) for batch in batches]
            return [Batch([index]), *others]
    return batches


def _with_claims_last(definitions: Sequence[Object], batches: list[Batch]) -> list[Batch]:
    """A claim may need any later document to be bound: its volume, or its first pod."""
    awaited = [index for batch in batches for index in batch.awaited]
    claims = {index for index in awaited if built_in_kind(definitions[index]) == "PersistentVolumeClaim"}
    if not claims:
        return batches
    others = [replace(batch, awaited=[index for index in batch.awaited if index not in claims]) for batch in batches]
    return [*others, Batch([], sorted(claims))]
