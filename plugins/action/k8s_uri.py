from __future__ import annotations

from ..modules import k8s_uri
from ..plugin_utils._action import ModuleAction
from ..plugin_utils._controller_files import ControllerFiles
from ..plugin_utils._file_options import KUBECONFIG, Arguments


def _pem_file(files: ControllerFiles, name: object, args: Arguments) -> str:
    return files.decrypted(files.find(str(name)))


class ActionModule(ModuleAction):
    module = k8s_uri
    file_options = {**KUBECONFIG, **dict.fromkeys(("ca_path", "url_client_cert", "url_client_key"), _pem_file)}
