from ..modules import k8s_log
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = k8s_log
