"""Checks for optional libraries without importing them: importing `kubernetes` takes longer than most tasks."""

from __future__ import annotations

import functools
import importlib.util
import os
import re
from pathlib import Path

from ansible.module_utils.basic import missing_required_lib
from ansible.module_utils.compat.version import LooseVersion

from .errors import CoreException

_IMPORT_NAMES = {"pyyaml": "yaml", "kubernetes-validate": "kubernetes_validate"}
_DISTRIBUTION_PACKAGES = {
    "pyyaml": "python3-yaml on Debian and Ubuntu, and python3-pyyaml on Fedora and RHEL",
    "urllib3": "python3-urllib3 on Debian, Ubuntu, Fedora and RHEL",
}
_STATED_VERSION = re.compile(r"^__version__ = (?:version = )?['\"](.+)['\"]", re.MULTILINE)


def installed_version(library: str) -> str | None:
    """Return the library's version, or None when it cannot be imported.

    The library is looked for each time: under Mitogen one interpreter runs all tasks, and one may install it.
    """
    found = importlib.util.find_spec(_IMPORT_NAMES.get(library, library))
    if found is None or found.origin is None:
        return None
    if stated := _stated_version(found.origin, os.stat(found.origin).st_ctime_ns):
        return stated
    from importlib.metadata import version

    return version(library)


@functools.cache
def _stated_version(origin: str, installed_at: int) -> str | None:
    """Reading the package's own statement is ten times faster than loading importlib.metadata."""
    for file in filter(Path.is_file, (Path(origin), Path(origin).with_name("_version.py"))):
        if stated := _STATED_VERSION.search(file.read_text("utf-8")):
            return stated[1]
    return None


def has_at_least(library: str, minimum: str | None = None) -> bool:
    version = installed_version(library)
    return version is not None and (minimum is None or bool(LooseVersion(version) >= LooseVersion(minimum)))


def require(library: str, minimum: str | None = None, reason: str | None = None) -> None:
    if has_at_least(library, minimum):
        return
    message = missing_required_lib(f"{library}>={minimum}" if minimum else library, reason=reason)
    if library in _DISTRIBUTION_PACKAGES:
        message += f". The distribution's package is {_DISTRIBUTION_PACKAGES[library]}."
    raise CoreException(message)
