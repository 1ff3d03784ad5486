"""The result of a container that k8s_run has started."""

from __future__ import annotations

from dataclasses import dataclass

from ..._cluster.client.api import Api
from ..._cluster.client.ref import Ref
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.module import Result
from ..containers import NO_EXIT_CODE
from ..logs import LogQuery, NoLog, read_log

NO_OUTPUT = {"rc": NO_EXIT_CODE, "log": "", "log_lines": []}


def termination(status: Object | None) -> Object:
    return dig(status, "state", "terminated") or {}


@dataclass(frozen=True)
class Output:
    """What a container has left. Its exit code is worth returning even where its log cannot be read."""

    fields: Result
    status: Object | None
    log_error: CoreException | None = None

    @classmethod
    def read(cls, api: Api, pod: Ref, container: str, status: Object | None) -> Output:
        log = ""
        log_error: CoreException | None = None
        try:
            log = read_log(api, pod, LogQuery(container)).decode(errors="replace")
        except NoLog as error:
            log_error = error if termination(status) else None
        except CoreException as error:
            log_error = error
        rc = termination(status).get("exitCode", NO_EXIT_CODE)
        fields = {"pod": pod.name, "container": container, "rc": rc, "log": log, "log_lines": log.splitlines()}
        return cls(fields, status, log_error)

    def result(self, problem: str | None, rc: int | None = None) -> Result:
        """A run whose log is missing has failed too."""
        result = self.fields if rc is None else {**self.fields, "rc": rc}
        problems = [problem] if problem else []
        if self.log_error:
            problems.append(f"The log could not be read: {self.log_error}")
        return {**result, "failed": True, "msg": ". ".join(problems)} if problems else result


def exit_message(status: Object | None) -> str:
    """Say what `command` says, and add a cause that the log does not show, such as OOMKilled or a missing program."""
    ended = termination(status)
    if ended.get("reason") in (None, "Error"):
        return "non-zero return code"
    return ": ".join(filter(None, ("non-zero return code", ended["reason"], ended.get("message"))))
