"""What a plan knows about one object."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..._runtime.data import Object, dig
from ..groups import is_custom

_WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet")
_IMAGE_KEY = re.compile(r"image(name)?$", re.IGNORECASE)

# An object before and after a write. One that does not exist is empty.
Sides = tuple[Object, Object]


@dataclass(frozen=True)
class Edit:
    kind: str
    namespace: str | None
    name: str
    # delete, recreate, create or change.
    action: str
    # Both as they may be shown.
    before: Object
    after: Object
    restarts: bool

    @classmethod
    def between(
        cls, identity: tuple[str, str | None, str], real: Sides, shown: Sides, is_recreated: bool = False
    ) -> Edit:
        """What happens is judged by the real versions, because masks and hidden fields could cover a restart."""
        return cls(*identity, _action(*real, is_recreated), *shown, restarts(*real, is_recreated))

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"

    @property
    def new_images(self) -> set[str]:
        return {*_images(self.after.get("spec"))} - {*_images(self.before.get("spec"))}


def _action(before: Object, after: Object, is_recreated: bool) -> str:
    if not after:
        return "delete"
    if not before:
        return "create"
    return "recreate" if is_recreated else "change"


def restarts(before: Object, after: Object, is_recreated: bool = False) -> bool:
    """Tell whether Kubernetes replaces running containers. What an operator does about a custom object is unknown."""
    if not (before and after) or is_custom(str(after.get("apiVersion"))):
        return False
    old, new = before.get("spec") or {}, after.get("spec") or {}
    if after.get("kind") == "Pod":
        return is_recreated or list(_images(old)) != list(_images(new))
    if after.get("kind") not in _WORKLOADS or 0 in (old.get("replicas"), new.get("replicas")):
        return False
    if is_recreated:
        return True
    if new.get("paused") or dig(new, "updateStrategy", "type") == "OnDelete":
        return False
    return bool(_without_empty(old.get("template")) != _without_empty(new.get("template")))


def _without_empty(value: Any) -> Any:
    """A manifest's null, `[]` or `{}` is stored as no value."""
    if isinstance(value, list):
        return [_without_empty(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: _without_empty(item) for key, item in value.items()}
    return {key: item for key, item in fields.items() if item not in (None, [], {})}


def _images(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _images(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, str) and item and _IMAGE_KEY.search(key):
                yield item
            else:
                yield from _images(item)
