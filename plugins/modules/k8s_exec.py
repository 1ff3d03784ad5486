#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_exec
short_description: Run a command in a container of a pod
description:
  - Starts a program in a running container, without a shell or a terminal, and returns its output and exit code.
  - The task fails if the exit code is not 0.
  - A quiet command's connection is kept open with pings. The task fails if the server answers none for 60 seconds.
  - It needs the verbs C(get) and C(create) on C(pods/exec).
  - In check mode the command is not run. Set C(check_mode=false) on a task whose command only reads.
author: kubernetes.core contributors (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
options:
  namespace:
    description: The namespace of the pod. Required unless O(use_context_namespace) is set.
    type: str
  pod:
    description: The name of the pod.
    type: str
    required: true
  container:
    description:
      - The container to run in. By default, the first in the pod's spec.
      - Unlike kubectl, the module does not follow the annotation C(kubectl.kubernetes.io/default-container). It warns
        when that names another container.
    type: str
  command:
    description:
      - The program and its arguments, split into words as a POSIX shell would. Nothing is expanded.
      - Either this or O(argv) is required.
    type: str
  argv:
    description: The program and its arguments, each passed exactly as given.
    type: list
    elements: str
    version_added: 6.7.0
  stdin:
    description:
      - Text for the command's standard input, which ends after it. No line break is added.
      - The command then runs as a child of C(/bin/sh), if there is one, with its arguments unchanged.
      - Before Kubernetes 1.30, the container needs C(/bin/sh) and C(head) for this.
    type: str
    version_added: 6.7.0
  stdout_encoding:
    description: The form of RV(stdout).
    type: str
    choices:
      text: Read as UTF-8. Other bytes become U+FFFD, with a warning.
      base64: The exact bytes, in base64.
    default: text
    version_added: 6.7.0
  timeout:
    description:
      - How many seconds to wait for the command before failing with the output so far. No limit by default.
      - Kubernetes cannot stop the command, which may go on running.
    type: float
    version_added: 6.7.0
"""

EXAMPLES = r"""
- name: Ask a server for its state
  kubernetes.core.k8s_exec:
    namespace: shop
    pod: cache-0
    command: redis-cli info replication
  register: replication
  changed_when: false

- name: Feed a script to a database, for five minutes at most
  kubernetes.core.k8s_exec:
    namespace: shop
    pod: db-0
    container: postgres
    argv: [psql, --username, shop, --set, ON_ERROR_STOP=1]
    stdin: "{{ lookup('ansible.builtin.file', 'migrate.sql') }}"
    timeout: 300

- name: Read binary data
  kubernetes.core.k8s_exec:
    namespace: shop
    pod: web-0
    argv: [cat, /etc/shop/keystore.p12]
    stdout_encoding: base64
  register: keystore
  no_log: true
"""

RETURN = r"""
result:
  description: Not a key of its own. The outcome is in the other keys, at the top of the task's result.
  returned: never
  type: dict
stdout:
  description: The command's standard output, in the form that O(stdout_encoding) names.
  returned: when the command was started, and empty in check mode
  type: str
stdout_lines:
  description: RV(stdout), split into lines.
  returned: with RV(stdout)
  type: list
  elements: str
stderr:
  description: The command's standard error.
  returned: with RV(stdout)
  type: str
stderr_lines:
  description: RV(stderr), split into lines.
  returned: with RV(stdout)
  type: list
  elements: str
rc:
  description: The exit code, or V(255) if there is none because of a missing program, a timeout or a lost connection.
  returned: with RV(stdout)
  type: int
return_code:
  description: The same as RV(rc). Deprecated, and to be removed in version 7.0.0.
  returned: with RV(stdout)
  type: int
"""

import base64
import math
import shlex
import time
from dataclasses import replace

from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._module import COLLECTION, Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import Api, connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.errors import (
    ApiError,
    RequestError,
    explained,
)
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.ref import PODS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._pods.containers import (
    annotated_container,
    container_names,
)
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._pods.exec import Container, Input, Process
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._pods.websocket import DeadlinePassed

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        "namespace": {"type": "str"},
        "pod": {"type": "str", "required": True},
        "container": {"type": "str"},
        "command": {"type": "str"},
        "argv": {"type": "list", "elements": "str"},
        "stdin": {"type": "str"},
        "stdout_encoding": {"type": "str", "default": "text", "choices": ["text", "base64"]},
        "timeout": {"type": "float"},
    },
    mutually_exclusive=[("command", "argv")],
    required_one_of=[("command", "argv")],
)

_NO_EXIT_CODE = 255
_PIPE_CAPACITY = 2**16


def run(module: Module) -> Result:
    params = module.params
    argv, deadline = _argv(params["command"], params["argv"]), _deadline(params["timeout"])
    api = connect(module)
    pod = api.ref(PODS, api.namespace(params["namespace"]), params["pod"])
    module.deprecate(
        "The 'return_code' return value is deprecated and will be removed in version 7.0.0. Use 'rc' instead.",
        version="7.0.0",
        collection_name=COLLECTION,
    )
    if module.check_mode:
        return {**_result(module, 0, b"", ""), "msg": "The command was not run, because of check mode."}
    text = params["stdin"]
    stdin = None if text is None else Input.of(text.encode(errors="surrogateescape"))
    failed = f"Failed to execute on pod {params['pod']} due to "
    with explained(failed):
        container = Container(api, pod, params["container"] or _first_container(api, pod, deadline), deadline)
        if stdin:
            argv = list(container.shielded(argv))
        if stdin and stdin.size > _PIPE_CAPACITY:
            # A ping waits behind the input, which a command may rightly leave unread for a long time.
            container = replace(container, silence_limit=math.inf)
        with container.start(argv, stdin) as process:
            return _await(module, process, failed)


def _argv(command: str | None, argv: list[str] | None) -> list[str]:
    try:
        words = argv or shlex.split(command or "")
    except ValueError as error:
        raise CoreException(f"command cannot be split into words: {error}") from None
    if not words:
        raise CoreException("the command is empty")
    return words


def _deadline(timeout: float | None) -> float:
    if timeout is not None and not timeout > 0:
        raise CoreException(f"timeout must be a positive number of seconds, not {timeout:g}")
    return time.monotonic() + (timeout or math.inf)


def _first_container(api: Api, pod: Ref, deadline: float) -> str | None:
    try:
        live = replace(api, deadline=deadline).read(pod)
    except ApiError:  # Running a command takes no right to read the pod.
        return None
    first, annotated = next(iter(container_names(live)), None), annotated_container(live)
    if annotated and annotated != first:
        api.warn(
            f"The command runs in {first}, the first container of the pod {pod.name}, though the pod's annotation "
            f"makes {annotated} the default for kubectl. Set 'container: {annotated}' to run it there."
        )
    return first


def _await(module: Module, process: Process, failed: str) -> Result:
    stdout = bytearray()
    try:
        for piece in process.output():
            stdout += piece
        rc = process.wait()
        problem = "non-zero return code" if rc else None
    except DeadlinePassed:
        rc = _NO_EXIT_CODE
        problem = f"{failed}: timed out after {module.params['timeout']:g}s. The command may still be running."
    except RequestError as error:
        rc, problem = _NO_EXIT_CODE, f"{failed}: {error}"
    result = _result(module, rc, stdout, process.stderr)
    return {**result, "failed": True, "msg": problem} if problem else result


def _result(module: Module, rc: int, stdout: bytes | bytearray, stderr: str) -> Result:
    if module.params["stdout_encoding"] == "base64":
        stdout = base64.b64encode(stdout)
    try:
        text = stdout.decode()
    except UnicodeDecodeError:
        text = stdout.decode(errors="replace")
        module.warn("Bytes of the output that are not UTF-8 were replaced. Set stdout_encoding: base64 to keep them.")
    return {"changed": True, "rc": rc, "return_code": rc, "stdout": text, "stderr": stderr}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
