from ..modules import k8s_run
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = k8s_run
    empty_targets = {"target_pod": ""}
