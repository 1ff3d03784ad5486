"""The options that decide how one object is written."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._cluster import server_side as server_side_apply
from .._cluster.waiting.wait import Wait
from .._objects import fieldpath
from .._objects.merging import ignore_fields as ignoring
from .._runtime.data import Object, without_none
from .._runtime.module import Params


@dataclass(frozen=True)
class WriteOptions:
    # `state: patched`, which creates nothing.
    must_exist: bool = False
    apply: bool = False
    # None for a client-side apply.
    server_side: server_side_apply.ServerSideApply | None = None
    force: bool = False
    create_only: bool = False
    ignore_fields: tuple[fieldpath.FieldPath, ...] = ()
    merge_types: tuple[str, ...] = ()
    recreate: bool = False
    delete_options: Object = field(default_factory=dict)
    # Bounds the waits that a write needs, whether or not the task waits.
    wait: Wait = field(default_factory=Wait)
    # Changes only the requests, and never the outcome.
    expects_no_change: bool = False

    @classmethod
    def of(cls, params: Params) -> WriteOptions:
        """Read the options, of which any may be missing."""
        server_side = None
        if params.get("apply") and (given := params.get("server_side_apply")):
            server_side = server_side_apply.ServerSideApply(given["field_manager"], given.get("force_conflicts"))
        return cls(
            must_exist=params.get("state") == "patched",
            apply=bool(params.get("apply")),
            server_side=server_side,
            force=bool(params.get("force")),
            create_only=bool(params.get("create_only")),
            ignore_fields=ignoring.ignored_paths(params["ignore_fields"]) if params.get("ignore_fields") else (),
            merge_types=tuple(params.get("merge_type") or ()),
            recreate=bool(params.get("recreate")),
            delete_options=_delete_options(params.get("delete_options") or {}),
            wait=Wait.of(params),
        )

    @property
    def creation_method(self) -> str:
        return "apply" if self.apply else "create"

    @property
    def update_method(self) -> str:
        if self.apply:
            return "apply"
        return "replace" if self.force else "update"


def _delete_options(given: Object) -> Object:
    options = without_none(given)
    if preconditions := without_none(options.pop("preconditions", {})):
        options["preconditions"] = preconditions
    return options
