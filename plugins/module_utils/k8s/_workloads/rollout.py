"""What k8s_rollout and k8s_rollout_info share: finding the workload, and waiting for it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._data import Object
from ..._errors import CoreException
from ..._module import Module, Options, Result
from ...args_common import WAIT_ARG_SPEC
from .._client.api import Api
from .._client.errors import explained
from .._client.ref import Ref
from .._waiting.wait import Wait, timeout_message
from .revisions import WORKLOADS

ROLLOUT_OPTIONS: Options = {
    "kind": {"type": "str", "default": "Deployment"},
    "api_version": {"type": "str", "default": "apps/v1", "aliases": ["api", "version"]},
    "name": {"type": "str", "required": True},
    "namespace": {"type": "str"},
    **{name: WAIT_ARG_SPEC[name] for name in ("wait", "wait_timeout", "wait_sleep")},
}


def read_workload(api: Api, params: Mapping[str, Any]) -> tuple[Ref, Object]:
    resource = api.discovery.find(params["kind"], params["api_version"])
    if resource.kind not in WORKLOADS:
        raise CoreException(f"A {resource.kind} has no rollouts; kind must be one of {', '.join(WORKLOADS)}")
    ref = api.ref(resource, api.namespace(params["namespace"]), params["name"])
    with explained("Failed to retrieve requested object", ref):
        return ref, api.read(ref)


def await_rollout(
    module: Module, api: Api, ref: Ref, so_far: Result, written: Object | None = None
) -> tuple[Object, int]:
    """Return the complete workload and the seconds that it took. A failure reports `so_far`."""
    observed = Wait.of({**module.params, "wait_strict": True}, module.progress).until_ready(api, ref, written=written)
    if not observed.verdict.ready:
        seen = {"result": next(iter(observed.objects), {}), "duration": observed.seconds}
        message = timeout_message(api, ref, observed, f"Timed out waiting for the rollout of {ref}")
        raise CoreException(message, **{**so_far, **seen})
    return observed.objects[0], observed.seconds
