"""What every module stands on. Python runs this file before the rest, so it sets up a module's own process.

There our files come from a zip file. To learn a file's name, zipimport would compile the file and drop the result.
"""

from __future__ import annotations

import atexit
import gc
import os
import sys
import zipimport

_DIRECTORY = os.path.dirname(os.path.dirname(__file__))
# A task builds large trees of data without cycles. By default, Python would search them every 700 allocations.
ALLOCATIONS_PER_COLLECTION = 100_000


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
    # What is imported lives as long as the process. Searching it for garbage, while loading and at exit, finds none.
    gc.freeze()
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
