"""Opens the store of this run on the controller."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from ansible import constants
from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._runtime.errors import CoreException
from ..module_utils._runtime.store import RunStore

_SWITCH = "kubernetes_core_reuse_credentials"


def run_store(variables: Mapping[str, Any], render: Callable[[Any], Any]) -> RunStore:
    given = render(variables[_SWITCH]) if _SWITCH in variables else os.environ.get(_SWITCH.upper())
    try:
        reuse = None if given in (None, "") else bool(boolean(given))
    except TypeError:
        raise CoreException(f"{_SWITCH} must be true or false, not {given!r}") from None
    return RunStore(str(constants.DEFAULT_LOCAL_TMP), reuse)
