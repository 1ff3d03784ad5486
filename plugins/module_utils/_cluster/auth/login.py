"""Shares a credential plugin's answer between the tasks of a run, while the plugin would give the same user."""

from __future__ import annotations

import os
import time
from dataclasses import astuple, replace

from ..._runtime.data import dig
from ..._runtime.errors import CoreException
from ..._runtime.store import RunStore
from .context import Context
from .credential_plugin import PluginStatus, command_line, own_variables, run_plugin
from .login_files import LoginFiles

# An answer that expires sooner than this could do so on its way to the server.
_SHORTEST_LIFE_SECONDS = 5
# What the action tells a module differs from task to task, and means nothing to a plugin.
_ACTION_VARIABLES = "_KUBERNETES_CORE_"


class Login:
    """Each call of `status` gives a newer answer than the last, which has expired or was refused."""

    def __init__(self, context: Context, store: RunStore | None) -> None:
        self._context = context
        self._last: PluginStatus | None = None
        self._store: RunStore | None = None
        plugin = context.user.with_absolute_paths()["exec"]
        if store is None or store.reuse_credentials is False or not dig(plugin, "command"):
            return
        own = own_variables(plugin)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_ACTION_VARIABLES)}
        environment = {**inherited, **own}
        self._files = LoginFiles(command_line(plugin), environment, own.values(), os.getcwd())
        # A task may run in a directory of its own. Known plugins read nothing there unless told to.
        directory = None if self._files.is_known_plugin else os.getcwd()
        self._key = [context.user.name, plugin, context.cluster.values, sorted(environment.items()), directory]
        if store.reuse_credentials or self._files.are_all_known():
            self._store = store

    def status(self) -> PluginStatus:
        if self._store is None:
            return run_plugin(self._context)
        asked_at = time.time()
        with self._store.locked(self._key):
            self._last = self._stored(self._store, asked_at) or self._fresh(self._store)
        return self._last

    def _stored(self, store: RunStore, asked_at: float) -> PluginStatus | None:
        entry = store.get(self._key)
        if entry is None:
            return None
        if "failure" in entry:
            # The forks that have waited for a failed login share its failure, and open no further browser window.
            if entry["failed_at"] > asked_at:
                raise CoreException(entry["failure"])
            return None
        status = replace(PluginStatus(*entry["status"]), reused=True)
        if status == self._last or status.expires < time.time() + _SHORTEST_LIFE_SECONDS:
            return None
        return status if entry["files"] == [self._files.settings_state(), self._files.caches_state()] else None

    def _fresh(self, store: RunStore) -> PluginStatus:
        # The settings are read first, so that an edit while the plugin runs makes its answer stale.
        settings_state = self._files.settings_state()
        try:
            status = run_plugin(self._context)
        except CoreException as error:
            store.put(self._key, {"failure": str(error), "failed_at": time.time()})
            raise
        store.put(self._key, {"status": astuple(status), "files": [settings_state, self._files.caches_state()]})
        return status
