"""Public: argument specs that match the doc fragments."""

from __future__ import annotations

from ._objects.arg_specs import (
    AUTH_ARG_SPEC,
    COMMON_ARG_SPEC,
    DELETE_OPTS_ARG_SPEC,
    NAME_ARG_SPEC,
    RESOURCE_ARG_SPEC,
    WAIT_ARG_SPEC,
)

__all__ = [
    "AUTH_ARG_SPEC",
    "COMMON_ARG_SPEC",
    "DELETE_OPTS_ARG_SPEC",
    "NAME_ARG_SPEC",
    "RESOURCE_ARG_SPEC",
    "WAIT_ARG_SPEC",
]
