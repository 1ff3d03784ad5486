"""What the tasks of one run remember for each other, in the memory of the run's keeper."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from typing import Any, TypeVar

from . import keeper

# The action sets this for a module that runs on the controller as the controller's own user.
_VARIABLE = "_KUBERNETES_CORE_RUN"

_Answer = TypeVar("_Answer")

_values: dict[str, str] = {}


@dataclass(frozen=True)
class RunStore:
    """Without a keeper, this process remembers for itself. Mitogen runs all of a host's tasks in one process."""

    directory: str | None = None
    # None leaves it to what is known about each credential plugin.
    reuse_credentials: bool | None = None
    # The process of Ansible in which the task began.
    worker: int | None = None

    @classmethod
    def from_environment(cls) -> RunStore | None:
        return cls(*json.loads(os.environ[_VARIABLE])) if _VARIABLE in os.environ else None

    def as_environment(self) -> dict[str, str]:
        return {_VARIABLE: json.dumps(astuple(self))}

    def call(self, function: Callable[..., _Answer], *arguments: object) -> _Answer:
        """Call the function in the process that remembers."""
        return keeper.call(self.directory, function, *arguments) if self.directory else function(*arguments)

    def get(self, key: object) -> Any:
        try:
            return json.loads(self.call(_get, _digest(key)))
        except keeper.KeeperDied:
            return None

    def put(self, key: object, value: object) -> None:
        try:
            self.call(_put, _digest(key), json.dumps(value))
        except keeper.KeeperDied:  # With `suppress`, a task without a keeper would load its file.
            pass

    @contextlib.contextmanager
    def locked(self, key: object) -> Iterator[None]:
        """Let one fork at a time work out the value of this key. A background job may outlive the directory."""
        with contextlib.ExitStack() as stack:
            if self.directory:
                with contextlib.suppress(OSError):
                    path = os.path.join(self.directory, f"kubernetes.core-{_digest(key)}.lock")
                    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
                    stack.callback(os.close, descriptor)
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield


def _get(digest: str) -> str:
    return _values.get(digest, "null")


def _put(digest: str, text: str) -> None:
    _values[digest] = text


def _digest(key: object) -> str:
    return hashlib.sha256(json.dumps(key, default=str).encode()).hexdigest()
