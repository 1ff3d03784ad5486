"""What the rollout modules share: finding workloads, and waiting for them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._cluster.client.api import Api
from .._cluster.client.errors import explained
from .._cluster.client.ref import Ref
from .._cluster.waiting.wait import Wait, WaitFailed
from .._runtime.data import Object
from .._runtime.errors import CoreException
from .._runtime.module import Module, Options
from ..args_common import WAIT_ARG_SPEC
from .revisions import WORKLOADS

ROLLOUT_WAIT_OPTIONS: Options = {name: WAIT_ARG_SPEC[name] for name in ("wait", "wait_timeout", "wait_sleep")}
ROLLOUT_OPTIONS: Options = {
    "kind": {"type": "str", "default": "Deployment"},
    "api_version": {"type": "str", "default": "apps/v1", "aliases": ["api", "version"]},
    "namespace": {"type": "str"},
    **ROLLOUT_WAIT_OPTIONS,
}


def read_workloads(api: Api, params: Mapping[str, Any]) -> list[tuple[Ref, Object]]:
    """Return the named workload, or else those that the selectors match."""
    resource = api.discovery.find(params["kind"], params["api_version"])
    if resource.kind not in WORKLOADS:
        raise CoreException(f"A {resource.kind} has no rollouts; kind must be one of {', '.join(WORKLOADS)}")
    labels, fields = params.get("label_selectors"), params.get("field_selectors")
    ref = api.select(resource, api.namespace(params["namespace"]), params["name"], labels=labels, fields=fields)
    with explained("Failed to retrieve requested object", ref):
        found = api.items(ref) if labels or fields else [api.read(ref)]
    return [(ref.of(live), live) for live in found]


def await_rollout(module: Module, api: Api, ref: Ref, written: Object | None = None) -> tuple[Object, int]:
    """Return the complete workload and the seconds that it took."""
    wait = Wait.of(module.params, module.progress)
    try:
        observed = wait.until_ready(api, ref, f"Timed out waiting for the rollout of {ref}", written=written)
    except WaitFailed as error:
        error.fields.update(result=error.observed.live, duration=error.observed.seconds)
        raise
    return observed.objects[0], observed.seconds
