"""Judges a chart's version of a CRD against the one in the cluster, which another release may have put there."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ...._runtime.data import Object, dig
from ...cli.versions import is_at_least

_KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
_NEVER_PRUNED = ("apiVersion", "kind", "metadata")
# Projects mark their CRDs with their own version. That of the generator says nothing about it.
_VERSION_KEY = re.compile(r"(?!controller-gen)\S*[/-]version")
_VERSION = re.compile(r"v?\d+\.\d+\.\d+\S*")


def served_schemas(crd: Object) -> dict[str, Object]:
    versions = dig(crd, "spec", "versions") or ()
    return {each["name"]: dig(each, "schema", "openAPIV3Schema") or {} for each in versions if each.get("served")}


def allowed(schema: object, path: str = "") -> set[str]:
    """Return the fields and the values of enumerations that a schema accepts."""
    if not isinstance(schema, dict):
        return set()
    found = {path, *(f"{path}={json.dumps(value)}" for value in schema.get("enum") or ())}
    if schema.get(_KEEPS_UNKNOWN):
        found.add(f"{path}.?")
    for name, inner in (schema.get("properties") or {}).items():
        found |= allowed(inner, f"{path}.{name}")
    return found | allowed(schema.get("items"), f"{path}[]") | allowed(schema.get("additionalProperties"), f"{path}.*")


def pruned_fields(value: Any, schema: Any, path: str = "") -> Iterator[str]:
    """Yield the fields of a stored object that the server would drop under this schema."""
    if not isinstance(schema, dict):
        return
    if isinstance(value, list):
        for item in value:
            yield from pruned_fields(item, schema.get("items"), path)
    elif isinstance(value, dict):
        is_object = not path or schema.get("x-kubernetes-embedded-resource")
        for key, item in value.items():
            if is_object and key in _NEVER_PRUNED:
                continue
            inner = dig(schema, "properties", key)
            if inner is None:
                inner = schema.get("additionalProperties")
            if inner is not None:
                yield from pruned_fields(item, inner, f"{path}.{key}")
            elif not schema.get(_KEEPS_UNKNOWN):
                yield f"{path}.{key}".removeprefix(".")


def is_only_older(shipped: Object, live: Object) -> bool:
    """Go by the version that both are marked with. Without one, an older CRD accepts less and nothing new."""
    ours, theirs = _version_marks(shipped), _version_marks(live)
    if differing := [key for key in ours.keys() & theirs.keys() if ours[key] != theirs[key]]:
        return not any(is_at_least(ours[key], theirs[key]) for key in differing)
    return _all_allowed(shipped) < _all_allowed(live)


def _all_allowed(crd: Object) -> set[str]:
    return {field for version, schema in served_schemas(crd).items() for field in allowed(schema, version)}


def _version_marks(crd: Object) -> dict[str, str]:
    marks = {**(dig(crd, "metadata", "labels") or {}), **(dig(crd, "metadata", "annotations") or {})}
    return {
        key: str(text) for key, text in marks.items() if _VERSION_KEY.fullmatch(key) and _VERSION.fullmatch(str(text))
    }
