"""Label selectors, matched as the API server matches them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from .._runtime.errors import CoreException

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


def check_requirements(labels: Sequence[str], fields: Sequence[str] = (), option: str = "label_selectors") -> None:
    """Refuse selectors that are malformed, or of which an empty variable has left out a part."""
    for name, selectors in ((option, labels), ("field_selectors", fields)):
        if not all(part.strip() for selector in selectors for part in _SEPARATOR.split(selector)):
            raise CoreException(f"{name} is empty, or has an empty part. Give it a value.")
    try:
        matches(labels, {})
    except ValueError as error:
        raise CoreException(f"{option}: {error}") from error


def field_requirement(path: str, value: str) -> str:
    return f"{path}=" + re.sub(r"([\\,=])", r"\\\1", value)


def _holds(requirement: str, labels: Mapping[str, str]) -> bool:
    invalid = ValueError(f"{requirement!r} is not a valid label requirement")
    parsed = _REQUIREMENT.fullmatch(requirement)
    if not parsed:
        raise invalid
    operator = parsed["operator"] or parsed["set"]
    actual = labels.get(parsed["key"])
    if not operator:
        return (actual is None) == bool(parsed["negated"])
    if parsed["negated"]:
        raise invalid
    if operator in ("<", ">"):
        if not parsed["value"].isdecimal():
            raise invalid
        if actual is None or not actual.isdecimal():
            return False
        return int(actual) < int(parsed["value"]) if operator == "<" else int(actual) > int(parsed["value"])
    wanted = [value.strip() for value in parsed["values"].split(",")] if parsed["set"] else [parsed["value"]]
    return (actual in wanted) == (operator not in ("!=", "notin"))


def requirements_of(selector: object) -> list[str]:
    """Spell out a workload's selector, or a Service's plain map, for a query."""
    if not isinstance(selector, dict):
        return []
    if "matchLabels" not in selector and "matchExpressions" not in selector:
        selector = {"matchLabels": selector}
    terms = [f"{key}={value}" for key, value in (selector.get("matchLabels") or {}).items()]
    for expression in selector.get("matchExpressions") or []:
        if expression.get("operator") not in _OPERATORS:
            raise CoreException(f"The selector's operator {expression.get('operator')} is not supported")
        values = ",".join(map(str, expression.get("values") or []))
        terms.append(_OPERATORS[expression["operator"]].format(key=expression.get("key"), values=values))
    return terms
