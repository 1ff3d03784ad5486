from ..modules import helm_repository
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = helm_repository
    libraries = ("pyyaml",)
