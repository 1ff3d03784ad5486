"""Keeps the values of a Secret out of what the server says about a write to it."""

from __future__ import annotations

import base64
import contextlib
import json
import re
from collections.abc import Iterator

from ..._runtime.data import dig, dig_list
from ..._runtime.masking.credentials import MASK, strings_in
from ..._runtime.module import Warn
from .errors import ApiError
from .request import Request

# When it cannot decode a patch, the server quotes the whole patched object, stored values included.
_QUOTED_OBJECT = re.compile(r'(Invalid value: )"(?:[^"\\]|\\.)*?(?:[dD]ata|map\[)(?:[^"\\]|\\.)*"')
_NUMBER = re.compile(r"(expected string, got )\S+(?:\{[^}]*\})?")
# Shorter values would mask parts of ordinary words.
_SHORTEST_VALUE = 4


@contextlib.contextmanager
def redacted(request: Request, warn: Warn) -> Iterator[Warn]:
    """Redact the error that leaves the block, and the warnings given to the function that it yields."""
    if request.body is None or request.path[:1] != ("api",) or request.path[4:5] != ("secrets",):
        yield warn
        return
    try:
        yield lambda text: warn(_redact(text, request.body))
    except ApiError as error:
        try:
            answer = json.loads(error.body)
        except ValueError:
            answer = {"message": error.body}
        replacement = ApiError(error.status, error.reason or "", json.dumps(_redact_all(answer, request.body)))
        replacement.resent = error.resent
        raise replacement from None


def _redact_all(answer: object, body: object) -> object:
    if isinstance(answer, list):
        return [_redact_all(item, body) for item in answer]
    if isinstance(answer, dict):
        return {
            key: _redact(value, body) if key == "message" and isinstance(value, str) else _redact_all(value, body)
            for key, value in answer.items()
        }
    return answer


def without_quoted_values(text: str) -> str:
    return _NUMBER.sub(rf"\1{MASK}", _QUOTED_OBJECT.sub(rf'\1"{MASK}"', text))


def _redact(text: str, body: object) -> str:
    text = without_quoted_values(text)
    for value in sorted(_values(body), key=len, reverse=True):
        if len(value) >= _SHORTEST_VALUE:
            text = text.replace(value, MASK)
    return text


def _values(body: object) -> Iterator[str]:
    patched = [dig(step, "value") for step in dig_list(body)]
    for value in strings_in([dig(body, "data"), dig(body, "stringData"), patched]):
        yield from (value, json.dumps(value)[1:-1], base64.b64encode(value.encode(errors="replace")).decode())
