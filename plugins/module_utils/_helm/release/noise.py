"""Tells an edit from what a chart renders differently on its own: random text, the time, the revision.

Whatever differs between two renders of the same inputs is noise. Whatever else differs from the release is an edit.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ..._runtime.data import Object, same
from .manifests import Difference, Rendered, differences, secret_data

# Two certificates that were made in the same second share some of their lines, so a PEM block counts as one line.
_LINE = re.compile(r"-----BEGIN .*?-----END [^\n]*|[^\n]+", re.DOTALL)
_WORD = re.compile(r"-----BEGIN .*|[^\s,;&@]+", re.DOTALL)


def edits(stored: str, planned: str, other_renders: Iterable[str], namespace: str) -> list[Difference]:
    """Return the differences between the release and the plan that are not noise. Renders are read as needed."""
    suspects = differences(stored, planned, namespace, follow_renames=True)
    deviations: list[list[Difference]] = []
    for other in other_renders if suspects else ():
        deviations.append(differences(planned, other, namespace, follow_renames=True))
        suspects = [suspect for suspect in suspects if not _is_noise(suspect, deviations)]
        if not suspects:
            break
    return suspects


def _is_noise(suspect: Difference, deviations: list[list[Difference]]) -> bool:
    """`deviations` has, for each other render, its differences from the plan."""
    stored, planned = suspect
    every = [deviation for render in deviations for deviation in render]
    if planned is None:
        return any(before is None and after and _place(after) == _place(suspect.subject) for before, after in every)
    versions = [after for before, after in every if before == planned]
    if stored is None:
        return None in versions
    return agrees(_readable(stored), _readable(planned), [_readable(version) for version in versions if version])


def _place(rendered: Rendered) -> tuple[str, str]:
    return rendered.source, rendered.identity.kind


def _readable(rendered: Rendered) -> Object:
    data = secret_data(rendered.content)
    return {**rendered.content, "data": data} if data else rendered.content


def agrees(stored: Any, planned: Any, others: list[Any]) -> bool:
    """Whether `stored` has everything on which `planned` and all the others agree."""
    if same(stored, planned):
        return True
    others = [other for other in others if not same(other, planned)]
    if not others:
        return False
    if not all(type(each) is type(planned) for each in (stored, *others)):
        return any(type(other) is not type(planned) for other in others)
    if isinstance(planned, dict):
        return all(_key_agrees(key, stored, planned, others) for key in {*stored, *planned})
    if isinstance(planned, list):
        return _items_agree(stored, planned, others)
    if isinstance(planned, str):
        return _text_agrees(stored, planned, others)
    return True


def _key_agrees(key: str, stored: Object, planned: Object, others: list[Object]) -> bool:
    if key in stored and key in planned:
        return agrees(stored[key], planned[key], [other[key] for other in others if key in other])
    if key in planned:
        return any(key not in other for other in others)
    # The key itself may be random.
    return any(key in other or (len(other) == len(stored) and other.keys() - planned.keys()) for other in others)


def _items_agree(stored: list[Any], planned: list[Any], others: list[list[Any]]) -> bool:
    aligned = [other for other in others if len(other) == len(planned)]
    if len(stored) == len(planned) and all(
        agrees(one, two, rest) for one, two, *rest in zip(stored, planned, *aligned)
    ):
        return True
    # The order of a Go map is random, and `lookup` may add items.
    is_shuffled = any(all(item in other for item in planned) for other in aligned) and len(stored) == len(planned)
    if not is_shuffled and len(aligned) == len(others):
        return False
    return all(item in stored for item in planned if all(item in other for other in others))


def _text_agrees(stored: str, planned: str, others: list[str]) -> bool:
    stored_lines, planned_lines, *other_lines = (_LINE.findall(text) for text in (stored, planned, *others))
    if len(planned_lines) > 1 or len(stored_lines) > 1:
        return _items_agree(stored_lines, planned_lines, other_lines)
    steady = set(_WORD.findall(planned)).intersection(*map(_WORD.findall, others))
    return steady <= set(_WORD.findall(stored))
