from ..modules import k8s_scale
from ..plugin_utils._action import EMPTY_NAME_OR_DOCUMENTS, ModuleAction
from ..plugin_utils._file_options import KUBECONFIG, manifest_source


class ActionModule(ModuleAction):
    module = k8s_scale
    file_options = {**KUBECONFIG, "src": manifest_source}
    empty_targets = {**EMPTY_NAME_OR_DOCUMENTS, "namespace": "", "label_selectors": [""]}
