"""Decides whether running a module inside the worker gives what the user asked for."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ansible import constants
from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._runtime.libraries import has_at_least

SWITCH = "kubernetes_core_fast_path"

# Python, the C library or Ansible reads these when a process starts. All others are read on use, or by child programs.
_READ_AT_START = re.compile(
    r"(PYTHON|LD_|DYLD_|LC_|OPENSSL_|MALLOC_|GLIBC_|_?ANSIBLE_|COVERAGE_)\w*"
    r"|LANG|LANGUAGE|LOCPATH|TZ|TMPDIR|TEMP|TMP|RES_OPTIONS|LOCALDOMAIN|HOSTALIASES"
)
# On the ordinary path, a shell sets the variables, and has its own way with other names.
_SHELL_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def is_local(connection: Any) -> bool:
    """Return whether modules run on the controller, and so can read its files."""
    return bool(connection.transport == "local")


def changes_user(connection: Any, remote_user: str | None, become_user: str | None) -> bool:
    """Return whether Ansible would run the become method. It skips that for the user who is logged in already."""
    if not connection.become:
        return False
    return bool(constants.BECOME_ALLOW_SAME_USER or not remote_user or become_user != remote_user)


def reason_for_ordinary_path(
    task: Any,
    connection: Any,
    becomes: bool,
    variables: Mapping[str, Any],
    render: Callable[[Any], Any],
    environment: Iterable[str],
    libraries: Sequence[str],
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
    if becomes:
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
        if _READ_AT_START.fullmatch(name) or not _SHELL_NAME.fullmatch(name):
            return f"the task's environment sets {name}"
    for library in libraries:
        if not has_at_least(library):
            return f"the controller's Python lacks {library}"
    return None


def _is_this_python(path: str) -> bool:
    # Virtual environments link to one binary, so the directory must be the same too.
    beside = os.path.dirname(path) == os.path.dirname(sys.executable)
    return beside and os.path.exists(path) and os.path.samefile(path, sys.executable)
