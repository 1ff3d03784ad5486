from ..modules import k8s
from ..plugin_utils._action import EMPTY_NAME_OR_DOCUMENTS, ModuleAction
from ..plugin_utils._file_options import manifest_source


class ActionModule(ModuleAction):
    module = k8s
    source_options = {"src": manifest_source}
    empty_targets = {**EMPTY_NAME_OR_DOCUMENTS, "namespace": "", "label_selectors": []}
