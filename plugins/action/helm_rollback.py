from ..modules import helm_rollback
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = helm_rollback
    libraries = ("pyyaml",)
    # A variable that turned out null must not choose the previous revision.
    empty_targets = {"to_revision": 0}
