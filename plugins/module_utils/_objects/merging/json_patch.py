"""Applies a JSON patch (RFC 6902) to an object that is not on a server yet."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable
from typing import Any

from ..._runtime.data import Object, same

# Each operation, and the key that it needs beside `op` and `path`.
_OPERATIONS = {"add": "value", "remove": "path", "replace": "value", "move": "from", "copy": "from", "test": "value"}


def check_operation(operation: object) -> None:
    if not isinstance(operation, dict) or str(operation.get("op")) not in _OPERATIONS:
        raise ValueError(f"each operation needs an op, one of {', '.join(_OPERATIONS)}")
    for key in ("path", _OPERATIONS[operation["op"]]):
        if key not in operation:
            raise ValueError(f"the operation {operation['op']} needs the key {key}")
        if key != "value" and not str(operation[key]).startswith("/"):
            raise ValueError(f"{key} must begin with a slash, as in /spec/replicas")


def patched(document: Object, operations: Iterable[Object]) -> Object:
    """Raise ValueError if an operation does not fit the document."""
    result = copy.deepcopy(document)
    for operation in operations:
        name, path, value = operation["op"], operation["path"], operation.get("value")
        if name in ("move", "copy"):
            parent, key = _existing(result, operation["from"])
            value = parent.pop(key) if name == "move" else parent[key]
        if name in ("add", "move", "copy"):
            _add(result, path, copy.deepcopy(value))
            continue
        parent, key = _existing(result, path)
        if name == "remove":
            del parent[key]
        elif name == "replace":
            parent[key] = copy.deepcopy(value)
        elif not same(parent[key], value):
            raise ValueError(f"{path} has another value than the patch tests for")
    return result


def _add(document: Object, path: str, value: object) -> None:
    parent, step = _parent(document, path)
    if isinstance(parent, dict):
        parent[step] = value
    elif isinstance(parent, list) and step in ("-", str(len(parent))):
        parent.append(value)
    elif isinstance(parent, list):
        parent.insert(_key_in(parent, step, path), value)
    else:
        raise ValueError(f"{path.rpartition('/')[0]} is neither a mapping nor a list")


def _existing(document: Object, path: str) -> tuple[Any, Any]:
    parent, step = _parent(document, path)
    return parent, _key_in(parent, step, path)


def _parent(document: Object, path: str) -> tuple[Any, str]:
    *steps, last = (step.replace("~1", "/").replace("~0", "~") for step in path.split("/")[1:])
    parent: Any = document
    for step in steps:
        parent = parent[_key_in(parent, step, path.rpartition("/")[0])]
    return parent, last


def _key_in(parent: object, step: str, path: str) -> Any:
    if isinstance(parent, dict) and step in parent:
        return step
    if isinstance(parent, list) and re.fullmatch("0|[1-9][0-9]*", step) and int(step) < len(parent):
        return int(step)
    raise ValueError(f"it has no {path}")
