from ..modules import helm_plugin
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = helm_plugin
    libraries = ("pyyaml",)
