"""The members that a run's documents name."""

from __future__ import annotations

import threading

from ..._cluster.client.api import Api
from ..._cluster.client.discovery import KindNotFound
from ..._cluster.client.errors import RequestError
from ..._cluster.client.ref import Ref
from ..._objects.hashes import with_hashed_name
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from .record import Member


class Listing:
    """A document whose kind the same task defines has no address until the server serves that kind."""

    def __init__(self, api: Api, definitions: list[Object], append_hash: bool) -> None:
        self.refs: dict[Member, Ref] = {}
        self._api = api
        self._append_hash = append_hash
        self._lock = threading.Lock()
        self._pending: dict[tuple[str, str], list[Object]] = {}
        for definition in definitions:
            if not dig(definition, "metadata", "name"):
                raise CoreException(f"prune needs a name in every document, and a {definition.get('kind')} has none")
            spelling = str(definition.get("kind") or ""), str(definition.get("apiVersion") or "")
            self._pending.setdefault(spelling, []).append(definition)
        for kind, api_version in self._pending:
            try:
                api.discovery.find_now(kind, api_version)
            except (KindNotFound, RequestError):
                continue  # The document fails in its own turn, unless an earlier one brings its kind.
        self._resolve()

    @property
    def unresolved(self) -> set[Member]:
        """Estimates of the members that have no address yet."""
        return {
            Member(f"{kind}.{api_version}", str(dig(one, "metadata", "namespace")), str(one["metadata"]["name"]))
            for (kind, api_version), definitions in self._pending.items()
            for one in definitions
        }

    def includes(self, ref: Ref) -> bool:
        if Member.at(ref) not in self.refs:
            self._resolve()
        return Member.at(ref) in self.refs

    def _resolve(self) -> None:
        with self._lock:
            for kind, api_version in list(self._pending):
                if resource := self._api.discovery.already_found(kind, api_version):
                    refs = {}
                    for definition in self._pending.pop((kind, api_version)):
                        body = {**definition, "kind": resource.kind, "apiVersion": resource.api_version}
                        metadata = (with_hashed_name(body) if self._append_hash else body)["metadata"]
                        ref = self._api.ref(resource, metadata.get("namespace"), metadata["name"])
                        refs[Member.at(ref)] = ref
                    # Replaced whole, because another thread may be reading it.
                    self.refs = {**self.refs, **refs}
