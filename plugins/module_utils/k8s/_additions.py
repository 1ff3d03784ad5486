"""The namespaces and kinds that a task has added, on which its later documents may depend."""

from __future__ import annotations

import contextlib
import time

from .._data import Object
from ._api import Api
from ._failures import RequestError
from ._ordering import CRD, built_in_kind

_NEW_KIND_SECONDS = 10


class Additions:
    """In check mode, they are what the task would have added."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self.namespaces: set[str] = set()
        self.kinds: set[str] = set()
        self._unconfirmed: list[Object] = []

    def note(self, written: Object) -> None:
        if built_in_kind(written) == "Namespace":
            self.namespaces.add(written["metadata"]["name"])
        elif built_in_kind(written) == CRD:
            spec = written["spec"]
            self.kinds.add(f"{spec['names']['kind']}.{spec['group']}")
            if not self._api.dry_run:
                self._unconfirmed.append(spec)

    def await_kinds(self) -> None:
        """Wait until the CRDs just written are served. The next document or task comes sooner than that."""
        specs, self._unconfirmed = self._unconfirmed, []
        deadline = time.monotonic() + _NEW_KIND_SECONDS
        for spec in specs:
            for version in (f"{spec['group']}/{entry['name']}" for entry in spec["versions"] if entry.get("served")):
                while time.monotonic() < deadline and not self._serves(version, spec["names"]["plural"]):
                    time.sleep(0.02)

    def _serves(self, api_version: str, plural: str) -> bool:
        with contextlib.suppress(RequestError):
            return any(resource.plural == plural for resource in self._api.discovery.resources(api_version))
        return False
