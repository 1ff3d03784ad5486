"""Lets Python cache the bytecode of our private files. Ansible's loader compiles over a hundred of them in each run."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location

_PLUGINS = __name__.rpartition(".")[0]
_PRIVATE = (f"{_PLUGINS}.module_utils._", f"{_PLUGINS}.plugin_utils._")


class _PrivateFiles:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not name.startswith(_PRIVATE):
            return None
        file = os.path.join(path[0], f"{name.rpartition('.')[2]}.py")
        return spec_from_file_location(name, file) if os.path.isfile(file) else None


# It has to come before Ansible's finder, and no earlier: ansible-test keeps the first place for its own.
for _position, _finder in enumerate(sys.meta_path):
    if type(_finder).__name__ == "_AnsibleCollectionFinder":
        sys.meta_path.insert(_position, _PrivateFiles())
        break
