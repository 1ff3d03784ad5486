"""Waits until the server serves the kinds that a task has defined. The next document or task comes sooner than that."""

from __future__ import annotations

import functools
from dataclasses import replace

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.discovery import KindNotFound, Resource
from .._cluster.client.ref import Ref
from .._cluster.waiting import readiness
from .._cluster.waiting.wait import Wait
from .._objects.ordering import CRD, built_in_kind
from .._runtime.data import Object
from .._runtime.errors import CoreException

# A wait_timeout of 0 asks for a single look at an object, and not that the next document should fail.
_SHORTEST_WAIT_SECONDS = 10


class NewKinds:
    def __init__(self, api: Api, wait: Wait) -> None:
        # For each kind that the server has not begun to serve, the sentence that says so.
        self.late: dict[str, str] = {}
        self._api = api
        self._wait = replace(wait, timeout=max(wait.timeout, _SHORTEST_WAIT_SECONDS))
        self._unconfirmed: list[Change] = []

    def note(self, change: Change) -> None:
        if built_in_kind(change.after) == CRD and change.after["spec"] != change.before.get("spec"):
            self._unconfirmed.append(change)

    def await_served(self) -> None:
        unconfirmed, self._unconfirmed = self._unconfirmed, []
        for change in unconfirmed:
            for resource in resources_of(change.after["spec"]):
                if why := self._why_not_served(change.ref, resource):
                    self.late[resource.group_kind] = f"The server does not serve {change.ref}: {why}"
                    self._api.warn(self.late[resource.group_kind])
                    break

    def _why_not_served(self, definition: Ref, resource: Resource) -> str | None:
        try:
            self._wait.until_served(functools.partial(self._served, definition, resource))
        except KindNotFound:
            return f"it was not established within {int(self._wait.timeout)} seconds; wait_timeout sets that limit"
        except CoreException as error:
            return str(error)
        return None

    def _served(self, definition: Ref, resource: Resource) -> Resource:
        if any(served.plural == resource.plural for served in self._api.discovery.resources(resource.api_version)):
            return resource
        names = readiness.condition(self._api.get(definition) or {}, "NamesAccepted")
        if names.get("status") == "False":
            raise CoreException(names.get("message"))
        raise KindNotFound(resource.kind, resource.api_version)


def resources_of(spec: Object) -> list[Resource]:
    """Return what a CRD serves, one resource for each version."""
    names, namespaced = spec["names"], spec["scope"] == "Namespaced"
    versions = [f"{spec['group']}/{version['name']}" for version in spec["versions"] if version.get("served")]
    return [Resource(version, names["kind"], names["plural"], namespaced) for version in versions]
