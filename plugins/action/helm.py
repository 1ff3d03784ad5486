from __future__ import annotations

from ..modules import helm
from ..plugin_utils._action import ModuleAction


class ActionModule(ModuleAction):
    module = helm
    libraries = ("pyyaml",)
