from ..modules import k8s_info
from ..plugin_utils._action import ModuleAction
from ..plugin_utils._file_options import KUBECONFIG, manifest_source, upload_source


class ActionModule(ModuleAction):
    module = k8s_info
    # k8s_info takes only a kubeconfig, but other collections redirect the actions of their own modules here.
    file_options = {**KUBECONFIG, "src": manifest_source, "local_path": upload_source}
