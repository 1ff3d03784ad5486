"""Checks for optional libraries without importing them: importing `kubernetes` takes longer than most tasks."""

from __future__ import annotations

import importlib.util
import re
from pathlib import Path

from ansible.module_utils.basic import missing_required_lib
from ansible.module_utils.compat.version import LooseVersion

from ._errors import CoreException

_IMPORT_NAMES = {"pyyaml": "yaml", "kubernetes-validate": "kubernetes_validate"}


def installed_version(library: str) -> str | None:
    """Return the library's version, or None when it cannot be imported.

    The answer is not cached: under Mitogen one interpreter runs all tasks, and one of them may install the library.
    """
    found = importlib.util.find_spec(_IMPORT_NAMES.get(library, library))
    if found is None or found.origin is None:
        return None
    # Reading the package's own statement is ten times faster than loading importlib.metadata.
    stated = re.search(r"^__version__ = ['\"](.+)['\"]", Path(found.origin).read_text("utf-8"), re.MULTILINE)
    if stated:
        return stated[1]
    from importlib.metadata import version

    return version(library)


def has_at_least(library: str, minimum: str | None = None) -> bool:
    version = installed_version(library)
    return version is not None and (minimum is None or bool(LooseVersion(version) >= LooseVersion(minimum)))


def require(library: str, minimum: str | None = None, reason: str | None = None) -> None:
    if not has_at_least(library, minimum):
        raise CoreException(missing_required_lib(f"{library}>={minimum}" if minimum else library, reason=reason))
