"""The root of every expected failure."""

from __future__ import annotations

from typing import Any


class CoreException(Exception):
    """A failure that the user can act on. `fields` become keys of the task's result, beside `msg`."""

    def __init__(self, message: object = "", /, **fields: Any) -> None:
        super().__init__(str(message))
        self.fields = fields

    def add_lines(self, lines: list[str]) -> None:
        if lines:
            self.args = ("\n".join([str(self).rstrip("\n"), *lines]),)
