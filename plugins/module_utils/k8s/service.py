"""Public: finding and comparing objects."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .._cluster.client.discovery import KindNotFound
from .._cluster.client.errors import as_public_error
from .._cluster.target import Target
from .._cluster.waiting.find import Query, check_target, find
from .._cluster.waiting.goal import Goal
from .._cluster.waiting.wait import Wait
from .._objects.diff import diff_objects, recursive_diff
from .._objects.hidden_fields import hide_fields
from .._runtime.errors import CoreException
from .._runtime.module import Result
from .client import K8SClient

__all__ = ["K8sService", "diff_objects", "hide_fields", "recursive_diff"]


class K8sService:
    def __init__(self, client: K8SClient, module: Any) -> None:
        self.client = client
        self.module = module

    def find_resource(self, kind: str, api_version: str, fail: bool = False) -> Any:
        """Return the kubernetes package's Resource, or None for an unknown kind unless `fail` is set."""
        from kubernetes.dynamic.exceptions import ResourceNotFoundError, ResourceNotUniqueError

        try:
            return self.client.resource(kind, api_version)
        except (ResourceNotFoundError, ResourceNotUniqueError) as error:
            if fail:
                raise CoreException(KindNotFound(kind, api_version)) from error
            return None

    def find(
        self,
        kind: str,
        api_version: str,
        name: str | None = None,
        namespace: str | None = None,
        label_selectors: Iterable[str] | None = None,
        field_selectors: Iterable[str] | None = None,
        wait: bool | None = False,
        wait_sleep: int = 5,
        wait_timeout: int = 120,
        state: str = "present",
        condition: Mapping[str, Any] | None = None,
        hidden_fields: Iterable[str] | None = None,
    ) -> Result:
        labels, fields = tuple(label_selectors or ()), tuple(field_selectors or ())
        target = Target(kind, api_version, name or None, namespace or None, labels, fields)
        check_target(target)
        goal = Goal(condition if condition and condition.get("type") else None)
        until = Wait(wait_timeout, wait_sleep, goal, enabled=bool(wait))
        query = Query(target, until, until_gone=state == "absent", hidden_fields=tuple(hidden_fields or ()))
        with as_public_error():
            return find(self.client.api, query)
