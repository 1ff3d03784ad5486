"""What the tasks of one run remember for each other, in private files that Ansible removes when the run ends."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .files import write_private

# The action sets these for a module that runs on the controller as the controller's own user.
_DIRECTORY = "_KUBERNETES_CORE_RUN_DIRECTORY"
_REUSE_CREDENTIALS = "_KUBERNETES_CORE_REUSE_CREDENTIALS"
VARIABLES = (_DIRECTORY, _REUSE_CREDENTIALS)


@dataclass(frozen=True)
class RunStore:
    """A store that cannot be read or written acts as an empty one: a background job may outlive the run."""

    directory: str
    # None leaves it to what is known about each credential plugin.
    reuse_credentials: bool | None = None

    @classmethod
    def from_environment(cls) -> RunStore | None:
        if _DIRECTORY not in os.environ:
            return None
        return cls(os.environ[_DIRECTORY], json.loads(os.environ[_REUSE_CREDENTIALS]))

    def as_environment(self) -> dict[str, str]:
        return {_DIRECTORY: self.directory, _REUSE_CREDENTIALS: json.dumps(self.reuse_credentials)}

    def get(self, key: object) -> Any:
        try:
            with open(self._path(key), "rb") as file:
                return json.load(file)
        except OSError:
            return None

    def put(self, key: object, value: object) -> None:
        with contextlib.suppress(OSError):
            os.replace(write_private(self.directory, json.dumps(value).encode()), self._path(key))

    def forget(self, key: object) -> None:
        with contextlib.suppress(OSError):
            os.remove(self._path(key))

    @contextlib.contextmanager
    def locked(self, key: object) -> Iterator[None]:
        """Let one fork at a time work out the value of this key."""
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                descriptor = os.open(f"{self._path(key)}.lock", os.O_WRONLY | os.O_CREAT, 0o600)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield

    def _path(self, key: object) -> str:
        digest = hashlib.sha256(json.dumps(key, default=str).encode()).hexdigest()
        return os.path.join(self.directory, f"kubernetes.core-{digest}")


class ProcessStore:
    """Takes the place of the run's store on a remote host. Mitogen runs all of a host's tasks in one process."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def get(self, key: object) -> Any:
        return self._values.get(repr(key))

    def put(self, key: object, value: object) -> None:
        self._values[repr(key)] = value

    def forget(self, key: object) -> None:
        self._values.pop(repr(key), None)
