from ..modules import helm_plugin_info
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = helm_plugin_info
    libraries = ("pyyaml",)
