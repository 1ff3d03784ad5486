from ..modules import k8s_certificate
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = k8s_certificate
