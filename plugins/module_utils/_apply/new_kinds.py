"""The namespaces and kinds that a task has added, on which its later documents may depend."""

from __future__ import annotations

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.discovery import KindNotFound
from .._cluster.client.ref import Ref
from .._cluster.waiting.readiness import condition
from .._cluster.waiting.wait import Wait
from .._objects.ordering import CRD, built_in_kind
from .._runtime.data import Object
from .._runtime.errors import CoreException

# A wait_timeout of 0 asks for a single look at an object, and not that the next document should fail.
_SHORTEST_WAIT_SECONDS = 10


class NewKinds:
    """In check mode, they are what the task would have added."""

    def __init__(self, api: Api, timeout: float) -> None:
        self.namespaces: set[str] = set()
        # The API versions of each kind, such as Widget.example.com.
        self.versions: dict[str, list[str]] = {}
        self.redefined_kinds: set[str] = set()
        # For each kind that the server has not begun to serve, the sentence that says so.
        self.late_kinds: dict[str, str] = {}
        self._api = api
        self._timeout = max(timeout, _SHORTEST_WAIT_SECONDS)
        self._unconfirmed: list[tuple[Ref, Object]] = []

    def note(self, change: Change) -> None:
        written = change.after
        if built_in_kind(written) == "Namespace" and not change.before:
            self.namespaces.add(written["metadata"]["name"])
        elif built_in_kind(written) == CRD and written["spec"] != change.before.get("spec"):
            spec = written["spec"]
            self.versions[_group_kind(spec)] = _served_versions(spec)
            if change.before:
                self.redefined_kinds.add(_group_kind(spec))
            if not self._api.dry_run:
                self._unconfirmed.append((change.ref, spec))

    def await_kinds(self) -> None:
        """Wait until the CRDs just written are served. The next document or task comes sooner than that."""
        unconfirmed, self._unconfirmed = self._unconfirmed, []
        for ref, spec in unconfirmed:
            if why := self._await_kind(ref, spec):
                self.late_kinds[_group_kind(spec)] = f"The server does not serve {ref}: {why}"
                self._api.warn(self.late_kinds[_group_kind(spec)])

    def _await_kind(self, ref: Ref, spec: Object) -> str | None:
        """Return why the kind is not served in the end, if it is not."""

        def confirm() -> None:
            for version in _served_versions(spec):
                if not self._serves(version, spec["names"]["plural"]):
                    names = condition(self._api.get(ref) or {}, "NamesAccepted")
                    if names.get("status") == "False":
                        raise CoreException(names.get("message"))
                    raise KindNotFound(spec["names"]["kind"], version)

        try:
            Wait(self._timeout).until_served(confirm)
        except KindNotFound:
            return f"it was not established within {int(self._timeout)} seconds; wait_timeout sets that limit"
        except CoreException as error:
            return str(error)
        return None

    def _serves(self, api_version: str, plural: str) -> bool:
        return any(resource.plural == plural for resource in self._api.discovery.resources(api_version))


def _group_kind(spec: Object) -> str:
    return f"{spec['names']['kind']}.{spec['group']}"


def _served_versions(spec: Object) -> list[str]:
    return [f"{spec['group']}/{entry['name']}" for entry in spec["versions"] if entry.get("served")]
