"""Changes to a kubeconfig, as plain data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...._runtime.data import Object, deep_merge, dig
from ...._runtime.errors import CoreException
from ...._runtime.module import Params

# Each list of a kubeconfig, and the key under which its entries hold their settings.
SECTIONS = {"clusters": "cluster", "users": "user", "contexts": "context"}
_BEHAVIORS = ("merge", "replace", "keep", "remove")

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


@dataclass(frozen=True)
class EntryEdit:
    # The entry as it is to be written, with its name.
    entry: Object = field(repr=False)
    behavior: str

    @classmethod
    def of(cls, item: Object, kind: str) -> EntryEdit:
        if item.get("name") in (None, ""):
            raise CoreException(f"An item of {kind}s has no name. Give it the name of the {kind} to edit.")
        behavior = item.get("behavior") or "merge"
        if behavior not in _BEHAVIORS:
            choices = ", ".join(_BEHAVIORS)
            raise CoreException(f"The behavior of the {kind} {item['name']} must be one of {choices}, not {behavior}")
        return cls({key: value for key, value in item.items() if key != "behavior"}, behavior)


@dataclass(frozen=True)
class Edits:
    """What the kubeconfig module is to change."""

    sections: Mapping[str, list[EntryEdit]]
    current_context: str | None
    preferences: Object | None

    @classmethod
    def of(cls, params: Params) -> Edits:
        sections = {
            section: [EntryEdit.of(item, kind) for item in params.get(section) or []]
            for section, kind in SECTIONS.items()
        }
        return cls(sections, params.get("current_context"), params.get("preferences"))

    def applied_to(self, config: Object) -> Object:
        preferences = self.preferences or config.get("preferences") or {}
        result = {"apiVersion": "v1", "kind": "Config", "preferences": preferences}
        for section, kind in SECTIONS.items():
            result[section] = _edited_entries(config.get(section) or [], self.sections[section], kind)
        result["current-context"] = self.current_context or config.get("current-context") or ""
        unknown = {key: value for key, value in config.items() if key not in result}
        return {**result, **unknown}

    def unmentioned_entries(self, config: Object) -> Iterator[str]:
        """Describe each entry of the kubeconfig that none of the edits names."""
        for section, kind in SECTIONS.items():
            for entry in _entries_of(config, section):
                if not self._mentions(section, entry):
                    yield f"{kind} {_name(entry)}"

    def conflicting_keys(self, config: Object) -> Iterator[str]:
        """Describe each pair of keys for which kubectl refuses an entry that the edits name."""
        for section, kind in SECTIONS.items():
            for entry in _entries_of(config, section):
                for first, second in _EXCLUSIVE_KEYS:
                    if self._mentions(section, entry) and dig(entry, kind, first) and dig(entry, kind, second):
                        yield f"The {kind} {_name(entry)} sets both {first} and {second}"

    def _mentions(self, section: str, entry: object) -> bool:
        return any(_name(edit.entry) == _name(entry) for edit in self.sections[section])


def _entries_of(config: Object, section: str) -> list[Any]:
    entries = config.get(section)
    return entries if isinstance(entries, list) else []


def _name(entry: object) -> str:
    """A name of digits is a number or text, depending on who wrote it."""
    return str(dig(entry, "name"))


def _edited_entries(existing: list[Any], edits: list[EntryEdit], kind: str) -> list[Any]:
    entries = list(existing)
    for edit in edits:
        given, behavior = edit.entry, edit.behavior
        places = [index for index, entry in enumerate(entries) if _name(entry) == _name(given)]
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
