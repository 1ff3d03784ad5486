"""Helm's installed plugins."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

from ..._objects.input.yaml_io import load_file
from ..._runtime.data import dig
from ..._runtime.errors import CoreException
from .binary import Call, Helm


@dataclass(frozen=True)
class Plugin:
    directory: str
    name: str
    version: str


def list_plugins(helm: Helm) -> tuple[list[dict[str, str]], Call]:
    call = helm.run("plugin", "list")
    if not call.stdout.strip():
        helm.require_supported()
        raise CoreException("Failed to get Helm plugin info", **call.fields_with_rc)
    return parse_table(call.stdout), call


def parse_table(text: str) -> list[dict[str, str]]:
    rows = [[cell.strip() for cell in line.split("\t")] for line in text.splitlines() if "\t" in line]
    columns = [title.lower() for title in rows[0]] if rows else []
    # A row without a name continues the description above it.
    return [dict(zip(columns, row)) for row in rows[1:] if row[0]]


def read_plugin(directory: str) -> Plugin | None:
    try:
        description = next(iter(load_file(os.path.join(directory, "plugin.yaml"))), None)
    except CoreException:
        return None
    return Plugin(directory, str(dig(description, "name")), str(dig(description, "version")))


def installed_plugins(helm: Helm) -> Iterator[Plugin]:
    for home in filter(os.path.isdir, helm.settings["HELM_PLUGINS"].split(os.pathsep)):
        for entry in sorted(os.listdir(home)):
            if plugin := read_plugin(os.path.join(home, entry)):
                yield plugin


def find_installed(helm: Helm, source: str) -> Plugin | None:
    """Return the installed plugin that `source` would install again, where that can be told without a download."""
    if offered := read_plugin(source):
        return next((plugin for plugin in installed_plugins(helm) if plugin.name == offered.name), None)
    return next((plugin for plugin in installed_plugins(helm) if is_named_after(plugin, source)), None)


def is_named_after(plugin: Plugin, source: str) -> bool:
    """Helm names a plugin's directory after the last part of its source."""
    return os.path.basename(plugin.directory) == os.path.basename(os.path.abspath(source))


@contextlib.contextmanager
def set_aside(plugin: Plugin) -> Iterator[None]:
    """Remove a plugin to make room for another version, and bring it back if installing that fails."""
    # Helm does not look for plugins in nested directories.
    backup = tempfile.mkdtemp(prefix=".replaced-", dir=os.path.dirname(plugin.directory))
    kept = os.path.join(backup, "plugin")
    os.rename(plugin.directory, kept)
    try:
        yield
    except BaseException:
        if os.path.lexists(plugin.directory):
            os.rename(plugin.directory, os.path.join(backup, "failed"))
        os.rename(kept, plugin.directory)
        raise
    finally:
        shutil.rmtree(backup)
