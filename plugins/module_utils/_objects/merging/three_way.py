"""Client-side apply: the three-way merge that `kubectl apply` has the server make, and the annotation that it keeps."""

from __future__ import annotations

import collections
import json
from collections.abc import Sequence
from typing import Any

from ..._runtime.data import Object, as_text, deep_merge, dig, same
from ..._runtime.masking.secret_objects import LAST_APPLIED
from ..fieldpath import FieldPath
from ..hidden_fields import hide_fields
from ..string_data import as_stored
from .ignore_fields import with_fields_of
from .patch_strategies import Items, MissingKey, Strategy, by_key, merge_keys, strategy_for

# What the server fills into a Deployment's strategy. Removing it would cost a write that changes nothing.
_STRATEGY_DEFAULTS = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}}


def annotated(document: Object, recorded: Object | None = None) -> Object:
    """Return the document with the annotation, which holds `recorded` or else the document itself."""
    recorded = recorded or document
    if _annotation(recorded):  # An exported manifest has one, which would nest.
        recorded = hide_fields(recorded, [f"metadata.annotations[{LAST_APPLIED}]"])
    text = json.dumps(recorded, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=as_text)
    return _with_annotation(document, text)


def _with_annotation(document: Object, text: str) -> Object:
    return deep_merge(document, {"metadata": {"annotations": {LAST_APPLIED: text}}})


def _annotation(document: Object) -> Any:
    return dig(document, "metadata", "annotations", LAST_APPLIED)


def last_applied(live: Object) -> Object:
    try:
        last = json.loads(_annotation(live) or "null")
    except ValueError:
        return {}
    return last if isinstance(last, dict) else {}


def applied(document: Object, live: Object, ignored: Sequence[FieldPath] = ()) -> Object:
    """Return the object after an apply, before its ignored fields are put back."""
    last = last_applied(live)
    # An edit of an ignored field must not change the annotation either.
    desired = annotated(document, with_fields_of(last, document, ignored))
    # Nor is another spelling of the same record a change.
    if _annotation(desired) != _annotation(live) and same(last_applied(desired), last):
        desired = _with_annotation(document, _annotation(live))
    return three_way_merge(last, desired, live)


def three_way_merge(last: Object, desired: Object, live: Object) -> Object:
    """Return `live` with the values of `desired`, and without what `last` had and `desired` no longer has."""
    if last.get("stringData") and live.get("data"):
        # Without it, `data` would count as dropped, with the keys of other writers.
        desired = {"data": {}, **desired}
    return merged_mapping(as_stored(last), as_stored(desired), live, strategy_for(desired), desired["kind"])


def without_nulls(value: Any) -> Any:
    """A null asks for no value. In a new object, the server would store it as an empty one."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    return value


def _merged_value(last: Any, desired: Any, live: Any, strategy: Strategy, position: str) -> Any:
    if isinstance(desired, dict) and isinstance(live, dict) and not strategy.replaces:
        return merged_mapping(last if isinstance(last, dict) else {}, desired, live, strategy, position)
    if not (isinstance(desired, list) and isinstance(live, list)):
        return without_nulls(desired)
    last = last if isinstance(last, list) else []
    if strategy.merges_values:
        return _merged_values(_by_value(last), _by_value(desired), _by_value(live))
    if not strategy.merge_key:
        return desired if same(desired, live) else without_nulls(desired)
    try:
        return _merged_items(last, desired, live, strategy, position)
    except MissingKey:
        if last:
            raise
        return without_nulls(desired)


def merged_mapping(last: Object, desired: Object, live: Object, strategy: Strategy, position: str) -> Object:
    merged = {key: value for key, value in live.items() if key in desired or last.get(key) is None}
    if strategy.retain_keys and any(value is not None for value in desired.values()):
        defaults = {} if desired.get("type") == "Recreate" else _STRATEGY_DEFAULTS
        merged = {key: value for key, value in merged.items() if key in desired or value == defaults.get(key)}
    for key, value in desired.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = _merged_value(last.get(key), value, live.get(key), strategy.of(key), f"{position}.{key}")
    return merged


def _merged_items(last: list[Any], desired: list[Any], live: list[Any], strategy: Strategy, position: str) -> list[Any]:
    counts = [collections.Counter(merge_keys(items, strategy, position)) for items in (last, desired, live)]
    # A change of an item's protocol is an edit, and not another item, if we have applied it or its name is the same.
    known = {*counts[0], *_keys_with_equal_names(desired, live, strategy)}
    unique = {key for key in known if all(count[key] <= 1 for count in counts)}
    last_items, desired_items, live_items = (by_key(items, strategy, unique) for items in (last, desired, live))
    for key, item in desired_items.items():
        if key in live_items:
            desired_items[key] = merged_mapping(last_items.get(key, {}), item, live_items[key], strategy, position)
        else:
            desired_items[key] = without_nulls(item)
    # The server puts new items into the places that removed ones leave at the end of the list, and orders from there.
    removed = [key for key in last_items if key in live_items and key not in desired_items]
    added = [key for key in desired_items if key not in live_items]
    return _in_server_order(last_items, desired_items, {**live_items, **dict.fromkeys(added[: len(removed)])})


def _keys_with_equal_names(desired: list[Object], live: list[Object], strategy: Strategy) -> set[str]:
    def named(items: list[Object]) -> set[tuple[str, str]]:
        return {(str(item[str(strategy.merge_key)]), str(item["name"])) for item in items if item.get("name")}

    return {key for key, name in named(desired) & named(live)}


def _merged_values(last: Items, desired: Items, live: Items) -> list[Any]:
    """kubectl leaves the order of such a set alone if it has nothing to add, remove or keep for others."""
    if desired.keys() == live.keys() and last.keys() <= desired.keys():
        return list(live.values())
    return _in_server_order(last, desired, live)


def _by_value(values: list[Any]) -> Items:
    return {str(value): value for value in values}


def _in_server_order(last: Items, desired: Items, live: Items) -> list[Any]:
    """Keep the document's order, and place other writers' items in it as the server does for a strategic patch."""
    positions = {key: position for position, key in enumerate(live)}
    theirs = collections.deque(key for key in live if key not in desired and key not in last)
    merged = []
    for key, item in desired.items():
        while theirs and key in positions and positions[theirs[0]] < positions[key]:
            merged.append(live[theirs.popleft()])
        merged.append(item)
    return merged + [live[key] for key in theirs]


def patch_between(live: Object, target: Object) -> Object:
    patch: Object = {key: None for key in live if key not in target}
    for key, value in target.items():
        if key in live and (value is live[key] or same(value, live[key])):
            continue
        nested = isinstance(value, dict) and isinstance(live.get(key), dict)
        patch[key] = patch_between(live[key], value) if nested else value
    return patch
