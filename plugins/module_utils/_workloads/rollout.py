"""What the rollout modules share: finding workloads, and waiting for them."""

from __future__ import annotations

from collections.abc import Sequence

from .._cluster.client.api import Api
from .._cluster.client.ref import Ref
from .._cluster.target import Target
from .._cluster.waiting.readiness import Verdict, readiness
from .._cluster.waiting.wait import WAIT_LOG_OPTION, Wait, WaitFailed
from .._objects.arg_specs import WAIT_ARG_SPEC
from .._runtime.data import Object
from .._runtime.errors import CoreException
from .._runtime.module import Options

WORKLOADS = ("Deployment", "DaemonSet", "StatefulSet")
CHANGE_CAUSE = "kubernetes.io/change-cause"
ROLLOUT_WAIT_OPTIONS: Options = {
    **{name: WAIT_ARG_SPEC[name] for name in ("wait", "wait_timeout", "wait_sleep")},
    **WAIT_LOG_OPTION,
}
ROLLOUT_OPTIONS: Options = {
    "kind": {"type": "str", "default": "Deployment"},
    "api_version": {"type": "str", "default": "apps/v1", "aliases": ["api", "version"]},
    "namespace": {"type": "str"},
    **ROLLOUT_WAIT_OPTIONS,
}


def pick_workloads(api: Api, target: Target) -> list[tuple[Ref, Object]]:
    resource = api.discovery.find(target.kind, target.api_version)
    if resource.kind not in WORKLOADS:
        raise CoreException(f"A {resource.kind} has no rollouts; kind must be one of {', '.join(WORKLOADS)}")
    return target.pick(api, resource)


def rollout_verdict(ref: Ref, live: Object) -> Verdict:
    """A pause does not complete a rollout."""
    return readiness({**live, "spec": {**live["spec"], "paused": False}}, ref.resource)


def await_rollout(
    api: Api, wait: Wait, ref: Ref, written: Object | None = None, later: Sequence[Ref] = ()
) -> tuple[Object, int]:
    """Return the complete workload and the seconds that it took. A failure also names those of `later` that lag."""
    timed_out = f"Timed out waiting for the rollout of {ref}"
    try:
        observed = wait.until_ready(api, ref, timed_out, written=written, rule=lambda live: rollout_verdict(ref, live))
    except WaitFailed as error:
        error.add_lines(wait.others_unready(api, later))
        error.fields.update(result=error.observed.live, duration=error.observed.seconds)
        raise
    return observed.live, observed.seconds
