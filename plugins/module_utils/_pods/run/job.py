"""Runs a Job to its end, reads its outcome, and removes it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..._cluster.client.api import Api
from ..._cluster.client.discovery import Resource
from ..._cluster.client.errors import ApiError, RequestError, explained
from ..._cluster.client.ref import PODS, Ref
from ..._cluster.waiting.diagnosis import diagnose
from ..._cluster.waiting.readiness import Verdict, condition, container_statuses, failed, ready_if
from ..._cluster.waiting.wait import Wait
from ..._objects.selector import requirements_of
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.module import Result
from ..containers import default_container
from .documents import RUN_ANNOTATION
from .limits import GivenUp, Limits
from .outcome import NO_EXIT_CODE, NO_OUTPUT, container_result, exit_message, termination

JOBS = Resource("batch/v1", "Job", "jobs", True)
CRON_JOBS = Resource("batch/v1", "CronJob", "cronjobs", True)

_POLL_SECONDS = 5


def check_container(job: Object, name: str | None) -> None:
    pod = job["spec"]["template"]["spec"]
    known = [dig(container, "name") for container in (*pod["containers"], *(pod.get("initContainers") or []))]
    if name and name not in known:
        raise CoreException(f"container is {name}, but the Job has only {', '.join(map(str, known))}")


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
    progress: Callable[[str], None]

    def finish(self, limits: Limits, keep: bool) -> Result:
        known = {"changed": True, "job": self.ref.name, **NO_OUTPUT}
        try:
            result = self._await_result(limits)
        except RequestError as error:
            # Not knowing how it fares is no reason to stop a migration half way.
            message = f"Failed to follow {self.ref}, which was left to run: {error}"
            return {**known, "failed": True, "msg": message}
        if not keep:
            self._delete()
        return {**known, **result}

    def _await_result(self, limits: Limits) -> Result:
        try:
            self._await_end(limits)
        except GivenUp as error:
            findings = diagnose(self.api, self.ref, self.job)
            news = [finding for finding in findings if finding.rpartition(": ")[2] not in str(error)]
            message = ". ".join(sentence.rstrip(". ") for sentence in (f"{self.ref} {error}", *news))
            return {**self._output()[0], "rc": NO_EXIT_CODE, "failed": True, "msg": message}
        output, status = self._output()
        if _has(self.job, "Complete"):
            return {**output, "rc": 0}
        if termination(status).get("exitCode") and condition(self.job, "Failed").get("reason") != "DeadlineExceeded":
            return {**output, "failed": True, "msg": exit_message(status)}
        failure = condition(self.job, "Failed")
        message = f"{self.ref} has failed: {failure.get('reason')}: {failure.get('message')}"
        return {**output, "rc": NO_EXIT_CODE, "failed": True, "msg": message}

    def _await_end(self, limits: Limits) -> None:
        starting = True
        self.progress(f"{self.ref}: waiting for it to end")
        while True:
            wait = Wait(limits.next_look(starting), _POLL_SECONDS)
            observed = wait.observe(self.api, self.ref, self._judge, self._unseen)
            if observed.verdict.failed:
                raise GivenUp("was deleted before it had ended")
            if observed.verdict.ready:
                return
            limits.check_time()
            trouble = observed.trouble
            if not trouble:
                try:
                    starting = self._check_pods(limits)
                except RequestError as error:
                    if not error.transient:
                        raise
                    trouble = error
            limits.check_server(trouble)

    def _judge(self, objects: list[Object]) -> Verdict:
        if not objects or objects[0]["metadata"]["uid"] != self.job["metadata"]["uid"]:
            return failed("it was deleted")
        self.job = objects[0]
        return ready_if(_has_ended(self.job), "it has not ended")

    @property
    def _unseen(self) -> Object | None:
        """Return the Job for as long as a proxy's cache may lack it, which is until it has been seen with a status."""
        return None if self.job.get("status") else self.job

    def _check_pods(self, limits: Limits) -> bool:
        """Return whether a pod has yet to start."""
        pods = self._pods()
        pending = [pod for pod in pods if dig(pod, "status", "phase") == "Pending"]
        starting = bool(pending) or not pods
        runs = any(dig(status, "state", "running") for pod in pods for status in container_statuses(pod))
        waiting = starting and not runs
        findings = diagnose(self.api, self.ref, self.job) if waiting else []
        refusals = [finding for finding in findings if _is_refusal(finding, has_pod=bool(pods))]
        limits.check_start([status for pod in pending for status in container_statuses(pod)], waiting, refusals)
        return starting

    def _pods(self) -> list[Object]:
        selectors = requirements_of(self.job["spec"]["selector"])
        uid = self.job["metadata"]["uid"]
        return [
            pod
            for pod in self.api.items(self.api.select(PODS, self.ref.namespace, labels=selectors))
            if any(owner["uid"] == uid for owner in pod["metadata"].get("ownerReferences") or [])
        ]

    def _output(self) -> tuple[Result, Object | None]:
        """Return the result and the status of the container that has decided the outcome."""
        pods = self._pods()
        if not pods:
            return {}, None
        phase = "Succeeded" if _has(self.job, "Complete") else "Failed"
        deciding = [pod for pod in pods if dig(pod, "status", "phase") == phase] if _has_ended(self.job) else []
        pod = max(deciding or pods, key=lambda pod: pod["metadata"]["creationTimestamp"])
        statuses = {status["name"]: status for status in container_statuses(pod)}
        name = self.container or default_container(pod)
        if not termination(statuses.get(name)).get("exitCode"):
            name = next(iter(_failed_containers(pod)), name)
        status = statuses.get(name)
        return container_result(self.api, Ref(PODS, self.ref.namespace).of(pod), name, status), status

    def _delete(self) -> None:
        uid = self.job["metadata"]["uid"]
        try:
            self.api.delete(self.ref, uid, {"propagationPolicy": "Background", "preconditions": {"uid": uid}})
        except RequestError as error:
            self.api.warn(f"Failed to delete {self.ref}, which its TTL removes once it has ended: {error}")


def _has(job: Object, name: str) -> bool:
    return condition(job, name).get("status") == "True"


def _has_ended(job: Object) -> bool:
    return _has(job, "Complete") or _has(job, "Failed")


def _failed_containers(pod: Object) -> list[str]:
    """A sidecar is killed when the others have ended, so its exit code says nothing."""
    sidecars = [init["name"] for init in pod["spec"].get("initContainers") or [] if init.get("restartPolicy")]
    failed = [status["name"] for status in container_statuses(pod) if termination(status).get("exitCode")]
    return [name for name in failed if name not in sidecars]


def _is_refusal(finding: str, has_pod: bool) -> bool:
    """A quota, an admission policy or a missing service account refuses the pod, or a volume's source is missing."""
    if has_pod:
        return finding.startswith("Event FailedMount:") and finding.endswith("not found")
    return finding.startswith("Event FailedCreate:")
