"""Where a strategic merge patch, or the JSON merge patch that stands in for it, would lose something."""

from __future__ import annotations

from typing import Any

from ..._runtime.data import Object, dig
from ..groups import is_custom
from ..keyed_lists import CONTAINER_LISTS, MissingKey
from .patch_strategies import Strategy, merging_only, strategy_for


def would_fold_items(patch: Object, live: Object) -> bool:
    """Tell whether the server would merge items of a list into one because they share a key, as 53/TCP and 53/UDP."""
    if is_custom(str(patch.get("apiVersion"))) or _has_directives(patch):
        return False
    try:
        return _shares_keys(patch, live, strategy_for(patch, custom=False))
    except MissingKey:  # The server words that better.
        return False


def as_merge_patch(patch: Object, live: Object) -> Object:
    """Merge a strategic patch here, keeping every item, and return the JSON merge patch that gives that result."""
    from .three_way import merged_value, patch_between

    strategy = merging_only(strategy_for(patch, custom=False))
    return patch_between(live, merged_value({}, patch, live, strategy, patch["kind"]))


def _shares_keys(patch: Any, live: Any, strategy: Strategy) -> bool:
    if isinstance(patch, dict) and isinstance(live, dict):
        return any(_shares_keys(patch.get(name), live.get(name), inner) for name, inner in strategy.fields.items())
    if not (strategy.merge_key and isinstance(patch, list) and isinstance(live, list)):
        return False
    from .three_way import merge_keys

    patch_keys, live_keys = merge_keys(patch, strategy, ""), merge_keys(live, strategy, "")
    if any(patch_keys.count(key) > 1 or live_keys.count(key) > 1 for key in patch_keys):
        return True
    live_items = dict(zip(live_keys, live))
    return any(_shares_keys(item, live_items.get(key), strategy) for key, item in zip(patch_keys, patch))


def _has_directives(value: Any) -> bool:
    if isinstance(value, dict):
        return any(key.startswith("$") or _has_directives(inner) for key, inner in value.items())
    return isinstance(value, list) and any(map(_has_directives, value))


def merge_patch_is_harmful(patch: Any, live: Any, containers_are_partial: bool, key: str = "") -> bool:
    """Tell whether sending a strategic patch as a JSON merge would drop a container, a volume or a mount."""
    if isinstance(patch, dict) and isinstance(live, dict):
        return any(
            merge_patch_is_harmful(value, live.get(name), containers_are_partial, name) for name, value in patch.items()
        )
    if key not in (*CONTAINER_LISTS, "volumes", "volumeMounts") or not isinstance(patch, list) or not live:
        return False
    if key in CONTAINER_LISTS and containers_are_partial:
        return True
    field = "mountPath" if key == "volumeMounts" else "name"
    given = {str(dig(item, field)): item for item in patch}
    for item in live:
        replacement = given.get(str(dig(item, field)))
        if replacement is None:
            return True
        if merge_patch_is_harmful(
            replacement.get("volumeMounts") or [], item.get("volumeMounts"), False, "volumeMounts"
        ):
            return True
    return False
