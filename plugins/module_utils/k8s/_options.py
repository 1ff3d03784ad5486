"""The options of the k8s module, read once. A caller from another collection may lack any of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._data import Object, without_none
from .._errors import CoreException
from .._libraries import require
from ._transport import MAX_CONCURRENCY
from ._wait import Wait


@dataclass(frozen=True)
class TaskOptions:
    state: str
    apply: bool
    # The query of a server-side apply, or None for a client-side one.
    server_side: Object | None
    force: bool
    merge_types: tuple[str, ...]
    append_hash: bool
    label_selectors: tuple[str, ...]
    delete_options: Object
    hidden_fields: tuple[str, ...]
    subresource: str | None
    recreate: bool
    field_validation: str | None
    continue_on_error: bool
    concurrency: int
    wait: Wait | None
    # What bounds a wait that a write needs, whether or not the task waits.
    patience: Wait
    diff: bool

    @classmethod
    def of(cls, params: Mapping[str, Any], module: Any) -> TaskOptions:
        _refuse_contradictions(params)
        server_side = params.get("server_side_apply") if params.get("apply") else None
        if server_side:
            require("kubernetes", "19.15.0", "to use server side apply")
            server_side = {"fieldManager": server_side["field_manager"], "force": server_side.get("force_conflicts")}
        delete_options = without_none(params.get("delete_options") or {})
        preconditions = without_none(delete_options.pop("preconditions", {}))
        return cls(
            state=params.get("state") or "present",
            apply=bool(params.get("apply")),
            server_side=server_side or None,
            force=bool(params.get("force")),
            merge_types=tuple(params.get("merge_type") or ()),
            append_hash=bool(params.get("append_hash")),
            # A blank selector selects everything, which nobody means who deletes by selector.
            label_selectors=tuple(selector for selector in params.get("label_selectors") or () if selector.strip()),
            delete_options={**delete_options, **({"preconditions": preconditions} if preconditions else {})},
            hidden_fields=tuple(params.get("hidden_fields") or ()),
            subresource=params.get("subresource"),
            recreate=bool(params.get("recreate")),
            field_validation=(params.get("field_validation") or "").capitalize() or None,
            continue_on_error=bool(params.get("continue_on_error")),
            concurrency=params.get("concurrency") or 1,
            wait=Wait.if_asked(params, module),
            patience=Wait.of(params, module),
            diff=bool(getattr(module, "_diff", False)),
        )


def _refuse_contradictions(params: Mapping[str, Any]) -> None:
    facts = {name for name, value in params.items() if value}
    facts.add(f"state={params.get('state') or 'present'}")
    if params.get("apply") and not params.get("server_side_apply"):
        facts.add("client-side apply")
    if params.get("subresource") == "token":
        facts.add("subresource=token")
    for option, rivals in _CONTRADICTIONS.items():
        for rival in rivals:
            if option in facts and rival in facts:
                raise CoreException(f"{option} cannot be used with {rival}")
    if params.get("concurrency") is not None and not 1 <= params["concurrency"] <= MAX_CONCURRENCY:
        raise CoreException(f"concurrency must be between 1 and {MAX_CONCURRENCY}")


_CONTRADICTIONS = {
    "prune": ("state=absent", "state=patched", "label_selectors", "generate_name", "subresource", "delete_all"),
    "recreate": ("state=absent", "state=patched", "subresource"),
    "subresource": ("state=absent", "client-side apply", "generate_name", "append_hash"),
    "subresource=token": ("state=patched", "apply", "force", "merge_type", "wait"),
    "wait_fields": ("state=absent",),
}
