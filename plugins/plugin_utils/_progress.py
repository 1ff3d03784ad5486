"""Prints a task's progress on the controller, on both paths."""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
import threading
from collections.abc import Iterator

from ansible.utils.display import Display

from ..module_utils._runtime.progress import PIPE, Show
from ._run_directory import run_directory

# A log must not steer the terminal, nor ansible-runner, which reads its events from escape sequences.
_CONTROLS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0a-\x1f\x7f-\x9f]")


def printer(host: str) -> Show:
    """Standard output belongs to the callback plugin, which may be writing JSON."""
    return lambda line: Display().display(f"[{host}] {_CONTROLS.sub('', line)}", stderr=True)


@contextlib.contextmanager
def relayed(show: Show | None) -> Iterator[dict[str, str]]:
    """Yield the environment with which a module in another process reaches `show`."""
    if show is None:
        yield {}
        return
    with tempfile.TemporaryDirectory(dir=run_directory()) as directory:
        path = os.path.join(directory, "progress")
        os.mkfifo(path, 0o600)
        reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        # The reader sees the end once this writer has closed, and not each time that the module does.
        writer = os.open(path, os.O_WRONLY)
        os.set_blocking(reader, True)
        thread = threading.Thread(target=_relay, args=(reader, show), daemon=True)
        thread.start()
        try:
            yield {PIPE: path}
        finally:
            os.close(writer)
        thread.join()


def _relay(reader: int, show: Show) -> None:
    with open(reader, "rb") as pipe:
        for line in pipe:
            show(line.decode(errors="replace"))
