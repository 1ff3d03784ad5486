"""Client-side apply: the three-way merge, and the annotation that it keeps."""

from __future__ import annotations

import json
from typing import Any

from ..._data import Object, as_text, deep_merge, dig, same
from ..._masking.secret_objects import LAST_APPLIED
from .._objects.keyed_lists import CONTAINER_LISTS, KEYS, by_key


def annotated(document: Object) -> Object:
    record = json.dumps(document, sort_keys=True, separators=(",", ":"), default=as_text)
    return deep_merge(document, {"metadata": {"annotations": {LAST_APPLIED: record}}})


def apply_patch(document: Object, live: Object) -> Object:
    """Return the JSON merge patch that applies the document; it is empty when there is nothing to do."""
    desired = annotated(document)
    try:
        last = json.loads(dig(live, "metadata", "annotations", LAST_APPLIED) or "null")
    except ValueError:
        last = None
    if not isinstance(last, dict):
        return desired
    return _patch_between(live, _merged(last, desired, live, document["kind"]))


def _merged(last: Object, desired: Object, live: Object, position: str) -> Object:
    merged = {key: value for key, value in live.items() if key in desired or last.get(key) is None}
    for key, value in desired.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = _merged_value(last.get(key), value, live.get(key), f"{position}.{key}")
    return merged


def _merged_value(last: Any, desired: Any, live: Any, position: str) -> Any:
    if isinstance(desired, dict) and isinstance(live, dict):
        return _merged(last if isinstance(last, dict) else {}, desired, live, position)
    if position not in KEYS or not last or not all(isinstance(value, list) for value in (last, desired, live)):
        return desired
    last, desired, live = (by_key(items, position) for items in (last, desired, live))
    ours = [
        _merged(last[key], item, live[key], position) if key in last and key in live else item
        for key, item in desired.items()
    ]
    return ours + [item for key, item in live.items() if key not in desired and key not in last]


def _patch_between(live: Object, target: Object) -> Object:
    patch: Object = {key: None for key in live if key not in target}
    for key, value in target.items():
        if key in live and (value is live[key] or same(value, live[key])):
            continue
        nested = isinstance(value, dict) and isinstance(live.get(key), dict)
        patch[key] = _patch_between(live[key], value) if nested else value
    return patch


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
