"""Runs the Helm modules in this process, with real helm and a real server, where Ansible has no part in a claim."""

import contextlib
import importlib
import json
import os
import subprocess
import tempfile
from types import SimpleNamespace
from unittest import mock

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.credentials import scrub_messages
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.results import HOLDS_SECRETS
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import outcome


def run_module(name, arguments, check_mode=False, diff=False):
    """Return the result. Several threads may call this at once."""
    module = importlib.import_module(f"ansible_collections.kubernetes.core.plugins.modules.{name}")
    plain = json.loads(json.dumps(arguments, default=str))
    validated = ArgumentSpecValidator(module.SPEC.options, **module.SPEC.constraints).validate(plain)
    assert not validated.error_messages
    warnings = []
    with tempfile.TemporaryDirectory() as directory:
        stand_in = SimpleNamespace(
            params=validated.validated_parameters,
            check_mode=check_mode,
            _diff=diff,
            tmpdir=directory,
            result_secrets=set(),
            warn=warnings.append,
            deprecate=lambda *_, **__: None,
        )
        secrets = module.SPEC.secrets(stand_in.params)
        result = scrub_messages(outcome(module.run, stand_in, None, secrets), secrets)
    assert "exception" not in result, result["exception"]
    result.pop(HOLDS_SECRETS, None)
    return {**result, "warnings": list(dict.fromkeys(warnings))} if warnings else result


@contextlib.contextmanager
def entered(directory, environment):
    start = os.getcwd()
    with mock.patch.dict(os.environ, {name: str(value) for name, value in environment.items()}, clear=True):
        os.chdir(directory)
        try:
            yield
        finally:
            os.chdir(start)


class DirectPlayer:
    """Takes the same tasks as a Player, as far as they are Helm modules, `command` or `shell`."""

    def __init__(self, directory, environment):
        self.directory, self.environment = directory, environment

    def __call__(self, *tasks, env=None):
        results = []
        for number, step in enumerate(tasks):
            with entered(self.directory, {**self.environment, **(env or {}), **step.get("environment", {})}):
                results.append(_run_step(step))
            assert bool(results[-1].get("failed")) == bool(step.get("ignore_errors")), (number, step, results[-1])
        return results

    def named(self, tasks, **keywords):
        return dict(zip(tasks, self(*tasks.values(), **keywords)))

    def one(self, step, **keywords):
        return self(step, **keywords)[0]


def _run_step(step):
    action = next(key for key in step if "." in key or key == "run_program")
    assert step.keys() <= {action, "check_mode", "diff", "environment", "ignore_errors"}, "this needs Ansible"
    arguments = step[action]
    if action.startswith("kubernetes.core."):
        return run_module(action.rpartition(".")[2], arguments, step.get("check_mode", False), step.get("diff", False))
    done = subprocess.run(arguments.get("argv") or ["sh", "-c", arguments["cmd"]], capture_output=True, text=True)
    return {"changed": True, "failed": done.returncode != 0, "stdout": done.stdout.strip(), "stderr": done.stderr}
