"""The root of every expected failure."""

from __future__ import annotations

from typing import Any


class CoreException(Exception):
    """A failure that the user can act on. `fields` become keys of the task's result, beside `msg`."""

    def __init__(self, message: object = "", /, **fields: Any) -> None:
        super().__init__(str(message))
        self.fields = fields
