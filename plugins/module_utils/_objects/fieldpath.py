"""The part of JSONPath that `kubectl wait` is used with: keys, indexes, `[*]` and `[?(@.key=="value")]`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any, Union

from .._runtime.errors import CoreException

# Returns the indexes of the items of a list that it selects.
Selection = Callable[[list[Any]], list[int]]
# The key of a mapping, or a selection from a list.
Step = Union[str, Selection]

_STEP = re.compile(
    r"""\.(?P<key>(?:\\.|[^.\[\]\\\s{}])+)
      | \.?\[(?: (?P<quote>['"])(?P<quoted>.*?)(?P=quote) | (?P<index>-?\d+) | (?P<every>\*)
               | \?\(\s*@(?P<field>[^=!\s]+)\s*(?P<operator>==|!=)\s*(?P<literal>"[^"]*"|'[^']*'|[\w.-]+)\s*\) )\]""",
    re.VERBOSE,
)


class FieldPath:
    def __init__(self, text: str, option: str = "wait_fields") -> None:
        self.text = text
        rest = text.strip().removeprefix("{").removesuffix("}").removeprefix("$")
        rest = rest if rest.startswith((".", "[")) else f".{rest}"
        self.steps: list[Step] = []
        while rest:
            found = _STEP.match(rest)
            if not found:
                raise CoreException(f"{option}: cannot read the path {text!r} from {rest!r} on")
            self.steps.append(_step(found))
            rest = rest[found.end() :]

    def find(self, data: object) -> list[Any]:
        values = [data]
        for step in self.steps:
            values = [child for value in values for child in _children(value, step) if child is not None]
        return values


def equal(actual: object, wanted: object) -> bool:
    """Compare as text, as kubectl does. YAML's `true` also matches a condition's "True"."""
    if isinstance(actual, bool) or isinstance(wanted, bool):
        return str(actual).lower() == str(wanted).lower()
    return actual == wanted or text_of(actual) == text_of(wanted)


def text_of(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _children(value: Any, step: Step) -> list[Any]:
    if isinstance(step, str):
        return [value.get(step)] if isinstance(value, dict) else []
    return [value[index] for index in step(value)] if isinstance(value, list) else []


def _step(found: re.Match[str]) -> Step:
    if found["index"]:
        index = int(found["index"])
        return lambda items: [index % len(items)] if -len(items) <= index < len(items) else []
    if found["every"]:
        return lambda items: list(range(len(items)))
    if found["field"]:
        return _filter(FieldPath(found["field"]), found["literal"].strip("'\""), must_equal=found["operator"] == "==")
    return re.sub(r"\\(.)", r"\1", found["key"] or found["quoted"])


def _filter(field: FieldPath, literal: str, must_equal: bool) -> Selection:
    def matches(item: object) -> bool:
        return any(equal(actual, literal) == must_equal for actual in field.find(item))

    return lambda items: [index for index, item in enumerate(items) if matches(item)]
