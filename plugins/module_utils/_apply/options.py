"""The options of the k8s module, read once. A caller from another collection may lack any of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._cluster.client.discovery import Resource
from .._cluster.client.pool import MAX_CONCURRENCY
from .._cluster.waiting.wait import Progress, Wait
from .._objects.diff import DiffStyle
from .._objects.targets import real_selectors
from .._runtime.data import Object
from .._runtime.errors import CoreException
from .write_options import WriteOptions


@dataclass(frozen=True)
class TaskOptions:
    state: str
    write: WriteOptions
    preflight: bool
    append_hash: bool
    label_selectors: tuple[str, ...]
    hidden_fields: tuple[str, ...]
    subresource: str | None
    field_validation: str | None
    continue_on_error: bool
    concurrency: int
    wait: Wait | None
    wait_skip_kinds: tuple[str, ...]
    validate: Object | None
    check_mode: bool
    diff: DiffStyle | None

    def wait_for(self, resource: Resource) -> Wait | None:
        """Return the wait for an object of this resource, if it is awaited."""
        names = {resource.kind, resource.group_kind, resource.plural, resource.singular, *resource.short_names}
        return None if self.check_mode or names.intersection(self.wait_skip_kinds) else self.wait

    @classmethod
    def of(cls, params: Mapping[str, Any], module: Any, progress: Progress | None = None) -> TaskOptions:
        _refuse_contradictions(params)
        return cls(
            state=params.get("state") or "present",
            write=WriteOptions.of(params, progress),
            preflight=bool(params.get("preflight")),
            append_hash=bool(params.get("append_hash")),
            label_selectors=_label_selectors(params),
            hidden_fields=tuple(params.get("hidden_fields") or ()),
            subresource=params.get("subresource"),
            field_validation=(params.get("field_validation") or "").capitalize() or None,
            continue_on_error=bool(params.get("continue_on_error")),
            concurrency=params.get("concurrency") or 1,
            wait=Wait.of(params, progress) if params.get("wait") else None,
            wait_skip_kinds=tuple(params.get("wait_skip_kinds") or ()),
            validate=params.get("validate"),
            check_mode=bool(getattr(module, "check_mode", False)),
            diff=DiffStyle.if_asked(params, module),
        )


def _label_selectors(params: Mapping[str, Any]) -> tuple[str, ...]:
    """A deletion ignores blank selectors. Where they are all that filters documents, they stay and match none."""
    given = params.get("label_selectors") or ()
    if params.get("state") == "absent":
        return tuple(real_selectors(given))
    return tuple(real_selectors(given) or given)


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
    "create_only": ("state=absent", "state=patched", "force", "recreate", "subresource", "ignore_fields"),
    "ignore_fields": ("state=absent", "subresource"),
    "preflight": ("continue_on_error",),
    "prune": ("state=patched", "label_selectors", "generate_name", "subresource", "delete_all"),
    "recreate": ("state=absent", "state=patched", "subresource"),
    "subresource": ("state=absent", "client-side apply", "generate_name", "append_hash"),
    "subresource=token": ("state=patched", "apply", "force", "merge_type", "wait"),
    "wait_fail_fields": ("state=absent",),
    "wait_fields": ("state=absent",),
}
