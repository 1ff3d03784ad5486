"""Builds helm's command lines as lists of words, and shows them without their secrets."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Union

from .._secrets import MASK

_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)[^/\s]+@")


@dataclass(frozen=True)
class Disguised:
    """A word that helm gets as `actual`, and that results show as `shown`."""

    actual: str
    shown: str


Word = Union[str, Disguised]


def actual(words: Iterable[Word]) -> list[str]:
    return [word if isinstance(word, str) else word.actual for word in words]


def shown(words: Iterable[Word]) -> str:
    return " ".join(shlex.quote(mask_urls(word)) if isinstance(word, str) else word.shown for word in words)


def mask_urls(text: str) -> str:
    return _URL_PASSWORD.sub(rf"\1{MASK}@", text)


def expand(text: str) -> str:
    """Expand `$VARIABLE` and a leading `~`, as Ansible does for options of type path."""
    return os.path.expanduser(os.path.expandvars(text))


def flags(table: Mapping[str, str], params: Mapping[str, Any]) -> list[str]:
    """Return the flags of the options that are set. The table maps an option to one of three forms.

    `--flag` is a switch, `--flag=` is joined with the value, and `--flag ` is followed by it.
    """
    words: list[str] = []
    for option, flag in table.items():
        value = params.get(option)
        if value is None or value is False or value == "":
            continue
        if flag.endswith("="):
            words.append(f"{flag}{value}")
        elif flag.endswith(" "):
            words += spaced(flag.rstrip(), str(value))
        else:
            words.append(flag)
    return words


def spaced(flag: str, value: str) -> list[str]:
    # Helm first scans all words for its global flags, whatever flag they follow.
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def operands_last(options: Sequence[Word], *operands: str) -> list[Word]:
    separator = ["--"] if _resemble_flags(operands) else []
    return [*options, *separator, *operands]


def operands_first(options: Sequence[Word], *operands: str) -> list[Word]:
    return operands_last(options, *operands) if _resemble_flags(operands) else [*operands, *options]


def _resemble_flags(operands: Iterable[str]) -> bool:
    return any(operand.startswith("-") for operand in operands)
