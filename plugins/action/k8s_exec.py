from __future__ import annotations

import os

from ..module_utils._runtime.errors import CoreException
from ..modules import k8s_exec
from ..plugin_utils._action import ModuleAction
from ..plugin_utils._controller_files import ControllerFiles
from ..plugin_utils._file_options import KUBECONFIG, Arguments


def _input_file(files: ControllerFiles, name: object, args: Arguments) -> object:
    """Look beside the playbook first, where `stdout_file` writes, so that a restore reads the dump of that name."""
    path = os.path.join(files.playbook_directory, str(name))
    if not os.path.exists(path):
        try:
            path = files.find(str(name))
        except CoreException:
            return name  # The module reports it, and in check mode only warns.
    return files.decrypted(os.path.abspath(path))


class ActionModule(ModuleAction):
    module = k8s_exec
    file_options = {**KUBECONFIG, "stdin_file": _input_file}
