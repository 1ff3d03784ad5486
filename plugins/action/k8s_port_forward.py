from __future__ import annotations

import os
from typing import Any

from ..module_utils._pods.forward import RUN_PROCESS
from ..module_utils._runtime.module import Result
from ..modules import k8s_port_forward
from ..plugin_utils._action import ModuleAction
from ..plugin_utils._eligibility import is_local
from ..plugin_utils._worker import Declined


class ActionModule(ModuleAction):
    module = k8s_port_forward

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        with self._added_environment({RUN_PROCESS: str(os.getppid())} if is_local(self._connection) else {}):
            return super().run(tmp, task_vars)

    def _run_in_worker(self, args: dict[str, Any], variables: dict[str, Any]) -> Result:
        raise Declined("a copy of the worker would keep all of the play's variables in memory")
