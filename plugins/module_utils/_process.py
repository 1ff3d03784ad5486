"""The one place that starts programs.

AnsibleModule.run_command is not available inside the worker, nor to lookups and other callers without a module.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ._errors import CoreException


@dataclass(frozen=True)
class Finished:
    rc: int
    stdout: str
    stderr: str


def run_program(
    argv: Sequence[str],
    *,
    stdin: str = "",
    environment: Mapping[str, str] | None = None,
    cwd: str | None = None,
    timeout: float | None = None,
) -> Finished:
    """Run without a shell or a terminal. `environment` adds to this process's own."""
    env = {**os.environ, **(environment or {})}
    try:
        done = subprocess.run(argv, input=stdin.encode(), capture_output=True, env=env, cwd=cwd, timeout=timeout)
    except (OSError, ValueError) as error:
        raise CoreException(f"Error executing command: {error}", rc=getattr(error, "errno", 1)) from error
    except subprocess.TimeoutExpired:
        raise CoreException(f"{argv[0]} did not finish within {timeout:g} seconds") from None
    return Finished(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace"))
