"""The items of wait_fields and wait_fail_fields: tests of one field of an object."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from ..._objects.fieldpath import FieldPath, equal, text_of
from ..._runtime.data import Object, dig, without_none
from ..._runtime.errors import CoreException
from ..._runtime.masking.credentials import MASK
from ..._runtime.masking.secret_objects import is_secret
from .readiness import Verdict, is_older_generation, not_yet, ready_if, stale_status
from .schema import Schema

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "value": equal,
    "not_value": lambda actual, other: not equal(actual, other),
    "one_of": lambda actual, choices: any(equal(actual, choice) for choice in choices),
    "min": lambda actual, least: _amount(actual) >= least,
    "max": lambda actual, most: _amount(actual) <= most,
    "regex": lambda actual, pattern: bool(re.search(pattern, text_of(actual))),
}


class FieldTest:
    """A value passes if it satisfies every comparison of the item. Without a comparison, it only has to be set."""

    def __init__(self, entry: Mapping[str, Any], option: str) -> None:
        self._operands = without_none({name: entry.get(name) for name in _COMPARISONS})
        _check_operands(self._operands, option)
        self._path = FieldPath(entry["path"], option)
        other = entry.get("equals_path")
        self._other_path = None if other is None else FieldPath(other, f"{option}: equals_path")
        self._paths = [path for path in (self._path, self._other_path) if path]
        self.reads_status = any(path.steps[0] == "status" for path in self._paths)

    def verdict(self, live: Object, schema: Callable[[], Schema]) -> Verdict:
        """Judge as an item of wait_fields: everything that the path finds must pass."""
        if stale := self._stale(live):
            return stale
        live = _without_stale_parts(live)
        values, others = self._values(live)
        if not values:
            return not_yet(f"{self._path.text} is not set")
        passed = all(self._passes(value, others) for value in values)
        for path in self._paths:
            # A missing field counts as 0, and so would a mistyped one.
            if passed and not path.find(live) and schema().rules_out(path.steps):
                raise CoreException(f"wait_fields: a {live.get('kind')} has no field {path.text}. Check its spelling.")
        return ready_if(passed, self._described(live, values, others))

    def failure(self, live: Object) -> str | None:
        """Judge as an item of wait_fail_fields: one value that passes is a failure."""
        if self._stale(live):
            return None
        values, others = self._values(_without_stale_parts(live))
        passing = [value for value in values if self._passes(value, others)]
        return self._described(live, passing, others) if passing else None

    def _stale(self, live: Object) -> Verdict | None:
        # The controllers of these workloads always report a generation, so without one they have not run yet.
        default = 0 if live.get("apiVersion") == "apps/v1" else None
        return stale_status(live, default) if self.reads_status else None

    def _values(self, live: Object) -> tuple[list[Any], list[Any]]:
        """Return what path and equals_path find. The server leaves out a count of 0, so a missing number is 0."""
        values = self._path.find(live)
        if self._other_path:
            others = self._other_path.find(live)
            if values or others:
                return values or _zero_beside(others), others or _zero_beside(values)
            # Two missing fields are equal counts only if a controller has reported on the object.
            reported = dig(live, "status", "observedGeneration") is not None
            return ([0], [0]) if reported else ([], [])
        if not self._operands:
            return [value for value in values if value not in ("", [], {})], []
        compared = [self._operands.get(name) for name in ("value", "not_value", "min", "max")]
        return values or _zero_beside([*compared, *self._operands.get("one_of", ())]), []

    def _passes(self, value: object, others: list[Any]) -> bool:
        if self._other_path and not (others and all(equal(value, other) for other in others)):
            return False
        return all(_COMPARISONS[name](value, operand) for name, operand in self._operands.items())

    def _described(self, live: Object, values: list[Any], others: list[Any]) -> str:
        description = f"{self._path.text} is {_shown(live, values)}"
        if self._other_path:
            description += f", and {self._other_path.text} is {_shown(live, others)}"
        return description


def _check_operands(operands: Object, option: str) -> None:
    for name in ("one_of", "regex"):
        if name in operands and not operands[name]:
            raise CoreException(f"{option}: {name} is empty")
    for name in ("min", "max"):
        if not math.isfinite(operands.get(name, 0)):
            raise CoreException(f"{option}: {name} must be a finite number")
    if operands.get("min", -math.inf) > operands.get("max", math.inf):
        raise CoreException(f"{option}: min is greater than max")
    try:
        re.compile(operands.get("regex", ""))
    except re.error as error:
        raise CoreException(f"{option}: regex {operands['regex']!r} is not valid: {error}") from error


def _is_number(value: object) -> bool:
    return not isinstance(value, bool) and (isinstance(value, (int, float)) or bool(_NUMBER.fullmatch(str(value))))


def _zero_beside(operands: list[Any]) -> list[int]:
    return [0] if any(map(_is_number, operands)) else []


def _amount(value: Any) -> float:
    """A list counts by its length. What is no number satisfies neither min nor max."""
    if isinstance(value, list):
        return len(value)
    return float(value) if _is_number(value) else math.nan


def _shown(live: Object, values: list[Any]) -> str:
    if not values:
        return "not set"
    return MASK if is_secret(live) else ", ".join(map(str, values))


def _without_stale_parts(live: Object) -> Object:
    """Empty each part of the status, such as a condition, that says that it is of an older generation."""

    def current(value: object) -> object:
        if isinstance(value, list):
            return [current(item) for item in value]
        if not isinstance(value, dict):
            return value
        if is_older_generation(value.get("observedGeneration"), live):
            return {}
        return {key: current(item) for key, item in value.items()}

    return {**live, "status": current(live.get("status"))}
