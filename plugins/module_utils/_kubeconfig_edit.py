"""Changes to a kubeconfig, as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._data import Object, deep_merge, dig

SECTIONS = ("clusters", "users", "contexts")


def edited(config: Object, changes: Mapping[str, Any]) -> Object:
    """Return the kubeconfig after the changes, which are the options of the kubeconfig module."""
    known = {
        "apiVersion": "v1",
        "kind": "Config",
        "preferences": changes.get("preferences") or config.get("preferences") or {},
        **{section: _entries(config.get(section) or [], changes.get(section) or [], section) for section in SECTIONS},
        "current-context": changes.get("current_context") or config.get("current-context") or "",
    }
    return {**known, **{key: value for key, value in config.items() if key not in known}}


def _entries(existing: list[Any], changes: list[Object], section: str) -> list[Any]:
    entries = list(existing)
    for change in changes:
        if change.get("name") in (None, ""):
            continue
        given = {key: value for key, value in change.items() if key != "behavior"}
        # A name of digits is a number or text, depending on who wrote it.
        places = [index for index, entry in enumerate(entries) if str(dig(entry, "name")) == str(given["name"])]
        behavior = change.get("behavior")
        if behavior == "remove":
            entries = [entry for index, entry in enumerate(entries) if index not in places]
        elif not places:
            entries.append(given)
        elif behavior != "keep":
            for index in places:
                entries[index] = given if behavior == "replace" else _merged(entries[index], given, section[:-1])
    return entries


def _merged(entry: Object, given: Object, key: str) -> Object:
    settings = {key: given[key]} if given.get(key) is not None else {}
    others = {name: value for name, value in given.items() if name != key and name not in entry}
    return deep_merge(entry, {**others, **settings})
