from __future__ import annotations

from ..modules import helm
from ..plugin_utils._action import ModuleAction
from ..plugin_utils._helm_files import SOURCE_FILES


class ActionModule(ModuleAction):
    module = helm
    libraries = ("pyyaml",)
    source_options = SOURCE_FILES
    searches_sources_by_default = False
