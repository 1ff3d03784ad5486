"""The namespaces and kinds that a task has added, on which its later documents may depend."""

from __future__ import annotations

import contextlib
import time

from ..._data import Object
from .._client.api import Api
from .._client.change import Change
from .._client.errors import RequestError
from .._objects.ordering import CRD, built_in_kind

_NEW_KIND_SECONDS = 10


class Additions:
    """In check mode, they are what the task would have added."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self.namespaces: set[str] = set()
        # The API versions of each kind, such as Widget.example.com.
        self.versions: dict[str, list[str]] = {}
        self._unconfirmed: list[Object] = []

    def note(self, change: Change) -> None:
        written = change.after
        if built_in_kind(written) == "Namespace" and not change.before:
            self.namespaces.add(written["metadata"]["name"])
        elif built_in_kind(written) == CRD and written["spec"] != change.before.get("spec"):
            spec = written["spec"]
            self.versions[f"{spec['names']['kind']}.{spec['group']}"] = _served_versions(spec)
            if not self._api.dry_run:
                self._unconfirmed.append(spec)

    def await_kinds(self) -> None:
        """Wait until the CRDs just written are served. The next document or task comes sooner than that."""
        specs, self._unconfirmed = self._unconfirmed, []
        deadline = time.monotonic() + _NEW_KIND_SECONDS
        for spec in specs:
            for version in _served_versions(spec):
                while time.monotonic() < deadline and not self._serves(version, spec["names"]["plural"]):
                    time.sleep(0.02)

    def _serves(self, api_version: str, plural: str) -> bool:
        with contextlib.suppress(RequestError):
            return any(resource.plural == plural for resource in self._api.discovery.resources(api_version))
        return False


def _served_versions(spec: Object) -> list[str]:
    return [f"{spec['group']}/{entry['name']}" for entry in spec["versions"] if entry.get("served")]
