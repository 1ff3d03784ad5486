"""The limits on input: its size, its nesting, and what its aliases stand for."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable
from typing import Any

from ._errors import CoreException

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
_STEPS = dict(zip(b"[{]}", (1, 1, -1, -1)))
_NOT_STRUCTURE = bytes(set(range(256)) - {*_STEPS, ord('"')})
_DOCUMENT_START = re.compile(rb"\n(?=---\s)")
_ANCHOR, _ALIAS = re.compile(rb"&[\w-]"), re.compile(rb"\*[\w-]")
_DEEP_LINES = (b" " * MAX_DEPTH, b"- " * (MAX_DEPTH // 2), b"? " * (MAX_DEPTH // 2))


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
    if max(itertools.accumulate(map(_STEPS.__getitem__, brackets)), default=0) > MAX_DEPTH:
        raise ValueError(TOO_DEEP)


def likely_offenders(raw: bytes) -> bytes:
    """Return the YAML documents that look as if they might be past a limit, at their own line numbers."""

    def is_likely(document: bytes) -> bool:
        if _ANCHOR.search(document) and _ALIAS.search(document):
            return True
        return document.count(b"[") + document.count(b"{") > MAX_DEPTH or any(line in document for line in _DEEP_LINES)

    # A directive stands before the start of its document, and would be parted from it.
    if b"%YAML" in raw or b"%TAG" in raw:
        return raw
    return b"\n".join(text if is_likely(text) else b"\n" * text.count(b"\n") for text in _DOCUMENT_START.split(raw))


def check_events(events: Iterable[Any]) -> None:
    """Measure what the input would expand to from the parser's events, before anything is built."""
    anchored: dict[str, tuple[int, int]] = {}  # weight and height
    parents: list[list[Any]] = [[None, 0, 0]]  # anchor, weight, and the height of the highest child
    aliased = 0
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            anchor, weight, height = event.anchor, _NODE_WEIGHT + len(event.value), 0
        elif isinstance(event, yaml.CollectionStartEvent):
            anchored.pop(event.anchor or "", None)
            parents.append([event.anchor, _NODE_WEIGHT, 0])
            anchor, weight, height = None, 0, 0
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, weight, height = parents.pop()
            height += 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise ValueError(f"an alias refers to no complete value{position(event.start_mark)}")
            anchor, (weight, height) = None, anchored[event.anchor]
            aliased += weight
            if aliased > MAX_ALIAS_WEIGHT:
                limit = f"aliases expand to more than the limit of {MAX_ALIAS_WEIGHT // 2**20} MiB"
                raise ValueError(limit + position(event.start_mark))
        else:
            continue
        if len(parents) - 1 + height > MAX_DEPTH:
            raise ValueError(TOO_DEEP + position(event.start_mark))
        if anchor:
            anchored[anchor] = weight, height
        parent = parents[-1]
        parent[1] += weight
        if height > parent[2]:
            parent[2] = height


def position(mark: Any) -> str:
    return f" (line {mark.line + 1}, column {mark.column + 1})" if mark else ""
