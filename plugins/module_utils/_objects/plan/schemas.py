"""Puts counts in place of the schemas of a CustomResourceDefinition, which run to thousands of lines."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..._runtime.data import Object, deep_merge, dig

_NAMED_REMOVALS = 10


def with_counted_schemas(before: Object, after: Object) -> tuple[Object, Object]:
    old, new = _fields_by_version(before), _fields_by_version(after)
    old_texts = {version: f"{len(fields)} fields" for version, fields in old.items()}
    new_texts = {version: _described(old.get(version), fields) for version, fields in new.items()}
    return _with_schemas(before, old_texts), _with_schemas(after, new_texts)


def _versions(crd: Object) -> list[Object]:
    return [version for version in dig(crd, "spec", "versions") or () if isinstance(version, dict)]


def _fields_by_version(crd: Object) -> dict[str, Object]:
    return {str(each.get("name")): dict(_fields(dig(each, "schema", "openAPIV3Schema"))) for each in _versions(crd)}


def _with_schemas(crd: Object, texts: dict[str, str]) -> Object:
    versions = [{**version, "schema": texts[str(version.get("name"))]} for version in _versions(crd)]
    return deep_merge(crd, {"spec": {"versions": versions}}) if versions else crd


def _fields(schema: Any, path: str = "") -> Iterator[tuple[str, Object]]:
    """Yield the path of each field, with what the schema says about the field itself."""
    if not isinstance(schema, dict):
        return
    children = {f"{path}.{name}": child for name, child in (schema.get("properties") or {}).items()}
    own = {key: value for key, value in schema.items() if key != "properties"}
    for key in ("items", "additionalProperties"):
        if isinstance(own.get(key), dict):
            children[f"{path}[*]"] = own.pop(key)
    yield path, own
    for child_path, child in children.items():
        yield from _fields(child, child_path)


def _described(old: Object | None, new: Object) -> str:
    total = f"{len(new)} fields"
    if old is None or old == new:
        return total
    edited = [path for path in new if path in old and old[path] != new[path]]
    reworded = [path for path in edited if {**old[path], "description": ""} == {**new[path], "description": ""}]
    counts = {
        "added": len(new.keys() - old.keys()),
        "changed": len(edited) - len(reworded),
        "reworded": len(reworded),
        "removed": len(old.keys() - new.keys()),
    }
    text = f"{total} ({', '.join(f'{count} {word}' for word, count in counts.items() if count)})"
    # Stored objects lose these.
    removed = [path for path in old if path not in new and _parent(path) in new]
    lines = [f"removed {path}" for path in removed[:_NAMED_REMOVALS]]
    if len(removed) > _NAMED_REMOVALS:
        lines.append(f"and {len(removed) - _NAMED_REMOVALS} more")
    return "\n".join([text, *lines])


def _parent(path: str) -> str:
    return path.removesuffix("[*]") if path.endswith("[*]") else path.rpartition(".")[0]
