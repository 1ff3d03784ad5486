from ..modules import k8s_cp
from ..plugin_utils._action import ModuleAction
from ..plugin_utils._file_options import KUBECONFIG, upload_source


class ActionModule(ModuleAction):
    module = k8s_cp
    file_options = {**KUBECONFIG, "local_path": upload_source}
