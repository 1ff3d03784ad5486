"""Decides whether running a module inside the worker gives what the user asked for."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ansible import constants
from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._libraries import has_at_least

SWITCH = "kubernetes_core_fast_path"

# Setting these in a running Python takes effect: this collection, or a program that it starts, reads them on use.
_SAFE_IN_WORKER = re.compile(r"(K8S_AUTH|HELM|AWS|AZURE|CLOUDSDK|GOOGLE|XDG)_\w+|KUBE\w+|(?i:(https?|no|all)_proxy)")


def is_local(connection: Any) -> bool:
    """Return whether modules run on the controller, and so can read its files."""
    return bool(connection.transport == "local")


def reason_for_ordinary_path(
    task: Any,
    connection: Any,
    variables: Mapping[str, Any],
    render: Callable[[Any], Any],
    environment: Iterable[str],
    libraries: Iterable[str],
) -> str | None:
    """Return None if the task may run in the worker. `variables` are those of the host that runs it."""
    if not is_local(connection):
        return "the connection is not local"
    if getattr(connection, "ansible_name", None) != "ansible.builtin.local":
        return "another plugin, such as Mitogen's, replaces the local connection"
    # On macOS, system frameworks may abort a process that has forked.
    switch = variables.get(SWITCH, os.environ.get(SWITCH.upper()) or sys.platform != "darwin")
    if not boolean(render(switch), strict=False):
        return f"{SWITCH} is off"
    if connection.become:
        return "become is set"
    if task.async_val:
        return "async is set"
    # After a timeout Ansible lets a module run to its end, so that helm finishes its release. The worker cannot.
    if task.timeout:
        return "timeout is set"
    if constants.DEFAULT_KEEP_REMOTE_FILES or constants.DEFAULT_DEBUG or "_ANSIBLE_COVERAGE_CONFIG" in os.environ:
        return "a debugging setting expects a module file"
    interpreter = str(render(constants.config.get_config_value("INTERPRETER_PYTHON", variables=variables)) or "auto")
    if not interpreter.startswith("auto") and not _is_this_python(interpreter):
        return f"the interpreter is {interpreter}"
    for name in environment:
        if not _SAFE_IN_WORKER.fullmatch(name):
            return f"the task's environment sets {name}"
    for library in libraries:
        if not has_at_least(library):
            return f"the controller's Python lacks {library}"
    return None


def _is_this_python(path: str) -> bool:
    # Virtual environments link to one binary, so the directory must be the same too.
    beside = os.path.dirname(path) == os.path.dirname(sys.executable)
    return beside and os.path.exists(path) and os.path.samefile(path, sys.executable)
