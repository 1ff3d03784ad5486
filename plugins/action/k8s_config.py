from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ..module_utils.k8s._config_data import directory_files, split_source
from ..modules import k8s_config
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = k8s_config

    def prepare(self, args: dict[str, Any]) -> None:
        super().prepare(args)
        if not self.is_local:
            return
        for name in filter(args.get, ("files", "from_file")):
            args[name] = [found for source in _as_list(args[name]) for found in self._sources(source)]
        for name in filter(args.get, ("env_files", "from_env_file")):
            args[name] = [self._file(path) for path in _as_list(args[name])]
        if isinstance(args.get("tls"), Mapping):
            args["tls"] = {part: path and self._file(str(path)) for part, path in args["tls"].items()}

    def _file(self, name: str) -> str:
        return self.decrypted(self.find("files", name))

    def _sources(self, source: str) -> list[str]:
        key, name = split_source(source)
        if key:
            return [f"{key}={self._file(name)}"]
        path = self.find("files", name)
        return [self.decrypted(file) for file in (directory_files(path) if os.path.isdir(path) else [path])]


def _as_list(value: object) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else str(value).split(",")
