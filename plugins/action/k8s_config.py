from __future__ import annotations

import os
from collections.abc import Mapping

from ..module_utils._objects.config_data import directory_files, link_warning, split_source
from ..modules import k8s_config
from ..plugin_utils._action import ModuleAction
from ..plugin_utils._controller_files import ControllerFiles
from ..plugin_utils._file_options import Arguments, as_list


def _data_files(files: ControllerFiles, sources: object, args: Arguments) -> list[str]:
    """Resolve entries that are a file, a directory or `key=file`."""
    resolved = []
    for source in as_list(sources):
        key, name = split_source(source)
        path = files.find(name)
        if key:
            resolved.append(f"{key}={files.decrypted(path)}")
        elif os.path.isdir(path):
            resolved.append(_data_directory(files, path))
        else:
            resolved.append(files.decrypted(path))
    return resolved


def _data_directory(files: ControllerFiles, directory: str) -> str:
    paths = directory_files(directory)
    if not files.keeps_links:
        for link in filter(os.path.islink, paths):
            files.warn(link_warning(link))
    return files.decrypted_directory(directory, paths)


def _env_files(files: ControllerFiles, names: object, args: Arguments) -> list[str]:
    return [files.decrypted(files.find(name)) for name in as_list(names)]


def _tls_files(files: ControllerFiles, tls: object, args: Arguments) -> object:
    if not isinstance(tls, Mapping):
        return tls
    found = {part: files.decrypted(files.find(str(name))) for part, name in tls.items() if name}
    return {**tls, **found}


class ActionModule(ModuleAction):
    module = k8s_config
    source_options = {
        "files": _data_files,
        "from_file": _data_files,
        "env_files": _env_files,
        "from_env_file": _env_files,
        "tls": _tls_files,
    }
