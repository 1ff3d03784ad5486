"""Speeds up an `apply` that has nothing to write, by reading the next objects in parallel. Writes keep their order."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from .._cluster.client.api import Api
from .._cluster.client.ref import Ref
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .concurrency import for_each
from .options import TaskOptions

# Reading ahead starts after this many unchanged objects in a row, so that an installation sends no request in vain.
_SMALLEST_BATCH = 8
_LARGEST_BATCH = 64
_CONNECTIONS = 4

Item = TypeVar("Item")


class ReadAhead:
    def __init__(self, api: Api, options: TaskOptions) -> None:
        self._api = api
        self._is_on = _suits(options)
        self._unchanged_in_a_row = 0
        self._objects: dict[Ref, tuple[Object, list[str]]] = {}

    def batches(self, items: Sequence[Item], definitions: Sequence[Object]) -> Iterator[Sequence[Item]]:
        """Yield the items in order, each batch once the objects of its definitions have been read."""
        if not self._is_on:
            yield items
            return
        start = 0
        while start < len(items):
            end = start + 1
            if self._unchanged_in_a_row >= _SMALLEST_BATCH:
                end = start + min(self._unchanged_in_a_row, _LARGEST_BATCH)
                self._read(definitions[start:end])
            yield items[start:end]
            self._objects.clear()
            start = end

    def get(self, api: Api, ref: Ref) -> Object | None:
        if ref not in self._objects:
            return api.get(ref)
        live, warnings = self._objects.pop(ref)
        for warning in warnings:
            api.warn(warning)
        return live

    def note_unchanged(self) -> None:
        self._unchanged_in_a_row += 1

    def discard(self) -> None:
        """Call it after a write, which may have changed other objects too."""
        self._unchanged_in_a_row = 0
        self._objects.clear()

    def _read(self, definitions: Sequence[Object]) -> None:
        def read(ref: Ref) -> None:
            warnings: list[str] = []
            if live := replace(self._api, warn=warnings.append).get(ref):
                self._objects[ref] = live, warnings

        # A document that cannot be read fails in its own turn, after those before it have been written.
        with contextlib.suppress(CoreException):
            for_each(self._refs(definitions), read, _CONNECTIONS)

    def _refs(self, definitions: Iterable[Object]) -> Iterator[Ref]:
        """Leave out kinds that the task has not met yet, since an earlier document may still define them."""
        for definition in definitions:
            resource = self._api.discovery.already_found(definition.get("kind"), definition.get("apiVersion"))
            if resource and (name := dig(definition, "metadata", "name")):
                yield self._api.ref(resource, dig(definition, "metadata", "namespace"), name)


def _suits(options: TaskOptions) -> bool:
    """Only a client-side apply gets by with the read alone. After a wait, what was read before it would be stale."""
    if options.state != "present" or not options.write.apply or options.write.server_side:
        return False
    reads_other_objects = options.append_hash or options.subresource or options.label_selectors
    return not reads_other_objects and options.wait is None and options.concurrency == 1
