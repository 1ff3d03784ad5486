"""Runs an ephemeral container in an existing pod, as `kubectl debug` does."""

from __future__ import annotations

import contextlib

from ..._cluster.client.api import Api
from ..._cluster.client.errors import RequestError, explained
from ..._cluster.client.ref import Ref
from ..._cluster.client.request import STRATEGIC_PATCH
from ..._cluster.waiting.readiness import READY, Verdict, failed, not_yet
from ..._cluster.waiting.wait import Wait
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.module import Result
from ..containers import NO_EXIT_CODE
from .follow import following
from .limits import GivenUp, Limits
from .outcome import NO_OUTPUT, Output, exit_message, termination

_POLL_SECONDS = 5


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
    run = _DebugRun(api, ref, pod["metadata"]["uid"], name)
    subject = f"The ephemeral container {name} in {ref}"
    try:
        with following(api, lambda: [(pod, run.status)] if run.status else []) if follow else contextlib.nullcontext():
            run.await_end(limits)
    except GivenUp as error:
        return {"changed": True, **Output.read(api, ref, name, run.status).result(f"{subject} {error}", NO_EXIT_CODE)}
    except RequestError as error:
        known = {"changed": True, "pod": ref.name, "container": name, **NO_OUTPUT}
        return {**known, "failed": True, "msg": f"{subject} could not be followed: {error}"}
    output = Output.read(api, ref, name, run.status)
    return {"changed": True, **output.result(exit_message(run.status) if output.fields["rc"] else None)}


class _DebugRun:
    def __init__(self, api: Api, ref: Ref, uid: str, name: str) -> None:
        self.status: Object | None = None
        self._api = api
        self._ref = ref
        self._uid = uid
        self._name = name

    def await_end(self, limits: Limits) -> None:
        while True:
            observed = Wait(limits.next_look(self._starting), _POLL_SECONDS).observe(self._api, self._ref, self._judge)
            if observed.verdict.ready:
                return
            if observed.verdict.failed:
                raise GivenUp("did not finish, because the pod has ended or was deleted")
            limits.check_time()
            limits.check_server(observed.trouble)
            if not observed.trouble:
                limits.check_start([self.status] if self.status else [], self._starting)

    @property
    def _starting(self) -> bool:
        return not dig(self.status, "state", "running")

    def _judge(self, objects: list[Object]) -> Verdict:
        if not objects or objects[0]["metadata"]["uid"] != self._uid:
            return failed("the pod was deleted")
        statuses = dig(objects[0], "status", "ephemeralContainerStatuses") or []
        self.status = next((status for status in statuses if status["name"] == self._name), None)
        if termination(self.status):
            return READY
        if dig(objects[0], "status", "phase") in ("Succeeded", "Failed"):
            return failed("the pod has ended")
        return not_yet("the container has not ended")
