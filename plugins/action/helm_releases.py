from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._helm.several.items import completed
from ..module_utils._runtime.module import Result
from ..modules import helm_releases
from ..plugin_utils._controller_files import ControllerFiles
from ..plugin_utils._file_options import KUBECONFIG, Arguments, FileOptions
from ..plugin_utils._helm_files import SOURCE_FILES
from . import helm


def _resolved(options: FileOptions, files: ControllerFiles, given: Arguments) -> dict[str, Any]:
    return {name: resolve(files, given[name], given) for name, resolve in options.items() if given.get(name)}


def _kubeconfigs(files: ControllerFiles, value: object, args: Arguments) -> object:
    if isinstance(value, list):
        return [_kubeconfigs(files, item, args) for item in value]
    return {**value, **_resolved(KUBECONFIG, files, value)} if isinstance(value, Mapping) else value


def _sources(files: ControllerFiles, releases: list[Arguments], args: Arguments) -> object:
    return [
        {**item, **_resolved(SOURCE_FILES, files, whole)} if _is_from_controller(whole) else item
        for item, whole in zip(releases, completed(args))
    ]


def _is_from_controller(item: Arguments) -> bool:
    return "remote_src" in item and not boolean(item["remote_src"], strict=False)


class ActionModule(helm.ActionModule):
    module = helm_releases
    file_options = {**KUBECONFIG, "defaults": _kubeconfigs, "releases": _kubeconfigs}
    source_options = {"releases": _sources}

    def _prepare_and_run(self, args: dict[str, Any], variables: dict[str, Any], files: ControllerFiles) -> Result:
        items = list(completed(args))
        if any(map(_is_from_controller, items)):
            # The task's own option makes the action look for files, so no item may inherit it any more.
            args["releases"] = [
                {**item, "remote_src": whole.get("remote_src", True)} for item, whole in zip(args["releases"], items)
            ]
            args["remote_src"] = False
        return super()._prepare_and_run(args, variables, files)
