"""The connection options of this collection's modules, which are more than those of the public spec."""

from __future__ import annotations

from ..._runtime.module import Options
from ...args_common import AUTH_ARG_SPEC

# What every member of the k8s action group accepts.
CONNECTION_OPTIONS: Options = {
    **AUTH_ARG_SPEC,
    "request_timeout": {"type": "float"},
    "retry_timeout": {"type": "float"},
    "use_context_namespace": {"type": "bool", "default": False},
}
