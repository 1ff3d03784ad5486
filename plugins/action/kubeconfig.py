from __future__ import annotations

from typing import Any, NoReturn

from ..modules import kubeconfig
from ..plugin_utils._action import ModuleAction
from ..plugin_utils._worker import Declined


class ActionModule(ModuleAction):
    module = kubeconfig
    libraries = ("pyyaml",)

    def _run_in_worker(self, args: dict[str, Any], variables: dict[str, Any]) -> NoReturn:
        raise Declined("only AnsibleModule adds the owner and the mode of dest to a result")
