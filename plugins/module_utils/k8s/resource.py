"""Public: from a task's options to its documents."""

from __future__ import annotations

from .._objects.documents import (
    ResourceDefinition,
    create_definitions,
    flatten_list_kind,
    load_definitions,
    merge_params,
)

__all__ = ["ResourceDefinition", "create_definitions", "flatten_list_kind", "load_definitions", "merge_params"]
