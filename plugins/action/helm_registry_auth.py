from ..modules import helm_registry_auth
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = helm_registry_auth
    libraries = ("pyyaml",)
