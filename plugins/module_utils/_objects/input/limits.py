"""The limits on input: its size, its nesting, and what its aliases stand for."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..._runtime.errors import CoreException

try:
    import yaml
except ImportError:  # Without it there are no events to check.
    pass

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 128
# What all aliases of one input may stand for, counting the characters of each value and _NODE_WEIGHT per node.
MAX_ALIAS_WEIGHT = 32 * 2**20
TOO_DEEP = f"nesting is deeper than the limit of {MAX_DEPTH} levels"

_NODE_WEIGHT = 32
_ESCAPE = re.compile(r"\\.")
_DEPTH_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_NOT_STRUCTURE = bytes(set(range(256)) - {*_DEPTH_STEPS, ord('"')})


def read_file(path: str) -> bytes:
    """Return the file's bytes, or just enough of a file past the limit for `check_size` to refuse it."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise CoreException(error) from error


def check_size(data: bytes | str, source: str) -> None:
    if len(data) > MAX_BYTES:
        raise CoreException(f"{source} is larger than the limit of {MAX_BYTES // 2**20} MiB")


def check_json(text: str) -> None:
    """Measure the nesting from the brackets outside strings, before anything is built."""
    marks = _ESCAPE.sub("", text).encode(errors="replace").translate(None, _NOT_STRUCTURE)
    brackets = b"".join(marks.split(b'"')[::2])
    if max(itertools.accumulate(map(_DEPTH_STEPS.__getitem__, brackets)), default=0) > MAX_DEPTH:
        raise ValueError(TOO_DEEP)


@dataclass
class _Node:
    """The size that a YAML value has with its aliases expanded."""

    anchor: str | None
    weight: int
    # The levels of nesting in it: 0 for a scalar, 1 for a list of scalars.
    height: int


def checked(events: Iterable[Any]) -> Iterator[Any]:
    """Pass the parser's events on, for as long as what they expand to stays within the limits."""
    anchored: dict[str, _Node] = {}
    open_collections: list[_Node] = []
    aliased_weight = 0
    for event in events:
        node = None
        if isinstance(event, yaml.CollectionStartEvent):
            anchored.pop(event.anchor or "", None)
            open_collections.append(_Node(event.anchor, _NODE_WEIGHT, 1))
            if len(open_collections) > MAX_DEPTH:
                raise ValueError(TOO_DEEP + position(event.start_mark))
        elif isinstance(event, yaml.ScalarEvent):
            node = _Node(event.anchor, _NODE_WEIGHT + len(event.value), 0)
        elif isinstance(event, yaml.CollectionEndEvent):
            node = open_collections.pop()
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise ValueError(f"an alias refers to no complete value{position(event.start_mark)}")
            node = anchored[event.anchor]
            aliased_weight += node.weight
            if aliased_weight > MAX_ALIAS_WEIGHT:
                limit = f"aliases expand to more than the limit of {MAX_ALIAS_WEIGHT // 2**20} MiB"
                raise ValueError(limit + position(event.start_mark))
            if len(open_collections) + node.height > MAX_DEPTH:
                raise ValueError(TOO_DEEP + position(event.start_mark))
        if node and node.anchor:
            anchored[node.anchor] = node
        if node and open_collections:
            parent = open_collections[-1]
            parent.weight += node.weight
            parent.height = max(parent.height, node.height + 1)
        yield event


def position(mark: Any) -> str:
    return f" (line {mark.line + 1}, column {mark.column + 1})" if mark else ""
