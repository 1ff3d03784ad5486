"""Runs one step for many items, in several threads if asked."""

from __future__ import annotations

import collections
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def for_each(items: Iterable[Item], step: Callable[[Item], None], concurrency: int = 1) -> None:
    """After a failure no further item starts. The first failure is raised when the running ones have ended."""
    pending = collections.deque(items)
    failures: list[Exception] = []

    def work() -> None:
        while not failures:
            try:
                item = pending.popleft()
            except IndexError:
                return
            try:
                step(item)
            except Exception as error:
                failures.append(error)

    # Daemons, because a task's timeout must be able to end the worker while they wait.
    threads = [threading.Thread(target=work, daemon=True) for _index in range(min(concurrency, len(pending)) - 1)]
    try:
        for thread in threads:
            thread.start()
        work()
        for thread in threads:
            thread.join()
    finally:
        pending.clear()
    if failures:
        raise failures[0]
