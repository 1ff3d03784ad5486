"""Keeps what the reference did with each task, so that a later run needs only this collection's side."""

import hashlib
import importlib.metadata
import json

from devel import others, programs, workspace
from tests.parity import fixtures

_DIRECTORY = workspace.CACHE / "parity"


class ReferenceCache:
    """One that is not enabled holds nothing."""

    def __init__(self, enabled):
        self._enabled = enabled
        packages = [importlib.metadata.version(name) for name in ("ansible-core", "kubernetes", "kubernetes-validate")]
        start = [fixtures.families("files"), fixtures.FILES, fixtures.KINDS]
        self._circumstances = [packages, start, str(others.reference()), programs.KUBERNETES]

    def get(self, task):
        if self._enabled and self._file(task).exists():
            return json.loads(self._file(task).read_text())
        return None

    def put(self, task, observation):
        if self._enabled:
            _DIRECTORY.mkdir(parents=True, exist_ok=True)
            partial = self._file(task).with_suffix(".partial")
            partial.write_text(json.dumps({**observation, "start": None}))
            partial.replace(self._file(task))

    def _file(self, task):
        identity = json.dumps([self._circumstances, task.module, task.arguments, task.check, task.diff])
        return _DIRECTORY / f"{hashlib.sha256(identity.encode()).hexdigest()}.json"
