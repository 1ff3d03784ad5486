"""One loop for every wait: a stream of observations, a test, and a deadline."""

from __future__ import annotations

import contextlib
import math
import re
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace

from .._data import Object, dig
from ._api import Api
from ._failures import ApiError, RequestError
from ._readiness import Verdict
from ._ref import Ref
from ._request import JSON

_LONGEST_WATCH = 30
_PAUSE_AFTER_TROUBLE = 0.5

Judge = Callable[[list[Object]], Verdict]


@dataclass(frozen=True)
class Observed:
    verdict: Verdict
    # The objects as last seen; at most one for a name.
    objects: list[Object]
    seconds: int
    # Set when the server could not be asked at the end.
    trouble: RequestError | None = None

    @property
    def why(self) -> str:
        return str(self.trouble or self.verdict.why)


def watch_until(api: Api, ref: Ref, judge: Judge, timeout: float, sleep: float) -> Observed:
    """Observe an object or a collection until the verdict is final. A timeout of 0 takes a single look."""
    started = time.monotonic()
    deadline = started + timeout
    verdict, objects, trouble = Verdict(False), [], None
    bounded = replace(api, deadline=deadline) if timeout > 0 else api
    with contextlib.closing(_observations(bounded, ref, deadline, sleep)) as observations:
        for seen in observations:
            if isinstance(seen, RequestError):
                trouble = seen
                continue
            verdict, objects, trouble = judge(seen), seen, None
            if verdict.ready or verdict.failed:
                break
    return Observed(verdict, objects, int(time.monotonic() - started), trouble)


def look(api: Api, ref: Ref, accept: str = JSON) -> list[Object]:
    """Return what is there now. What does not exist is an empty list."""
    if ref.name:
        return list(filter(None, [api.get(ref, accept)]))
    try:
        return api.items(ref, accept)
    except ApiError as error:
        if error.status == 404:
            return []
        raise


def _observations(
    api: Api, ref: Ref, deadline: float, sleep: float
) -> Generator[list[Object] | RequestError, None, None]:
    can_watch, answered = True, False
    while True:
        pause = 0.0
        try:
            # A single object is read first, which takes fewer rights than a watch and is often enough.
            if ref.name or not can_watch:
                yield look(api, ref)
                answered = True
            if can_watch and not (ref.name and time.monotonic() >= deadline):
                for objects in _changes(api, ref, deadline):
                    answered = True
                    yield objects
        except RequestError as error:
            if can_watch and error.status in (400, 403, 404, 405):
                can_watch = False
                continue
            if not (error.transient or answered):
                raise
            yield error
            pause = _PAUSE_AFTER_TROUBLE
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            return
        time.sleep(min(remaining, pause or (0.05 if can_watch else max(sleep, 0.1))))


def _changes(api: Api, ref: Ref, deadline: float) -> Iterator[list[Object]]:
    """Yield the present state, and the state after each change for the length of one watch."""
    if ref.name:
        if ref.lacks_namespace or ref.subresource:
            raise ApiError(405, "Method Not Allowed", "it cannot be watched")
        name = re.sub(r"([\\,=])", r"\\\1", ref.name)
        ref = Ref(ref.resource, ref.namespace, field_selector=f"metadata.name={name}")
    items, version = api.snapshot(ref)
    members = {_key(item): item for item in items}
    yield items
    remaining = deadline - time.monotonic()
    if remaining <= 0:
        return
    # Half of what is left, because a server that falls silent is only noticed after a whole such period.
    for change, changed in api.watch(ref, version, math.ceil(min(remaining / 2, _LONGEST_WATCH))):
        if change == "DELETED":
            members.pop(_key(changed), None)
        elif change != "BOOKMARK":
            members[_key(changed)] = changed
        yield [members[key] for key in sorted(members)]
        if time.monotonic() >= deadline:
            return


def _key(member: Object) -> str:
    """The server lists in the order of this key."""
    return f"{dig(member, 'metadata', 'namespace')}/{dig(member, 'metadata', 'name')}"
