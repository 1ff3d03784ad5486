"""Options that this collection's modules share and the public specs lack."""

from __future__ import annotations

from .._module import Options
from ..args_common import AUTH_ARG_SPEC

# What every member of the k8s action group accepts.
CONNECTION_OPTIONS: Options = {
    **AUTH_ARG_SPEC,
    "request_timeout": {"type": "float"},
    "use_context_namespace": {"type": "bool", "default": False},
}

STRICT_WAIT_OPTIONS: Options = {
    "wait_strict": {"type": "bool", "default": False},
    "wait_fields": {
        "type": "list",
        "elements": "dict",
        "options": {"path": {"type": "str", "required": True}, "value": {"type": "raw"}},
    },
}
