"""The part of JSONPath that `kubectl wait` is used with: keys, indexes, `[*]` and `[?(@.key=="value")]`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from ..._errors import CoreException

Step = Callable[[Any], list[Any]]

_STEP = re.compile(
    r"""\.(?P<key>(?:\\.|[^.\[\]\\\s{}])+)
      | \.?\[(?: (?P<quote>['"])(?P<quoted>.*?)(?P=quote) | (?P<index>-?\d+) | (?P<every>\*)
               | \?\(\s*@(?P<field>[^=!\s]+)\s*(?P<operator>==|!=)\s*(?P<literal>"[^"]*"|'[^']*'|[\w.-]+)\s*\) )\]""",
    re.VERBOSE,
)


class FieldPath:
    def __init__(self, text: str) -> None:
        self.text = text
        rest = text.strip().removeprefix("{").removesuffix("}").removeprefix("$")
        rest = rest if rest.startswith((".", "[")) else f".{rest}"
        self._steps: list[Step] = []
        while rest:
            found = _STEP.match(rest)
            if not found:
                raise CoreException(f"wait_fields: cannot read the path {text!r} from {rest!r} on")
            self._steps.append(_step(found))
            rest = rest[found.end() :]

    def find(self, data: object) -> list[Any]:
        values = [data]
        for step in self._steps:
            values = [child for value in values for child in step(value) if child is not None]
        return values


def equal(actual: object, wanted: object) -> bool:
    """Compare as text, as kubectl does. YAML's `true` also matches a condition's "True"."""
    if isinstance(actual, bool) or isinstance(wanted, bool):
        return str(actual).lower() == str(wanted).lower()
    return actual == wanted or _text(actual) == _text(wanted)


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _step(found: re.Match[str]) -> Step:
    if found["index"]:
        return lambda value: _item_at(_items(value), int(found["index"]))
    if found["every"]:
        return _items
    if found["field"]:
        field = FieldPath(found["field"])
        literal = found["literal"].strip("'\"")
        must_equal = found["operator"] == "=="
        return lambda value: [
            item for item in _items(value) if any(equal(actual, literal) == must_equal for actual in field.find(item))
        ]
    key = re.sub(r"\\(.)", r"\1", found["key"] or found["quoted"])
    return lambda value: [value.get(key)] if isinstance(value, dict) else []


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _item_at(items: list[Any], index: int) -> list[Any]:
    return [items[index]] if -len(items) <= index < len(items) else []
