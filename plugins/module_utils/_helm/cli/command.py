"""Turns a task's options into helm's command lines, as lists of words, and shows them without their secrets."""

from __future__ import annotations

import dataclasses
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar, Union

from ..._runtime.errors import CoreException
from ..._runtime.masking.credentials import MASK
from ..._runtime.module import Params

_Options = TypeVar("_Options", bound="PlainOptions")

_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)[^/\s]+@")


@dataclass(frozen=True)
class PlainOptions:
    """A base for options whose fields have the names and the values of the task's parameters."""

    @classmethod
    def of(cls: type[_Options], params: Params) -> _Options:
        return cls(**{field.name: params[field.name] for field in dataclasses.fields(cls)})


@dataclass(frozen=True)
class MaskedArgument:
    """A word that helm gets as `actual`, and that results show as `shown`. Helm does not get None."""

    actual: str | None
    shown: str


Word = Union[str, MaskedArgument]


def actual(words: Iterable[Word]) -> list[str]:
    texts = (word if isinstance(word, str) else word.actual for word in words)
    return [text for text in texts if text is not None]


def shown(words: Iterable[Word]) -> str:
    return " ".join(shlex.quote(mask_urls(word)) if isinstance(word, str) else word.shown for word in words)


def mask_urls(text: str) -> str:
    return _URL_PASSWORD.sub(rf"\1{MASK}@", text)


def expand(text: str) -> str:
    """Expand `$VARIABLE` and a leading `~`, as Ansible does for options of type path."""
    return os.path.expanduser(os.path.expandvars(text))


def refuse_empty(option: str, value: str | None) -> None:
    """Helm would take an empty name or path for a default of its own, such as the current directory."""
    if value == "":
        raise CoreException(f"{option} must not be empty")


def switch(flag: str, is_on: object) -> list[str]:
    return [flag] if is_on else []


def joined(flag: str, value: str | int | None) -> list[str]:
    """Return `--flag=value`, or nothing if the value is unset or empty."""
    if value is None or value == "":
        return []
    return [f"{flag}={value}"]


def spaced(flag: str, value: str | None) -> list[str]:
    """Return `--flag value`, or nothing if the value is unset or empty."""
    return flag_and_value(flag, value) if value else []


def flag_and_value(flag: str, value: str) -> list[str]:
    # Helm first scans all words for its global flags, so a value must not look like one.
    if value.startswith("-"):
        return [f"{flag}={value}"]
    return [flag, value]


def operands_last(options: Sequence[Word], *operands: str) -> list[Word]:
    separator = ["--"] if _resemble_flags(operands) else []
    return [*options, *separator, *operands]


def operands_first(options: Sequence[Word], *operands: str) -> list[Word]:
    return operands_last(options, *operands) if _resemble_flags(operands) else [*operands, *options]


def _resemble_flags(operands: Iterable[str]) -> bool:
    return any(operand.startswith("-") for operand in operands)
