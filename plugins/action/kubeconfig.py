from ..modules import kubeconfig
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = kubeconfig
    libraries = ("pyyaml",)
