"""Label selectors, matched as the API server matches them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from .._data import Object

_KEY = r"(?P<key>[\w./-]+)"
_REQUIREMENT = re.compile(
    rf"(?P<negated>!)?\s*{_KEY}"
    r"(?:\s*(?P<operator>==?|!=|<|>)\s*(?P<value>[\w.-]*)|\s+(?P<set>in|notin)\s*\((?P<values>[\w\s.,-]*)\))?"
)
# A comma that is not inside parentheses.
_SEPARATOR = re.compile(r",(?![^()]*\))")
_OPERATORS = {
    "In": "{key} in ({values})",
    "NotIn": "{key} notin ({values})",
    "Exists": "{key}",
    "DoesNotExist": "!{key}",
}


def matches(selectors: Iterable[str], labels: Mapping[str, object] | None) -> bool:
    """Tell whether all requirements hold. A malformed one raises ValueError."""
    present = {key: str(value) for key, value in (labels or {}).items()}
    requirements = [part for selector in selectors if selector.strip() for part in _SEPARATOR.split(selector)]
    verdicts = [_holds(requirement.strip(), present) for requirement in requirements]
    return all(verdicts)


def _holds(requirement: str, labels: Mapping[str, str]) -> bool:
    parsed = _REQUIREMENT.fullmatch(requirement)
    operator = parsed and (parsed["operator"] or parsed["set"])
    if not parsed or (parsed["negated"] and operator) or (operator in ("<", ">") and not parsed["value"].isdecimal()):
        raise ValueError(f"{requirement!r} is not a valid label requirement")
    actual = labels.get(parsed["key"])
    if not operator:
        return (actual is None) == bool(parsed["negated"])
    if operator in ("<", ">"):
        if actual is None or not actual.isdecimal():
            return False
        return int(actual) < int(parsed["value"]) if operator == "<" else int(actual) > int(parsed["value"])
    wanted = [value.strip() for value in parsed["values"].split(",")] if parsed["set"] else [parsed["value"]]
    return (actual in wanted) == (operator not in ("!=", "notin"))


def requirements_of(selector: Object) -> list[str]:
    """Spell out an object's `spec.selector`, which is a plain mapping in a Service."""
    structured = "matchLabels" in selector or "matchExpressions" in selector
    labels = selector.get("matchLabels") or {} if structured else selector
    return [f"{key}={value}" for key, value in labels.items()] + [
        _OPERATORS[expression["operator"]].format(
            key=expression["key"], values=",".join(expression.get("values") or [])
        )
        for expression in selector.get("matchExpressions") or []
    ]
