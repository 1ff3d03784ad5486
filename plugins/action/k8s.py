from __future__ import annotations

from typing import Any

from ..module_utils._apply.options import SHARED_BY_LOOP
from ..module_utils._runtime.module import Result
from ..modules import k8s
from ..plugin_utils._action import EMPTY_NAME_OR_DOCUMENTS, ModuleAction
from ..plugin_utils._controller_files import ControllerFiles
from ..plugin_utils._file_options import manifest_source
from ..plugin_utils._prune_loops import shares_a_set


class ActionModule(ModuleAction):
    module = k8s
    source_options = {"src": manifest_source}
    empty_targets = {**EMPTY_NAME_OR_DOCUMENTS, "namespace": "", "label_selectors": []}

    def _prepare_and_run(self, args: dict[str, Any], variables: dict[str, Any], files: ControllerFiles) -> Result:
        mark = {SHARED_BY_LOOP: "true"} if shares_a_set(self._task, self._templar, variables) else {}
        with self._added_environment(mark):
            return super()._prepare_and_run(args, variables, files)
