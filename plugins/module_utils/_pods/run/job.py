"""Runs a Job to its end, reads its outcome, and removes it."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass

from ..._cluster.client.api import Api
from ..._cluster.client.errors import ApiError, RequestError, explained
from ..._cluster.client.ref import PODS, Ref
from ..._cluster.waiting.diagnosis import diagnose
from ..._cluster.waiting.readiness import Verdict, condition, container_statuses, failed, holds, ready_if
from ..._cluster.waiting.wait import Observed, Wait
from ..._cluster.workload_pods import owned_pods
from ..._objects.selector import requirements_of
from ..._runtime.data import Object, dig
from ..._runtime.module import Result
from ..containers import NO_EXIT_CODE, choose_container, is_sidecar
from ..logs import NoLog
from .documents import RUN_ANNOTATION
from .follow import following
from .limits import GivenUp, Limits
from .outcome import NO_OUTPUT, Output, exit_message, termination


def create_job(api: Api, ref: Ref, job: Object) -> Object:
    with explained("Failed to create object", ref):
        try:
            return api.create(ref, job)
        except ApiError as error:
            if not error.is_conflict:
                raise
            # The answer to our own first attempt may have been lost.
            existing = api.get(ref) if error.resent else None
            if existing and _run_id(existing) == _run_id(job):
                return existing
            error.reword(f"{error}. Delete that Job, or leave out the name to get a new one for each run")
            raise


def _run_id(job: Object) -> object:
    return dig(job, "metadata", "annotations", RUN_ANNOTATION)


@dataclass
class JobRun:
    api: Api
    ref: Ref
    # The Job as it was last seen.
    job: Object
    container: str | None

    def finish(self, limits: Limits, keep: bool, follow: bool) -> Result:
        known = {"changed": True, "job": self.ref.name, **NO_OUTPUT}
        try:
            with following(self.api, self._logging_containers) if follow else contextlib.nullcontext():
                given_up = self._await_or_give_up(limits)
            output = self._output()
        except RequestError as error:
            # Not knowing how it fares is no reason to stop a migration half way.
            message = f"Failed to follow {self.ref}, which was left to run: {error}"
            return {**known, "failed": True, "msg": message}
        result = output.result(given_up, NO_EXIT_CODE) if given_up else self._result(output)
        # Its pod has the only copy of the log. A Job that has not ended must be stopped all the same.
        if output.log_error and not isinstance(output.log_error, NoLog) and not given_up:
            result["msg"] = f"{result['msg'].rstrip('. ')}. {self._where_the_log_is(output)}"
        elif not keep:
            self._delete()
        return {**known, **result}

    def _await_or_give_up(self, limits: Limits) -> str | None:
        """Return why the Job has not ended, or None once it has."""
        try:
            limits.await_end(self._observe, lambda: self._check_pods(limits))
        except GivenUp as error:
            findings = diagnose(self.api, self.ref, self.job).sentences
            news = [finding for finding in findings if finding.rpartition(": ")[2] not in str(error)]
            return ". ".join(sentence.rstrip(". ") for sentence in (f"{self.ref} {error}", *news))
        return None

    def _result(self, output: Output) -> Result:
        if holds(self.job, "Complete"):
            return output.result(None, 0)
        failure = condition(self.job, "Failed")
        if termination(output.status).get("exitCode") and failure.get("reason") != "DeadlineExceeded":
            return output.result(exit_message(output.status))
        return output.result(f"{self.ref} has failed: {failure.get('reason')}: {failure.get('message')}", NO_EXIT_CODE)

    def _where_the_log_is(self, output: Output) -> str:
        ttl = self.job["spec"].get("ttlSecondsAfterFinished")
        kept = "kept" if ttl is None else f"kept for {ttl} seconds"
        command = f"kubectl logs -n {self.ref.namespace} {output.fields['pod']} -c {output.fields['container']}"
        return f"{self.ref} has ended, and is {kept}. To read its log: {command}"

    def _observe(self, wait: Wait) -> Observed:
        # A proxy's cache may lack the Job until it has been seen with a status.
        return wait.observe(self.api, self.ref, self._judge, None if self.job.get("status") else self.job)

    def _judge(self, objects: list[Object]) -> Verdict:
        if not objects or objects[0]["metadata"]["uid"] != self.job["metadata"]["uid"]:
            return failed("was deleted before it had ended")
        self.job = objects[0]
        return ready_if(_has_ended(self.job), "it has not ended")

    def _check_pods(self, limits: Limits) -> bool:
        """Return whether a pod has yet to start."""
        pods = self._pods()
        pending = [pod for pod in pods if dig(pod, "status", "phase") == "Pending"]
        starting = bool(pending) or not pods
        runs = any(dig(status, "state", "running") for pod in pods for status in container_statuses(pod))
        waiting = starting and not runs
        findings = diagnose(self.api, self.ref, self.job).sentences if waiting else []
        refusals = [finding for finding in findings if _is_refusal(finding, has_pod=bool(pods))]
        limits.check_start([status for pod in pending for status in container_statuses(pod)], waiting, refusals)
        return starting

    def _pods(self) -> list[Object]:
        selectors = requirements_of(self.job["spec"]["selector"])
        matching = self.api.items(self.api.select(PODS, self.ref.namespace, labels=selectors))
        return owned_pods(self.api, self.ref, self.job, matching)

    def _logging_containers(self) -> list[tuple[Object, Object]]:
        """Return the init containers and the chosen container of each attempt. A sidecar's log would never end."""
        found = []
        for pod in sorted(self._pods(), key=lambda pod: pod["metadata"]["creationTimestamp"]):
            inits = [init["name"] for init in pod["spec"].get("initContainers") or [] if not is_sidecar(init)]
            names = {*inits, choose_container(pod, self.container)}
            found += [(pod, status) for status in container_statuses(pod) if status["name"] in names]
        return found

    def _output(self) -> Output:
        """Return that of the container that has decided the outcome."""
        pods = self._pods()
        if not pods:
            return Output({}, None, NoLog("its pod is gone") if holds(self.job, "Complete") else None)
        phase = "Succeeded" if holds(self.job, "Complete") else "Failed"
        deciding = [pod for pod in pods if dig(pod, "status", "phase") == phase] if _has_ended(self.job) else []
        pod = max(deciding or pods, key=lambda pod: pod["metadata"]["creationTimestamp"])
        statuses = {status["name"]: status for status in container_statuses(pod)}
        name = choose_container(pod, self.container)
        if not termination(statuses.get(name)).get("exitCode"):
            name = next(iter(_failed_containers(pod)), name)
        return Output.read(self.api, Ref(PODS, self.ref.namespace).of(pod), name, statuses.get(name))

    def _delete(self) -> None:
        uid = self.job["metadata"]["uid"]
        try:
            self.api.delete(self.ref, uid, {"propagationPolicy": "Background", "preconditions": {"uid": uid}})
        except RequestError as error:
            self.api.warn(f"Failed to delete {self.ref}, which its TTL removes once it has ended: {error}")


def _has_ended(job: Object) -> bool:
    return holds(job, "Complete") or holds(job, "Failed")


def _failed_containers(pod: Object) -> list[str]:
    """A sidecar is killed when the others have ended, so its exit code says nothing."""
    sidecars = [init["name"] for init in pod["spec"].get("initContainers") or [] if is_sidecar(init)]
    failed = [status["name"] for status in container_statuses(pod) if termination(status).get("exitCode")]
    return [name for name in failed if name not in sidecars]


def _is_refusal(finding: str, has_pod: bool) -> bool:
    """A quota, an admission policy or a missing service account refuses the pod, or a volume's source is missing."""
    if has_pod:
        return finding.startswith("Event FailedMount:") and finding.endswith("not found")
    return finding.startswith("Event FailedCreate:")
