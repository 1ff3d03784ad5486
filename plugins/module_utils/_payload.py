"""Keeps Python from compiling each of our files twice on the ordinary path.

A module imports them from a zip file. To learn a file's name, zipimport compiles the file and drops the result.
"""

from __future__ import annotations

import os
import sys
import zipimport

_DIRECTORY = os.path.dirname(__file__)


class _Importer(zipimport.zipimporter):
    def get_filename(self, fullname: str) -> str:
        path = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(path, "__init__.py") if self.is_package(fullname) else f"{path}.py"


def _importer_for(path: str) -> _Importer:
    if not path.startswith(_DIRECTORY):
        raise ImportError("The path is not in this collection.")
    return _Importer(path)


if isinstance(__spec__ and __spec__.loader, zipimport.zipimporter):
    sys.path_hooks.insert(0, _importer_for)
    sys.path_importer_cache.pop(_DIRECTORY, None)
