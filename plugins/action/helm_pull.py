from ..modules import helm_pull
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = helm_pull
    libraries = ("pyyaml",)
