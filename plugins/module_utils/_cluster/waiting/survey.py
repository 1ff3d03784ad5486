"""One look at several objects, so that a failure names all that hold it up."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from ..client.api import Api
from ..client.ref import Ref
from .diagnosis import explain, impatient
from .goal import Goal
from .readiness import why_not_gone

MOST_NAMED = 10
_TIME_LIMIT_SECONDS = 10


@dataclass(frozen=True)
class Unready:
    ref: Ref
    live: Object
    why: str


def unready_among(api: Api, refs: Iterable[Ref], goal: Goal) -> Iterator[Unready]:
    for ref, live in _existing(api, refs):
        with contextlib.suppress(CoreException):
            if not (verdict := goal.judge(api, ref.resource, live)).ready:
                yield Unready(ref, live, verdict.why)


def describe_unready(api: Api, objects: Iterable[Unready], log_lines: int, most: int = MOST_NAMED) -> list[str]:
    found = list(objects)
    lines = [f"{one.ref} is not ready: {explain(api, one.ref, one.live, one.why, log_lines)}" for one in found[:most]]
    return lines + _rest(len(found) - most)


def remaining_among(api: Api, refs: Iterable[Ref]) -> Iterator[str]:
    for ref, live in _existing(api, refs):
        if live["metadata"].get("deletionTimestamp"):
            yield f"{ref} still exists{why_not_gone([live])}"


def first_lines(lines: Iterable[str], most: int = MOST_NAMED) -> list[str]:
    found = list(lines)
    return found[:most] + _rest(len(found) - most)


def _rest(count: int) -> list[str]:
    return [f"And {count} more."] if count > 0 else []


def _existing(api: Api, refs: Iterable[Ref]) -> Iterator[tuple[Ref, Object]]:
    """This only adds to a message, so errors are passed over."""
    api = impatient(api, _TIME_LIMIT_SECONDS)
    for ref in refs:
        if time.monotonic() > api.deadline:
            return
        with contextlib.suppress(CoreException):
            yield ref, api.read(ref)
