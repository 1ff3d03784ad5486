"""What every module stands on. Python runs this file before the rest, so it sets up a module's own process.

There our files come from a zip file, and compiling them takes longer than the task. So a private file is loaded
when one of its names is first used. `from . import preflight` costs a task without that option nothing, while
`from .preflight import check` loads the file at once.
"""

from __future__ import annotations

import atexit
import gc
import os
import sys
import threading
import zipimport
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import bytecode

_DIRECTORY = os.path.dirname(os.path.dirname(__file__))
_LOADING = threading.RLock()
# A task builds large trees of data without cycles. By default, Python would search them every 700 allocations.
ALLOCATIONS_PER_COLLECTION = 100_000


class _Unloaded(ModuleType):
    """Before Python 3.12.3, importlib's LazyLoader would show other threads a module that is half loaded."""

    def __getattribute__(self, name: str) -> Any:
        if not name.startswith("__"):
            with _LOADING:
                if isinstance(self, _Unloaded):
                    _load(self)
                    self.__class__ = ModuleType  # type: ignore[assignment]
        return ModuleType.__getattribute__(self, name)


class _Importer(zipimport.zipimporter):
    def get_filename(self, fullname: str) -> str:
        """To learn the name, zipimport would compile the file and drop the result."""
        path = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(path, "__init__.py") if self.is_package(fullname) else f"{path}.py"

    def create_module(self, spec: ModuleSpec) -> Any:
        is_private_file = ".module_utils._" in spec.name and not self.is_package(spec.name)
        return _Unloaded(spec.name) if is_private_file else None

    def exec_module(self, module: ModuleType) -> None:
        if not isinstance(module, _Unloaded):
            _load(module)


def load_everything() -> None:
    """A process that outlives the module calls this first, because Ansible then deletes the zip file."""
    while unloaded := [module for module in tuple(sys.modules.values()) if isinstance(module, _Unloaded)]:
        hasattr(unloaded[0], "anything")


def _load(module: Any) -> None:
    loader = module.__loader__
    name = loader.get_filename(module.__name__).removeprefix(loader.archive + os.sep)
    exec(bytecode.code_of(name, loader.get_data(name)), module.__dict__)


def _importer_for(path: str) -> _Importer:
    if not path.startswith(_DIRECTORY):
        raise ImportError("The path is not in this collection.")
    return _Importer(path)


if isinstance(__spec__ and __spec__.loader, zipimport.zipimporter):
    sys.path_hooks.insert(0, _importer_for)
    # The packages that led here have their importers already.
    sys.path_importer_cache.update({path: _Importer(path) for path in sys.path_importer_cache if _DIRECTORY in path})
    # What is imported lives as long as the process. Searching it for garbage, while loading and at exit, finds none.
    gc.freeze()
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
