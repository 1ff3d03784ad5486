"""Public: waiting for a predicate of the caller's own."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from .._cluster.client.errors import as_public_error
from .._cluster.dynamic import our_resource
from .._cluster.waiting.readiness import Verdict, ready_if
from .._cluster.waiting.wait import Wait
from .._runtime.data import Object
from .client import K8SClient


class Waiter:
    def __init__(self, client: K8SClient, resource: Any, predicate: Callable[[Any], object]) -> None:
        self.client = client
        self.resource = resource
        self.predicate = predicate

    def wait(
        self,
        timeout: float,
        sleep: float,
        name: str | None = None,
        namespace: str | None = None,
        label_selectors: Iterable[str] | None = None,
        field_selectors: Iterable[str] | None = None,
    ) -> tuple[bool, Object, int]:
        """Return whether the predicate came to hold, what was last seen, and the seconds that it took."""
        from kubernetes.dynamic import ResourceInstance

        api = self.client.api
        ref = api.select(our_resource(self.resource), namespace, name, labels=label_selectors, fields=field_selectors)

        def whole(objects: list[Object]) -> Object:
            if name:
                return next(iter(objects), {})
            return {"apiVersion": ref.resource.api_version, "kind": f"{ref.resource.kind}List", "items": objects}

        def judge(objects: list[Object]) -> Verdict:
            seen = whole(objects)
            return ready_if(self.predicate(ResourceInstance(self.client.client, seen) if seen else None), "")

        with as_public_error():
            observed = Wait(timeout, sleep).observe(api, ref, judge)
        return observed.verdict.ready, whole(observed.objects), observed.seconds
