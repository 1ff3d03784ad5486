"""The `ignore_fields` option: fields of an existing object that are left to other writers."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from ..._runtime.data import Object
from ..fieldpath import FieldPath, Selection, Step
from .patch_strategies import by_usual_key

_MISSING: Any = object()
_SECRET_VALUES = re.compile(r"^(\{?\$?\.?)(?:data|stringData)\b")


def ignored_paths(texts: Iterable[str] | None) -> tuple[FieldPath, ...]:
    """A Secret's values are written as `stringData` and stored as `data`, so a path into one covers both."""
    spellings = [
        _SECRET_VALUES.sub(rf"\g<1>{name}", text.strip()) for text in texts or () for name in ("data", "stringData")
    ]
    return tuple(FieldPath(text, "ignore_fields") for text in dict.fromkeys(spellings))


def with_fields_of(source: Object, target: Object, paths: Sequence[FieldPath]) -> Object:
    """Return `target` with the values that `source` has at these paths, and without those that it lacks there.

    A list item that only `target` has stays as it is, as a new object does.
    """
    for path in paths:
        target = _grafted(source, target, path.steps, erase=False)
    return target


def without_fields_of(source: Object, target: Object, paths: Sequence[FieldPath]) -> Object:
    """Return `target` without these paths. Here too, a list item that only `target` has stays as it is."""
    for path in paths:
        target = _grafted(source, target, path.steps, erase=True)
    return target


def _grafted(source: Any, target: Any, steps: Sequence[Step], erase: bool) -> Any:
    if not steps:
        return _MISSING if erase else source
    step, rest = steps[0], steps[1:]
    if not isinstance(step, str):
        return _grafted_items(source, target, step, rest, erase)
    if not (isinstance(target, dict) or target is _MISSING or target is None):
        return target
    fields = dict(target) if isinstance(target, dict) else {}
    source_value = source.get(step, _MISSING) if isinstance(source, dict) else _MISSING
    value = _grafted(source_value, fields.get(step, _MISSING), rest, erase)
    if value is not _MISSING:
        return {**fields, step: value}
    if step not in fields:
        return target
    del fields[step]
    return fields


def _grafted_items(source: Any, target: Any, select: Selection, rest: Sequence[Step], erase: bool) -> Any:
    source_items = source if isinstance(source, list) else []
    target_items = target if isinstance(target, list) else []
    in_source, in_target = by_usual_key(source_items), by_usual_key(target_items)
    selected: set[Hashable] = set()
    for indexed in (in_source, in_target):
        identities = list(indexed)
        selected.update(identities[index] for index in select(list(indexed.values())))
    grafted = []
    for identity, item in in_target.items():
        counterpart = in_source.pop(identity, _MISSING)
        is_grafted = identity in selected and counterpart is not _MISSING
        grafted.append(_grafted(counterpart, item, rest, erase) if is_grafted else item)
    # A path that ends at an item also keeps that item from being removed.
    if not rest and not erase:
        grafted += [item for identity, item in in_source.items() if identity in selected]
    return [item for item in grafted if item is not _MISSING] if grafted else target
