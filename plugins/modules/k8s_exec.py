#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_exec
short_description: Run a command in a container of a pod
description:
  - Runs a program in a running container, without a shell or a terminal, and returns its output and exit code, as
    C(kubectl exec) does. The task fails if the exit code is not 0.
  - You can name the pod, or let the module choose one from a workload, a Service or a label selector.
  - A command is never started twice, and a command that fails is never tried on another pod.
notes:
  - While a command prints nothing, the module sends websocket pings, so that a load balancer keeps the connection open.
    The task fails if the server answers no ping for 60 seconds, unless the command has more than 64 KiB of input.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_pod_options
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    support: partial
    details:
      - The command is not run, and the task reports a change.
      - If there is no pod to choose yet, the task only warns.
      - Set C(check_mode=false) on a task whose command only reads.
options:
  all_pods:
    description:
      - Whether to run the command in every running pod of O(name) or O(label_selectors), and return RV(pods).
      - This includes pods that are not ready or are of an older revision. Pods that are being deleted are left out.
        Pods that have not started yet are left out with a warning.
      - The pods take their turns in the order of their names. A failure in one pod does not stop the others, but it
        fails the task.
    type: bool
    default: false
    version_added: 6.8.0
  container:
    description:
      - The container in which to run the command.
      - The default is the container that the pod's annotation C(kubectl.kubernetes.io/default-container) names, or else
        the first, as in kubectl.
    type: str
  command:
    description:
      - The program and its arguments, which are split into words as a POSIX shell would split them. Variables and
        wildcards are not expanded.
      - Either this option or O(argv) is required.
    type: str
  argv:
    description: The program and its arguments as a list. Each item is passed exactly as it is given.
    type: list
    elements: str
    version_added: 6.7.0
  stdin:
    description:
      - Text to send to the command's standard input, which is then closed. No line break is added.
      - If the container has C(/bin/sh), the command runs as a child of that shell, with its arguments unchanged.
      - Before Kubernetes 1.30, this option needs C(/bin/sh) and C(head) in the container.
    type: str
    version_added: 6.7.0
  stdin_file:
    description:
      - A regular file to stream to the command's standard input, in place of O(stdin) and with the same requirements.
      - The file is on the host that runs the task. With a local connection, a relative path is looked for beside the
        playbook and then in C(files), and a file that is encrypted with Ansible Vault is decrypted.
    type: path
    version_added: 6.8.0
  stdout_file:
    description:
      - A file to which the command's standard output is streamed, byte for byte. RV(stdout) is then empty.
      - The file is on the host that runs the task. It is replaced only if the command exits with 0.
      - A new file gets the mode C(0600), and missing directories are created. An existing file keeps its mode.
      - It cannot be combined with O(all_pods).
    type: path
    version_added: 6.8.0
  stdout_encoding:
    description: How the command's output is turned into RV(stdout).
    type: str
    choices:
      text: The output is decoded as UTF-8. Invalid bytes become U+FFFD, with a warning.
      base64: The exact bytes are returned in base64.
    default: text
    version_added: 6.7.0
  timeout:
    description:
      - How many seconds to wait for the command in each pod. The task then fails, and returns the output so far.
        By default there is no limit.
      - Kubernetes cannot stop the command, so it may go on running.
    type: float
    version_added: 6.7.0
seealso:
  - module: kubernetes.core.k8s_run
  - module: kubernetes.core.k8s_cp
  - module: kubernetes.core.k8s_log
  - plugin: kubernetes.core.kubectl
    plugin_type: connection
"""

EXAMPLES = r"""
- name: Ask a server for its state
  kubernetes.core.k8s_exec:
    namespace: shop
    pod: cache-0
    command: redis-cli info replication
  register: replication
  changed_when: false

- name: Dump a database into a local file
  kubernetes.core.k8s_exec:
    namespace: shop
    kind: StatefulSet
    name: db
    argv: [pg_dump, --username, shop, --format, custom]
    stdout_file: backups/shop.dump

- name: Reload the configuration in every pod with a label
  kubernetes.core.k8s_exec:
    namespace: shop
    label_selectors: [app=web]
    all_pods: true
    command: nginx -s reload
"""

RETURN = r"""
result:
  description: This key is not returned. The other keys are at the top level of the task's result.
  returned: never
  type: dict
pod:
  description: The name of the pod that the module chose.
  returned: with O(name) or O(label_selectors), unless O(all_pods) is set
  type: str
  version_added: 6.8.0
container:
  description: The name of the container in RV(pod).
  returned: with RV(pod)
  type: str
  version_added: 6.8.0
stdout:
  description: The command's standard output, encoded as O(stdout_encoding) says. It is empty in check mode.
  returned: when the command was started, unless O(all_pods) is set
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
  description:
    - The command's exit code. It is V(255) if the program is missing, the time ran out or the connection broke.
    - With O(all_pods), it is that of the first pod in which the command failed, or else V(0).
  returned: with RV(stdout) or RV(pods)
  type: int
return_code:
  description: The same as RV(rc). It is deprecated, and will be removed in version 7.0.0.
  returned: with RV(stdout)
  type: int
size:
  description: The number of bytes that were written to O(stdout_file).
  returned: when O(stdout_file) was written
  type: int
  version_added: 6.8.0
