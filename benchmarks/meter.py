"""Measures one command from a small process of its own, because a child starts with its parent's peak memory."""

from __future__ import annotations

import os
import sys
import time


def metered(argv: list[str], figures: os.PathLike[str]) -> list[str]:
    """Return a command that runs `argv`, and writes its seconds, CPU seconds and peak megabytes to `figures`."""
    return [sys.executable, "-I", "-S", __file__, os.fspath(figures), *argv]


def main(figures: str, *argv: str) -> int:
    started = time.monotonic()
    _, status, usage = os.wait4(os.posix_spawnp(argv[0], argv, os.environ), 0)
    seconds = time.monotonic() - started
    with open(figures, "w") as file:
        print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=file)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
