from ..modules import helm_info
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = helm_info
    libraries = ("pyyaml",)
    # A variable that turned out null must not turn the task into a list of all releases.
    empty_targets = dict.fromkeys(("release_name", "name", "release_namespace", "namespace"), "")
