"""The one place that starts programs.

AnsibleModule.run_command is not available inside the worker, nor to lookups and other callers without a module.
"""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .errors import CoreException
from .signals import ModuleInterrupted

_SECONDS_TO_STOP = 10


@dataclass(frozen=True)
class Finished:
    rc: int
    stdout: str
    stderr: str


def run_program(argv: Sequence[str], *, stdin: str = "", environment: Mapping[str, str] | None = None) -> Finished:
    """Run without a shell or a terminal. `environment` adds to this process's own."""
    env = {**os.environ, **(environment or {})}
    pipe = subprocess.PIPE
    try:
        given = stdin.encode()
        process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, env=env)
    except (OSError, ValueError) as error:
        raise CoreException(f"Error executing command: {error}", rc=getattr(error, "errno", 1)) from error
    try:
        stdout, stderr = process.communicate(given)
    except ModuleInterrupted:
        # Nothing waits for this module any more. The program keeps its pipes and files for as long as it needs them.
        process.communicate()
        raise
    except BaseException:
        _ask_to_stop(process)
        raise
    return Finished(process.returncode, stdout.decode(errors="replace"), stderr.decode(errors="replace"))


def _ask_to_stop(process: subprocess.Popen[bytes]) -> None:
    """Send SIGTERM and wait a while. Helm then marks its release as failed; a killed helm leaves it pending for ever.

    The pipes must stay open meanwhile, since helm first prints that it was cancelled.
    """
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_STOP)
