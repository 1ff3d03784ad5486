"""The differences between two versions of an object, as short pieces of YAML."""

from __future__ import annotations

import collections
import difflib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..._runtime.data import Object, same
from ..input.yaml_io import dump
from ..merging.patch_strategies import usual_key

_MAX_LINES = 30
_CONTEXT_LINES = 2
_LONGEST_WHOLE_LINE = 400
_MAX_WIDTH = 200
_CONTEXT_WIDTH = 40
# A cut splits no word, because Ansible would not recognize and mask half of a secret.
_WORD = r"""[^\s"',]+"""
_FIRST_WORD, _LAST_WORD = re.compile(f"^{_WORD}"), re.compile(f"{_WORD}$")
_KEY = re.compile(r" *\S+: ")

Parents = tuple[str, ...]


@dataclass(frozen=True)
class Hunk:
    """One field or list item that differs. Equal hunks of two objects are the same change."""

    # The lines of YAML that lead to it.
    parents: Parents
    # Whole, and empty for a side that lacks it.
    old: str
    new: str

    def lines(self) -> list[str]:
        lines = list(_marked_lines(self.old.splitlines(), self.new.splitlines()))
        # A note in place of one or two lines would save nothing.
        if len(lines) <= _MAX_LINES + 2:
            return lines
        marks = [line[0] for line in lines[_MAX_LINES:]]
        counts = [f"{marks.count(mark)} {word}" for mark, word in (("-", "removed"), ("+", "added")) if mark in marks]
        return [*lines[:_MAX_LINES], f"  [cut: {' and '.join(counts) or 'only unchanged'} lines]"]


def hunks_between(old: Object, new: Object, parents: Parents = (), indent: str = "") -> Iterator[Hunk]:
    for key in sorted({*old, *new}):
        before, after = old.get(key), new.get(key)
        if key in old and key in new and same(before, after):
            continue
        inner = (*parents, f"{indent}{key if key.isprintable() else json.dumps(key)}:")
        if before and after and isinstance(before, dict) and isinstance(after, dict):
            yield from hunks_between(before, after, inner, indent + "  ")
        elif before and after and isinstance(before, list) and isinstance(after, list):
            yield from _item_hunks(before, after, inner, indent)
        else:
            old_text, new_text = (_yaml({key: side[key]}, indent) if key in side else "" for side in (old, new))
            yield Hunk(parents, old_text, new_text)


def common_start(left: Sequence[str], right: Sequence[str]) -> int:
    """Count the characters, or lines, with which both begin."""
    differences = (index for index, (one, other) in enumerate(zip(left, right)) if one != other)
    return next(differences, min(len(left), len(right)))


def _item_hunks(old: list[Any], new: list[Any], parents: Parents, indent: str) -> Iterator[Hunk]:
    old_labels, new_labels = [_label(item) for item in old], [_label(item) for item in new]
    matcher = difflib.SequenceMatcher(None, old_labels, new_labels)
    uses = collections.Counter(old_labels)
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_items, new_items = old[old_start:old_end], new[new_start:new_end]
        if operation != "equal":
            yield from (Hunk(parents, _yaml([item], indent), "") for item in old_items)
            yield from (Hunk(parents, "", _yaml([item], indent)) for item in new_items)
            continue
        for index, (before, after) in enumerate(zip(old_items, new_items), old_start):
            if not same(before, after):
                label = old_labels[index]
                parent = f"{indent}- {label}  # item {index + 1}" if uses[label] > 1 else f"{indent}- {label}"
                yield from hunks_between(before, after, (*parents, parent), indent + "  ")


def _label(item: Any) -> str:
    """Return the field by which a person knows a list item, or else all of the item."""
    if isinstance(item, dict):
        for key in (usual_key(item), *sorted(item)):
            value = item.get(key)
            label = f"{key}: {value}"
            if type(value) in (str, int) and label.isprintable() and len(label) < _MAX_WIDTH:
                return label
    return json.dumps(item, sort_keys=True)


def _yaml(value: Any, indent: str) -> str:
    # The dumper ends a document with `...` if its last text ends in empty lines.
    lines = dump(value, for_diff=True).removesuffix("\n...\n").splitlines()
    return "".join(f"{indent}{line}\n" for line in lines)


def _marked_lines(old: list[str], new: list[str]) -> Iterator[str]:
    groups = difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES)
    for number, group in enumerate(groups):
        if lines_before := group[0][1]:
            if number == 0:
                yield from _clipped("  ", old[:1], [])  # It has the key.
            if lines_before > 1:
                yield "  ..."
        for operation, old_start, old_end, new_start, new_end in group:
            removed, added = old[old_start:old_end], new[new_start:new_end]
            if operation == "equal":
                yield from _clipped("  ", removed, [])
            else:
                yield from _clipped("- ", removed, added)
                yield from _clipped("+ ", added, removed)


def _clipped(mark: str, lines: list[str], counterparts: list[str]) -> Iterator[str]:
    for line, counterpart in zip(lines, counterparts + [""] * len(lines)):
        yield mark + (line if len(line) <= _LONGEST_WHOLE_LINE else _excerpt(line, counterpart))


def _excerpt(line: str, counterpart: str) -> str:
    """Keep the start, and the place where the line first differs from its counterpart."""
    alike = common_start(line, counterpart)
    if alike > _MAX_WIDTH - _CONTEXT_WIDTH:
        rest = _FIRST_WORD.sub("", line[alike - _CONTEXT_WIDTH :])
        line = f"{_start(line, _CONTEXT_WIDTH)} [cut] {rest}"
    return f"{_start(line, _MAX_WIDTH)} [cut]" if len(line) > _MAX_WIDTH else line


def _start(line: str, width: int) -> str:
    """Return the whole words that fit, and at least the key."""
    key = _KEY.match(line[:_MAX_WIDTH])
    return _LAST_WORD.sub("", line[: max(width, key.end() if key else 0)]).rstrip()
