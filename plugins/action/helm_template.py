from ..modules import helm_template
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = helm_template
    libraries = ("pyyaml",)
