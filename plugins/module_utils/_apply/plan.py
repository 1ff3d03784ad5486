"""Decides in which order a task's documents are written and awaited. It sends no request."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from .._objects.groups import group_of, is_custom
from .._objects.ordering import built_in_kind, removal_stages, waves
from .._runtime.data import Object, dig, dig_list
from .options import TaskOptions

_SERVING_KINDS = ("Service", "Deployment", "DaemonSet", "StatefulSet")


@dataclass(frozen=True)
class Batch:
    """The indexes of the documents to write, and of those to wait for afterwards."""

    written: Sequence[int]
    awaited: Sequence[int] = ()
    # Whether a further wave follows, which must not start if a document has failed.
    gates_next_wave: bool = False


def plan(
    definitions: Sequence[Object],
    options: TaskOptions,
    default_namespace: str | None = None,
    needs: Mapping[int, Sequence[int]] | None = None,
) -> list[Batch]:
    """`needs` has, for the index of a document, those of the documents that must be written before it."""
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
    if needs:
        batches = _with_needs_first(batches, needs)
    if deleting:
        return batches
    # A claim may need any later document to be bound: its volume, or its first pod.
    last = {index for index in indexes if built_in_kind(definitions[index]) == "PersistentVolumeClaim"}
    if not options.in_stages:
        last.update(_served_by_later_documents(definitions))
    return _awaited_last(last, batches)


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


def _with_needs_first(batches: list[Batch], needs: Mapping[int, Sequence[int]]) -> list[Batch]:
    """Move a document up to just before the first one that needs it."""
    result = []
    written: set[int] = set()
    for batch in batches:
        indexes: list[int] = []
        for index in batch.written:
            if missing := [needed for needed in needs.get(index, ()) if needed not in written]:
                result += [Batch(indexes), *(Batch([needed]) for needed in missing)]
                written.update(missing)
                indexes = []
            if index not in written:
                indexes.append(index)
                written.add(index)
        result.append(replace(batch, written=indexes))
    return result


def _served_by_later_documents(definitions: Sequence[Object]) -> Iterator[int]:
    """Yield each APIService that comes before its server, and each custom object that comes before its operator.

    An operator shows in the role that lets it write the status of its kinds.
    """
    server_follows = False
    operated_groups: set[str] = set()
    for index, definition in reversed(list(enumerate(definitions))):
        api_version, kind = str(definition.get("apiVersion")), built_in_kind(definition)
        if is_custom(api_version):
            if group_of(api_version) in operated_groups:
                yield index
        elif kind == "APIService" and server_follows:
            yield index
        elif kind in ("Role", "ClusterRole"):
            operated_groups.update(_groups_with_status_access(definition))
        elif definition.get("kind") in _SERVING_KINDS:
            server_follows = True


def _groups_with_status_access(role: Object) -> Iterator[str]:
    for rule in dig_list(role, "rules"):
        writes = any(verb in ("*", "update", "patch") for verb in dig_list(rule, "verbs"))
        if writes and any(str(resource).endswith("/status") for resource in dig_list(rule, "resources")):
            yield from map(str, dig_list(rule, "apiGroups"))


def _awaited_last(indexes: set[int], batches: list[Batch]) -> list[Batch]:
    last = sorted(index for batch in batches for index in batch.awaited if index in indexes)
    if not last:
        return batches
    others = [replace(batch, awaited=[index for index in batch.awaited if index not in indexes]) for batch in batches]
    return [*others, Batch([], last)]
