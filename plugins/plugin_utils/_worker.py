"""The fast path: runs a module's function in this process, with the results that the ordinary path would give."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.utils.display import Display

from ..module_utils._module import Result, Spec, outcome
from ..module_utils._secrets import scrub
from ._plain import as_plain_data


class Declined(Exception):
    """The task has not started, and must take the ordinary path for this reason."""


class WorkerModule:
    """Stands in for AnsibleModule."""

    def __init__(self, task: Any, params: dict[str, Any], secrets: set[str], tmpdir: Callable[[], str]) -> None:
        self.params = params
        self.check_mode = bool(task.check_mode)
        self._diff = bool(task.diff)
        self.warnings: dict[str, None] = {}
        self.deprecations: list[dict[str, str]] = []
        self._no_log = bool(task.no_log)
        self._secrets = secrets
        self._tmpdir = tmpdir

    @property
    def tmpdir(self) -> str:
        return self._tmpdir()

    def warn(self, warning: str) -> None:
        self.warnings[scrub(warning, self._secrets)] = None

    def deprecate(self, msg: str, *, version: str, collection_name: str) -> None:
        self.deprecations.append({"msg": msg, "version": version, "collection_name": collection_name})

    def progress(self, text: str) -> None:
        """Show a line at -v while the task runs, which a module in another process cannot do."""
        if not self._no_log:
            Display().v(scrub(text, self._secrets))


def run_in_worker(
    module: ModuleType,
    task: Any,
    args: Mapping[str, Any],
    *,
    environment: Mapping[str, str],
    directory: str,
    tmpdir: Callable[[], str],
    with_invocation: bool,
) -> Result:
    with _surroundings(environment, directory):
        params = _validated(module.SPEC, args)
        secrets = module.SPEC.secrets(params)
        stand_in = WorkerModule(task, params, secrets, tmpdir)
        result = outcome(module.run, stand_in, secrets)
    if with_invocation:
        result["invocation"] = {"module_args": scrub(module.SPEC.shown(params), secrets)}
    if stand_in.warnings:
        result["warnings"] = list(stand_in.warnings)
    if stand_in.deprecations:
        result["deprecations"] = stand_in.deprecations
    for stream in ("stdout", "stderr"):
        if stream in result:
            result.setdefault(f"{stream}_lines", (result[stream] or "").splitlines())
    return result


def _validated(spec: Spec, args: Mapping[str, Any]) -> dict[str, Any]:
    try:
        plain = as_plain_data(args)
    except (TypeError, ValueError, RecursionError):
        raise Declined("its arguments are not plain data") from None
    # Ansible words these two complaints itself.
    for name, option in spec.options.items():
        if sum(spelling in plain for spelling in (name, *option.get("aliases", ()))) > 1:
            raise Declined(f"{name} is given under two names")
    validated = ArgumentSpecValidator(spec.options, **spec.constraints).validate(plain)
    if validated.error_messages:
        raise Declined("its arguments are not valid")
    params: dict[str, Any] = validated.validated_parameters
    return params


@contextlib.contextmanager
def _surroundings(environment: Mapping[str, str], directory: str) -> Iterator[None]:
    """Enter the task's environment and directory, and leave them again: the items of a loop share a worker."""
    previous = {name: os.environ.get(name) for name in environment}
    start = os.getcwd()
    try:
        os.environ.update(environment)
        os.chdir(directory)
        yield
    finally:
        os.chdir(start)
        for name, value in previous.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
