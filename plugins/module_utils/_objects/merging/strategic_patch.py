"""Merges a strategic patch on this side, where the server's merge would lose an item or give an invalid object."""

from __future__ import annotations

from typing import Any

from ..._runtime.data import Object, dig
from ..groups import is_custom
from . import three_way
from .patch_strategies import MissingKey, Strategy, by_key, merge_keys, merging_only, strategy_for


def patched(patch: Object, live: Object) -> Object:
    """Return the object after a strategic patch that keeps every item."""
    return three_way.merged_mapping({}, patch, live, merging_only(strategy_for(patch)), patch["kind"])


def patched_document(patch: Object, document: Object) -> Object:
    """Like `patched`, for a patch that names no kind. Raise MissingKey for a list item that cannot be identified."""
    patch = {"apiVersion": document.get("apiVersion"), "kind": document["kind"], **patch}
    strategy = merging_only(strategy_for(document))
    return three_way.merged_mapping(patch, patch, without_rivals(patch, document), strategy, document["kind"])


def would_fold_items(patch: Object, live: Object) -> bool:
    """Tell whether the server would merge items of a list into one because they share a key, as 53/TCP and 53/UDP."""
    try:
        return _shares_keys(patch, live, strategy_for(patch)) and _can_merge_here(patch)
    except MissingKey:  # The server words that better.
        return False


def without_rivals(patch: Object, live: Object) -> Object:
    """Return `live` without what cannot stand beside the patch, in the list items that the patch names.

    Such are a port of the same name with another number, and a `value` that gives way to `valueFrom`.
    """
    try:
        return _without_rivals(patch, live, strategy_for(patch)) if _can_merge_here(patch) else live
    except MissingKey:
        return live


def _can_merge_here(patch: Object) -> bool:
    return not (is_custom(str(patch.get("apiVersion"))) or has_directives(patch))


def has_directives(value: Any) -> bool:
    if isinstance(value, dict):
        return any(str(key).startswith("$") or has_directives(inner) for key, inner in value.items())
    return isinstance(value, list) and any(map(has_directives, value))


def _shares_keys(patch: Any, live: Any, strategy: Strategy) -> bool:
    if isinstance(patch, dict) and isinstance(live, dict):
        return any(_shares_keys(patch.get(name), live.get(name), inner) for name, inner in strategy.fields.items())
    if not (strategy.merge_key and isinstance(patch, list) and isinstance(live, list)):
        return False
    patch_keys, live_keys = merge_keys(patch, strategy), merge_keys(live, strategy)
    if any(patch_keys.count(key) > 1 or live_keys.count(key) > 1 for key in patch_keys):
        return True
    live_items = dict(zip(live_keys, live))
    return any(_shares_keys(item, live_items.get(key), strategy) for key, item in zip(patch_keys, patch))


def _without_rivals(patch: Object, live: Object, strategy: Strategy) -> Object:
    chosen = {name for name, value in patch.items() if value is not None and strategy.is_alternative(name)}
    kept = {}
    for name, value in live.items():
        if chosen and name not in chosen and strategy.is_alternative(name):
            continue
        given, inner = patch.get(name), strategy.of(name)
        if isinstance(given, dict) and isinstance(value, dict):
            value = _without_rivals(given, value, inner)
        elif isinstance(given, list) and isinstance(value, list) and inner.merge_key:
            value = _without_rival_items(given, value, inner)
        kept[name] = value
    return kept


def _without_rival_items(patch: list[Object], live: list[Object], strategy: Strategy) -> list[Object]:
    given = by_key(patch, strategy)
    names = {dig(item, "name") or strategy.missing_name for item in patch} - {None}
    kept = []
    for key, item in by_key(live, strategy).items():
        if key in given:
            kept.append(_without_rivals(given[key], item, strategy))
        elif not (strategy.unique_names and (item.get("name") or strategy.missing_name) in names):
            kept.append(item)
    return kept
