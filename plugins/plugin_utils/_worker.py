"""The fast path: runs a module's function in this process, with the results that the ordinary path would give."""

from __future__ import annotations

import codecs
import contextlib
import functools
import gc
import os
import shutil
import ssl
import tempfile
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils._objects.input import yaml_io
from ..module_utils._runtime.libraries import has_at_least
from ..module_utils._runtime.masking.credentials import no_log_values, register_secrets, scrub, scrub_messages
from ..module_utils._runtime.masking.results import findable
from ..module_utils._runtime.module import Result, Spec, outcome
from ..module_utils._runtime.progress import Show
from ._plain import as_plain_data
from ._run_directory import run_directory


class Declined(Exception):
    """The task has not started, and must take the ordinary path for this reason."""


class WorkerModule:
    """Stands in for AnsibleModule."""

    def __init__(self, task: Any, params: dict[str, Any], secrets: set[str]) -> None:
        self.params = params
        self.check_mode = bool(task.check_mode)
        self._diff = bool(task.diff)
        self.result_secrets: set[str] = set()
        self.warnings: list[str] = []
        self.deprecations: list[dict[str, str]] = []
        self._secrets = secrets
        self._tmpdir: str | None = None

    @property
    def tmpdir(self) -> str:
        if self._tmpdir is None:
            # Inside the controller's own, which is removed even when this worker is killed.
            self._tmpdir = tempfile.mkdtemp(dir=run_directory())
        return self._tmpdir

    def close(self) -> None:
        if self._tmpdir is not None:
            shutil.rmtree(self._tmpdir, ignore_errors=True)

    def warn(self, warning: str) -> None:
        self.warnings.append(scrub(warning, self._secrets))

    def deprecate(self, msg: str, *, version: str, collection_name: str) -> None:
        self.deprecations.append({"msg": msg, "version": version, "collection_name": collection_name})


@functools.cache
def preload(libraries: tuple[str, ...]) -> None:
    """Do in the parent process what every worker would otherwise do on first use. Read no configuration."""
    if all(map(has_at_least, libraries)):
        # The first document builds the YAML loader, and the first context sets OpenSSL up. Host names need the codec.
        yaml_io.load_all("{}", "an empty document")
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        codecs.lookup("idna")
    # What has been imported lives as long as the run. Searching it for garbage, above all at exit, finds none.
    gc.freeze()


def run_in_worker(
    module: ModuleType,
    task: Any,
    args: Mapping[str, Any],
    *,
    environment: Mapping[str, str],
    directory: str,
    with_invocation: bool,
    show: Show | None,
) -> Result:
    spec: Spec = module.SPEC
    with _environment_and_directory(environment, directory):
        params = _validated(spec, args)
        secrets = spec.secrets(params)
        no_log = set(no_log_values(spec.options, params)) - {""}
        if register_secrets:
            register_secrets(no_log)
        with contextlib.closing(WorkerModule(task, params, secrets)) as stand_in:
            result = scrub_messages(outcome(module.run, stand_in, show, secrets), secrets)
    if with_invocation:
        result["invocation"] = {
            "module_args": spec.masked_arguments(params, secrets | findable(stand_in.result_secrets))
        }
    # Up to 2.21 Ansible masks `no_log` values in the result itself. Later versions mask them in what they display.
    if not register_secrets:
        result = scrub(result, no_log, numbers=True)
    if stand_in.warnings:
        result["warnings"] = list(dict.fromkeys(stand_in.warnings))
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
    # On the ordinary path, Ansible words its own warning about two names, and its own error for invalid arguments.
    for name, option in spec.options.items():
        if sum(spelling in plain for spelling in (name, *option.get("aliases", ()))) > 1:
            raise Declined(f"{name} is given under two names")
    validated = ArgumentSpecValidator(spec.options, **spec.constraints).validate(plain)
    if validated.error_messages:
        raise Declined("its arguments are not valid")
    params: dict[str, Any] = validated.validated_parameters
    return params


@contextlib.contextmanager
def _environment_and_directory(environment: Mapping[str, str], directory: str) -> Iterator[None]:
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
