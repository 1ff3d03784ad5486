"""Changes to a kubeconfig, as plain data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...._runtime.data import Object, deep_merge, dig

# Each list of a kubeconfig, and the key under which its entries hold their settings.
SECTIONS = {"clusters": "cluster", "users": "user", "contexts": "context"}

# kubectl refuses an entry that sets both keys of one of these pairs.
_EXCLUSIVE_KEYS = (
    ("certificate-authority", "certificate-authority-data"),
    ("certificate-authority", "insecure-skip-tls-verify"),
    ("certificate-authority-data", "insecure-skip-tls-verify"),
    ("client-certificate", "client-certificate-data"),
    ("client-key", "client-key-data"),
    ("token", "username"),
    ("token", "password"),
    ("tokenFile", "username"),
    ("tokenFile", "password"),
    ("exec", "auth-provider"),
)


def edited(config: Object, changes: Mapping[str, Any]) -> Object:
    """Return the kubeconfig after the changes, which are the options of the kubeconfig module."""
    result = {
        "apiVersion": "v1",
        "kind": "Config",
        "preferences": changes.get("preferences") or config.get("preferences") or {},
    }
    for section, kind in SECTIONS.items():
        result[section] = _edited_entries(config.get(section) or [], changes.get(section) or [], kind)
    result["current-context"] = changes.get("current_context") or config.get("current-context") or ""
    unknown = {key: value for key, value in config.items() if key not in result}
    return {**result, **unknown}


def unmentioned_entries(config: Object, changes: Mapping[str, Any]) -> Iterator[str]:
    """Describe each entry of the kubeconfig that none of the changes names."""
    for section, kind in SECTIONS.items():
        mentioned = {_name(change) for change in changes.get(section) or []}
        for entry in _entries_of(config, section):
            if _name(entry) not in mentioned:
                yield f"{kind} {_name(entry)}"


def conflicting_keys(config: Object, changes: Mapping[str, Any]) -> Iterator[str]:
    """Describe each pair of keys for which kubectl refuses an entry that the changes name."""
    for section, kind in SECTIONS.items():
        mentioned = {_name(change) for change in changes.get(section) or []}
        for entry in _entries_of(config, section):
            for first, second in _EXCLUSIVE_KEYS:
                if _name(entry) in mentioned and dig(entry, kind, first) and dig(entry, kind, second):
                    yield f"The {kind} {_name(entry)} sets both {first} and {second}"


def _entries_of(config: Object, section: str) -> list[Any]:
    entries = config.get(section)
    return entries if isinstance(entries, list) else []


def _name(entry: object) -> str:
    """A name of digits is a number or text, depending on who wrote it."""
    return str(dig(entry, "name"))


def _edited_entries(existing: list[Any], changes: list[Object], kind: str) -> list[Any]:
    entries = list(existing)
    for change in changes:
        if change.get("name") in (None, ""):
            continue
        given = {key: value for key, value in change.items() if key != "behavior"}
        places = [index for index, entry in enumerate(entries) if _name(entry) == _name(given)]
        behavior = change.get("behavior")
        if behavior == "remove":
            entries = [entry for index, entry in enumerate(entries) if index not in places]
        elif not places:
            entries.append(given)
        elif behavior != "keep":
            for index in places:
                entries[index] = given if behavior == "replace" else _merged(entries[index], given, kind)
    return entries


def _merged(entry: Object, given: Object, kind: str) -> Object:
    new_keys = {key: value for key, value in given.items() if key != kind and key not in entry}
    merged = {**entry, **new_keys}
    old, new = entry.get(kind), given.get(kind)
    if isinstance(old, dict) and isinstance(new, dict):
        merged[kind] = deep_merge(_without_ruled_out(old, new), new)
    elif new is not None:
        merged[kind] = new
    return merged


def _without_ruled_out(old: Object, new: Object) -> Object:
    """Drop the old settings that a new one excludes, as `kubectl config set-cluster` and `set-credentials` do."""
    ruled_out = set()
    for first, second in _EXCLUSIVE_KEYS:
        if new.get(first) and old.get(second):
            ruled_out.add(second)
        if new.get(second) and old.get(first):
            ruled_out.add(first)
    return {key: value for key, value in old.items() if key in new or key not in ruled_out}
