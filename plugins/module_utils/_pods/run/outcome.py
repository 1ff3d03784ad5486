"""The result of a container that k8s_run has started."""

from __future__ import annotations

from ..._cluster.client.api import Api
from ..._cluster.client.ref import Ref
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.module import Result
from ..logs import NoLog, read_log

NO_EXIT_CODE = 255
NO_OUTPUT = {"rc": NO_EXIT_CODE, "log": "", "log_lines": []}


def termination(status: Object | None) -> Object:
    return dig(status, "state", "terminated") or {}


def container_result(api: Api, pod: Ref, container: str, status: Object | None) -> Result:
    """The exit code is worth returning even where the log cannot be read."""
    try:
        log = read_log(api, pod, container, False, {}).decode(errors="replace")
    except CoreException as error:
        log = ""
        if termination(status) or not isinstance(error, NoLog):
            api.warn(str(error))
    rc = termination(status).get("exitCode", NO_EXIT_CODE)
    return {"pod": pod.name, "container": container, "rc": rc, "log": log, "log_lines": log.splitlines()}


def exit_message(status: Object | None) -> str:
    """Say what `command` says, and add a cause that the log does not show, such as OOMKilled or a missing program."""
    ended = termination(status)
    if ended.get("reason") in (None, "Error"):
        return "non-zero return code"
    return ": ".join(filter(None, ("non-zero return code", ended["reason"], ended.get("message"))))
