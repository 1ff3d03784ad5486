"""What a task learns about its documents ahead of their turn. It holds until the task changes something."""

from __future__ import annotations

import collections
import contextlib
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..._cluster.client.api import Api
from ..._cluster.client.change import Change
from ..._cluster.client.errors import RequestError
from ..._cluster.client.ref import Ref
from ..._objects.groups import is_custom
from ..._runtime.data import Object
from ..._runtime.store import RunStore
from ..results import Document

_FEWEST_LISTED_IN_NAMESPACE = 4
# Most objects of a kind without namespaces, such as ClusterRole, belong to others.
_FEWEST_LISTED_IN_CLUSTER = 32


@dataclass
class Rehearsal:
    live: Object | None = None
    # The outcome of the write, if a dry run has shown that it changes nothing.
    unchanged: Change | None = None
    warnings: list[str] = field(default_factory=list)
    # For a document that was not rehearsed: whether the one before it was untouched.
    expects_no_change: bool = False


class Listings:
    """Reads many objects of one kind and namespace with one list. Each list is sent only once."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._unlisted = collections.Counter(map(_collection_of, documents))
        self._found: dict[Ref, Object] = {}
        self._lock = threading.Lock()

    def get(self, api: Api, ref: Ref, document: Document) -> Object | None:
        """What the list lacks is read by name. So is everything, for a user who may not list."""
        with self._lock, contextlib.suppress(RequestError):
            count = self._unlisted.pop(_collection_of(document), 0)
            fewest = _FEWEST_LISTED_IN_NAMESPACE if ref.resource.namespaced else _FEWEST_LISTED_IN_CLUSTER
            # A list would fetch other people's Secrets, and an aggregated API may leave fields out of one.
            if count >= fewest and ref.resource.kind != "Secret" and not is_custom(ref.resource.api_version):
                members = api.first_items(replace(ref, name=None), limit=2 * count)
                self._found.update((ref.of(member), member) for member in members)
        return replace(api, listed=self._found).get(ref)

    def forget(self) -> None:
        self._found.clear()


class LastTask:
    """Whether the run's last task on this cluster left its last object untouched."""

    def __init__(self, api: Api) -> None:
        connection = api.transport.connection
        self._store, self._key = connection.store or RunStore(), ["untouched", connection.host]
        self.was_untouched = bool(self._store.get(self._key))

    def record(self, is_untouched: bool) -> None:
        if is_untouched != self.was_untouched:
            self._store.put(self._key, is_untouched)


def differs(wanted: object, live: object) -> bool:
    """Tell whether a field that both have differs. Then a dry run would most likely be in vain."""
    if isinstance(wanted, dict) and isinstance(live, dict):
        return any(wanted[key] != live[key] and differs(wanted[key], live[key]) for key in wanted.keys() & live.keys())
    if isinstance(wanted, list) and isinstance(live, list):
        return any(map(differs, wanted, live))
    return wanted is not None and wanted != live


def _collection_of(document: Document) -> str:
    return f"{document.definition.get('apiVersion')} {document.definition.get('kind')} {document.namespace}"
