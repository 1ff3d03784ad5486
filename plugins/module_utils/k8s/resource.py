"""Public: from a task's options to its documents."""

from __future__ import annotations

from .._objects.documents import Defaults, Source
from .._runtime.data import Object
from .._runtime.module import Params


def create_definitions(params: Params) -> list[Object]:
    """Return the documents, with lists expanded and with gaps filled from the options."""
    return Source.of(params).load()


def merge_params(definition: Object, params: Params) -> Object:
    """Fill the definition's gaps in place."""
    return Defaults.of(params).fill(definition)


def flatten_list_kind(definition: Object, params: Params) -> list[Object]:
    return Defaults.of(params).items_of(definition)
