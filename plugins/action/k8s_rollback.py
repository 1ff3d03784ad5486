from ..modules import k8s_rollback
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = k8s_rollback
    empty_targets = {"name": "", "namespace": "", "label_selectors": [""], "field_selectors": [""]}