pods:
  description:
    - An entry for each pod, with the keys C(pod), C(container), C(rc), C(stdout), C(stdout_lines), C(stderr),
      C(stderr_lines), C(changed) and C(failed). An entry that has failed also has C(msg).
  returned: with O(all_pods)
  type: list
  elements: dict
  version_added: 6.8.0
"""

import contextlib
from dataclasses import replace

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError, explained
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import PODS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._pods.choice import TARGET_OPTIONS, NoPod, PodChoice
from ansible_collections.kubernetes.core.plugins.module_utils._pods.containers import NO_EXIT_CODE, choose_container
from ansible_collections.kubernetes.core.plugins.module_utils._pods.exec.commands import Command, failure_prefix
from ansible_collections.kubernetes.core.plugins.module_utils._pods.exec.process import Container
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.credentials import scrub_messages
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import (
    COLLECTION,
    Module,
    Result,
    Spec,
    execute,
)

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **TARGET_OPTIONS,
        "pod": {"type": "str"},
        "all_pods": {"type": "bool", "default": False},
        "container": {"type": "str"},
        "command": {"type": "str"},
        "argv": {"type": "list", "elements": "str"},
        "stdin": {"type": "str"},
        "stdin_file": {"type": "path"},
        "stdout_file": {"type": "path"},
        "stdout_encoding": {"type": "str", "default": "text", "choices": ["text", "base64"]},
        "timeout": {"type": "float"},
    },
    mutually_exclusive=[
        ("command", "argv"),
        ("pod", "name", "label_selectors"),
        ("pod", "kind"),
        ("stdin", "stdin_file"),
    ],
    required_one_of=[("command", "argv")],
    unshown=("stdin",),
)

_NO_OUTPUT = {"stdout": "", "stderr": ""}
_NOT_RUN = {"changed": True, "rc": 0, **_NO_OUTPUT, "msg": "The command was not run, because of check mode."}


def run(module: Module) -> Result:
    params = module.params
    command, choice = Command.of(params), PodChoice.of(params)
    _check_arguments(module, command, choice)
    api = Api.of(module)
    if params["all_pods"]:
        containers = _find_containers(api, choice, params["container"], all_pods=True)
        return _summary([scrub_messages(_entry(command, one), SPEC.secrets(params)) for one in containers])
    module.deprecate(
        "The 'return_code' return value is deprecated and will be removed in version 7.0.0. Use 'rc' instead.",
        version="7.0.0",
        collection_name=COLLECTION,
    )
    if choice.is_named:
        result = _run_in_named_pod(command, api, choice.locate(api), params["container"])
    else:
        containers = _find_containers(api, choice, params["container"], all_pods=False)
        result = _run_in(command, containers[0]) if containers else _NOT_RUN
    return {**result, "return_code": result["rc"]}


def _check_arguments(module: Module, command: Command, choice: PodChoice) -> None:
    if module.params["all_pods"] and choice.is_named:
        raise CoreException("all_pods needs kind and name, or label_selectors, in place of pod")
    if module.params["all_pods"] and command.stdout_file:
        raise CoreException("stdout_file holds the output of one pod, so all_pods cannot be set with it")
    if problem := command.input_problem():
        if not module.check_mode:
            raise CoreException(problem)
        module.warn(f"{problem}. Outside check mode the task fails, unless an earlier task writes the file.")


def _find_containers(api: Api, choice: PodChoice, named: str | None, all_pods: bool) -> list[Container]:
    """Only in check mode may there be none."""
    try:
        members = choice.members(api)
        pods = members.running_pods(api) if all_pods else [members.choose_pod(api)]
    except NoPod as error:
        error.excuse_in_check_mode(api)
        return []
    return [Container(api, Ref(PODS).of(pod), choose_container(pod, named)) for pod in pods]


def _run_in(command: Command, container: Container) -> Result:
    chosen = {"pod": container.pod.name, "container": container.name}
    if container.api.dry_run:
        return {**chosen, **_NOT_RUN}
    try:
        return {**chosen, **command.run(replace(container, deadline=command.deadline()))}
    except CoreException as error:
        error.fields.update(chosen)
        raise


def _entry(command: Command, container: Container) -> Result:
    try:
        entry = {"failed": False, **_run_in(command, container)}
    except CoreException as error:
        entry = {"changed": False, "rc": NO_EXIT_CODE, **_NO_OUTPUT, **error.fields, "failed": True, "msg": str(error)}
    return {**entry, **{f"{stream}_lines": entry[stream].splitlines() for stream in ("stdout", "stderr")}}


def _summary(entries: list[Result]) -> Result:
    result = {"changed": not entries or any(entry["changed"] for entry in entries), "rc": 0, "pods": entries}
    failures = [entry for entry in entries if entry["failed"]]
    if not failures:
        return result
    first = failures[0]
    message = f"The command failed in {len(failures)} of {len(entries)} pods, first in {first['pod']}: {first['msg']}"
    return {**result, "rc": first["rc"], "failed": True, "msg": message}


def _run_in_named_pod(command: Command, api: Api, pod: Ref, container: str | None) -> Result:
    if api.dry_run:
        return _NOT_RUN
    deadline = command.deadline()
    if not container:
        # Running a command takes no right to read the pod. The server then refuses to choose among several.
        with explained(failure_prefix(pod.name)), contextlib.suppress(ApiError):
            container = choose_container(replace(api, deadline=deadline).read(pod), None)
    return command.run(Container(api, pod, container or None, deadline))


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
