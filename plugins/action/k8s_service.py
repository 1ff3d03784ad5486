from ..modules import k8s_service
from ..plugin_utils._action import ModuleAction
from ..plugin_utils._file_options import KUBECONFIG, manifest_source


class ActionModule(ModuleAction):
    module = k8s_service
    file_options = {**KUBECONFIG, "src": manifest_source}
    empty_targets = {"namespace": ""}
