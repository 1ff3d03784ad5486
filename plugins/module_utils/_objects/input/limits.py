"""The limits on input: its size, its nesting, and what its aliases stand for."""

from __future__ import annotations

import itertools

from ..._runtime.errors import CoreException

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 128
# Time and memory follow the number of values, not of bytes. Each key, scalar, list and mapping is one.
MAX_VALUES = 1_000_000

TOO_DEEP = f"nesting is deeper than the limit of {MAX_DEPTH} levels"
TOO_MANY = f"there are more keys and values than the limit of {MAX_VALUES:,}; split the input into several files"

_DEPTH_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1, ord(","): 0, ord(":"): 0}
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


def json_depth(text: str) -> int:
    """Measure JSON by its punctuation outside strings, and refuse too many values before any is built."""
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 2 * MAX_VALUES:
        raise ValueError(TOO_MANY)
    marks = b"".join(unescaped.translate(None, _NOT_STRUCTURE).split(b'"')[::2])
    if len(marks.translate(None, b"]}")) > MAX_VALUES:
        raise ValueError(TOO_MANY)
    return max(itertools.accumulate(map(_DEPTH_STEPS.__getitem__, marks)), default=0)
