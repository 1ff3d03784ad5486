"""Runs an ephemeral container in an existing pod, as `kubectl debug` does."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

from ..._cluster.client.api import Api
from ..._cluster.client.errors import RequestError, explained
from ..._cluster.client.ref import Ref
from ..._cluster.client.request import STRATEGIC_PATCH
from ..._cluster.waiting.readiness import READY, Verdict, failed, not_yet
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.module import Result
from ..containers import NO_EXIT_CODE
from .follow import following
from .limits import GivenUp, Limits
from .outcome import NO_OUTPUT, Output, exit_message, termination


def add_container(api: Api, ref: Ref, pod: Object, container: Object) -> None:
    phase = dig(pod, "status", "phase")
    if phase in ("Succeeded", "Failed"):
        raise CoreException(f"{ref} has ended with the phase {phase}, so no container can start in it")
    names = [earlier["name"] for earlier in pod["spec"].get("ephemeralContainers") or []]
    # The patch would change nothing, and the outcome of the earlier container would pass for that of this run.
    if container["name"] in names:
        raise CoreException(f"name: {ref} already has an ephemeral container {container['name']}")
    order = [{"name": name} for name in (*names, container["name"])]
    spec = {"ephemeralContainers": [container], "$setElementOrder/ephemeralContainers": order}
    # With the UID, the server refuses the patch for a successor of the same name. Sent twice, it adds one container.
    patch = {"metadata": {"uid": pod["metadata"]["uid"]}, "spec": spec}
    with explained("Failed to add an ephemeral container", ref):
        api.patch(ref.sub("ephemeralcontainers"), patch, STRATEGIC_PATCH)


def finish(api: Api, ref: Ref, pod: Object, name: str, limits: Limits, follow: bool) -> Result:
    run = _DebugRun(pod["metadata"]["uid"], name)
    subject = f"The ephemeral container {name} in {ref}"
    try:
        with following(api, lambda: [(pod, run.status)] if run.status else []) if follow else contextlib.nullcontext():
            limits.await_end(lambda wait: wait.observe(api, ref, run.judge), lambda: run.check_start(limits))
    except GivenUp as error:
        return {"changed": True, **Output.read(api, ref, name, run.status).result(f"{subject} {error}", NO_EXIT_CODE)}
    except RequestError as error:
        known = {"changed": True, "pod": ref.name, "container": name, **NO_OUTPUT}
        return {**known, "failed": True, "msg": f"{subject} could not be followed: {error}"}
    output = Output.read(api, ref, name, run.status)
    return {"changed": True, **output.result(exit_message(run.status) if output.fields["rc"] else None)}


@dataclass
class _DebugRun:
    uid: str
    name: str
    # That of the container, as last seen.
    status: Object | None = None

    def check_start(self, limits: Limits) -> bool:
        starting = not dig(self.status, "state", "running")
        limits.check_start([self.status] if self.status else [], starting)
        return starting

    def judge(self, objects: list[Object]) -> Verdict:
        if not objects or objects[0]["metadata"]["uid"] != self.uid:
            return failed("did not finish, because the pod was deleted")
        statuses = dig(objects[0], "status", "ephemeralContainerStatuses") or []
        self.status = next((status for status in statuses if status["name"] == self.name), None)
        if termination(self.status):
            return READY
        if dig(objects[0], "status", "phase") in ("Succeeded", "Failed"):
            return failed("did not finish, because the pod has ended")
        return not_yet("the container has not ended")
