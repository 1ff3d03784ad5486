"""Keeps a variable that turned out empty from widening a write to every object of a kind."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .._runtime.errors import CoreException


def real_selectors(selectors: Iterable[str] | None) -> list[str]:
    """Leave out the blank ones, which the server takes for a selector of everything."""
    return [selector for selector in selectors or () if selector and selector.strip()]


def empty_options(params: Mapping[str, Any], *names: str) -> list[str]:
    """Return those of the options that are given, but empty."""
    return [name for name in names if params.get(name) is not None and not params[name]]


def blank_selector_options(params: Mapping[str, Any], *names: str) -> list[str]:
    """Return those of the options that hold selectors, all of which are blank."""
    return [name for name in names if params.get(name) and not real_selectors(params[name])]


def refuse_empty_target(empty: list[str], verb: str, kind: str) -> None:
    """Call this when the task has neither a name nor a real selector."""
    if empty:
        raise CoreException(
            f"{empty[0]} is empty, so the task would {verb} every {kind}. "
            f"Give it a value, or leave it out if you mean all of them."
        )
