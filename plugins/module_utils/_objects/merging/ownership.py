"""Hands the fields of our client-side apply over to a server-side apply, by editing `metadata.managedFields`."""

from __future__ import annotations

import json
from typing import Any

from ..._runtime.data import Object, deep_merge, dig
from ..._runtime.masking.secret_objects import LAST_APPLIED
from ..string_data import as_stored
from .three_way import annotated, last_applied

# The server names the manager of a write that is no server-side apply after the User-Agent.
OUR_MANAGER = "OpenAPI-Generator"
_KUBECTL_MANAGER = "kubectl-client-side-apply"
_ANNOTATION_FIELD = ("fieldsV1", "f:metadata", "f:annotations", f"f:{LAST_APPLIED}")
_MISSING: Any = object()


def continues_client_side_apply(document: Object, live: Object, manager: str) -> bool:
    """Tell whether this is the first server-side apply of what we have applied client-side so far.

    A manager that owns fields already, or whose document shares none with ours, writes beside that apply.
    """
    entries = dig(live, "metadata", "managedFields") or []
    if any(entry.get("manager") == manager and entry.get("operation") == "Apply" for entry in entries):
        return False
    annotated_by_us = any(
        entry.get("manager") == OUR_MANAGER and dig(entry, *_ANNOTATION_FIELD) is not None for entry in entries
    )
    return annotated_by_us and _overlap(_content(as_stored(last_applied(live))), _content(as_stored(document)))


def is_client_side_manager(name: object) -> bool:
    return name in (OUR_MANAGER, _KUBECTL_MANAGER)


def handed_over(document: Object, live: Object, manager: str) -> list[Object]:
    """Return the new managedFields. What a plain patch has added under the same manager's name stays with that."""
    applied = [annotated(as_stored(last_applied(live))), as_stored(document)]
    entries = []
    taken: Object = {}
    for entry in live["metadata"]["managedFields"]:
        is_client_side = is_client_side_manager(entry.get("manager")) and entry.get("operation") == "Update"
        if not is_client_side or entry.get("subresource"):
            entries.append(entry)
            continue
        ours, left = _split(entry.get("fieldsV1") or {}, applied, in_list_item=False)
        taken = deep_merge(taken, ours)
        if left:
            entries.append({**entry, "fieldsV1": left})
    new = {"manager": manager, "operation": "Apply", "apiVersion": live["apiVersion"], "fieldsType": "FieldsV1"}
    return [*entries, {**new, "fieldsV1": taken}]


def _split(fields: Object, documents: list[Any], in_list_item: bool) -> tuple[Object, Object]:
    """Split a set of managed fields into those that one of the documents has, and the rest."""
    taken: Object = {}
    left: Object = {}
    for name, inner in fields.items():
        values = [value for document in documents if (value := _value_of(document, name)) is not _MISSING]
        # The defaults of a list item go with it. Left behind, they would keep half of a removed item alive.
        is_default = in_list_item and name.startswith("f:") and not inner
        if name == "." or is_default or (values and not inner):
            taken[name] = inner
        elif not values:
            left[name] = inner
        else:
            inner_taken, inner_left = _split(inner, values, in_list_item or name.startswith("k:"))
            if inner_taken:
                taken[name] = inner_taken
            if inner_left:
                left[name] = inner_left
    return taken, left


def _value_of(document: Any, name: str) -> Any:
    """Follow one step of a managed field: `f:` names a key, `k:` the keys of a list item, and `v:` a plain item."""
    prefix, text = name[:2], name[2:]
    if prefix == "f:":
        return document.get(text, _MISSING) if isinstance(document, dict) else _MISSING
    if prefix not in ("k:", "v:") or not isinstance(document, list):
        return _MISSING
    wanted = json.loads(text)
    for item in document:
        if prefix == "v:" and item == wanted:
            return item
        if prefix == "k:" and isinstance(item, dict) and wanted.items() <= {"protocol": "TCP", **item}.items():
            return item
    return _MISSING


def _content(document: Object) -> Object:
    metadata = {
        key: value for key, value in (document.get("metadata") or {}).items() if key not in ("name", "namespace")
    }
    fields = {key: value for key, value in document.items() if key not in ("apiVersion", "kind")}
    return {**fields, "metadata": metadata}


def _overlap(left: Any, right: Any) -> bool:
    if not (isinstance(left, dict) and isinstance(right, dict)):
        return True
    return any(_overlap(left[key], right[key]) for key in left.keys() & right.keys())
