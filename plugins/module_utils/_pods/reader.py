"""A binary file that reads from a source of pieces of any size."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import Any


class PieceReader(io.RawIOBase):
    """`next_piece` returns nothing at the end."""

    def __init__(self, next_piece: Callable[[], bytes]) -> None:
        self._next_piece = next_piece
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._unread = self._unread or memoryview(self._next_piece())
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size
