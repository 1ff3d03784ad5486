"""Writes that depend on a read, and what happens when another writer gets in between."""

from __future__ import annotations

import random
import time
from collections.abc import Callable

from ..._runtime.data import Object
from .api import Api, resource_version
from .change import Change
from .errors import ApiError, RequestError, explained
from .ref import Ref

# Takes the live object, sends a write that is `guarded` by it, and returns the object afterwards.
Write = Callable[[Object], Object]

# For a write that is computed from the object: sent unguarded, it could undo another writer's change.
_ATTEMPTS = 40
# For a write that is not: the guard only keeps a controller's update from counting as our change.
_ATTEMPTS_FOR_EXACT_DIFF = 3
_CREATE_OR_UPDATE_ATTEMPTS = 3


def guarded(body: Object, live: Object) -> Object:
    """Return the body of a write that the server refuses with 409 unless the object still is `live`."""
    if not resource_version(live):
        return body
    return {**body, "metadata": {**(body.get("metadata") or {}), "resourceVersion": resource_version(live)}}


def update(
    api: Api,
    ref: Ref,
    live: Object,
    write: Write,
    method: str = "update",
    *,
    attempts: int = _ATTEMPTS,
    always_guarded: bool = False,
) -> Change:
    """Call `write(live)`, and again on a fresh read for as long as another writer gets in between.

    When the attempts are used up, or the current object cannot be read, the last write goes without a guard.
    """
    before, maybe_written = live, False
    refused_versions = set()
    for attempt in range(attempts):
        try:
            return Change(ref, method, before, write(live))
        except ApiError as error:
            if not error.is_conflict:
                raise
            # The other writer may have been our own first attempt.
            maybe_written = maybe_written or error.resent
        refused_versions.add(resource_version(live))
        time.sleep(random.uniform(0, min(0.01 * 2**attempt, 0.5)))
        live = api.read(ref)
        if resource_version(live) in refused_versions:
            live = read_past_cache(api, ref) or live
        if not maybe_written:
            before = live
        if resource_version(live) in refused_versions:
            break
    return Change(ref, method, before, write(live if always_guarded else _without_version(live)))


def update_with_own_diff(api: Api, ref: Ref, live: Object, write: Write, method: str = "update") -> Change:
    """Send a write that does not depend on what was read, such that before and after differ by it alone."""
    return update(api, ref, live, write, method, attempts=_ATTEMPTS_FOR_EXACT_DIFF)


def create_or_update(
    api: Api, ref: Ref, live: Object | None, create: Callable[[], Change], update: Callable[[Object], Change]
) -> Change:
    """Create the object if `live` is None, and else update it. Another writer may create or delete it meanwhile."""
    created_by_us = False
    attempts_left = _CREATE_OR_UPDATE_ATTEMPTS
    while True:
        attempts_left -= 1
        try:
            change = create() if live is None else update(live)
        except ApiError as error:
            appeared = live is None and error.is_conflict
            vanished = live is not None and error.status == 404
            if not (attempts_left and ref.name and (appeared or vanished)):
                raise
            created_by_us = created_by_us or (appeared and error.resent)
        else:
            if created_by_us:
                return Change(ref, "apply" if change.method == "apply" else "create", {}, change.after)
            return change
        with explained("Failed to retrieve requested object", ref):
            live = api.get(ref)
        if (appeared and live is None) or (vanished and live is not None):
            live = read_past_cache(api, ref)


def read_past_cache(api: Api, ref: Ref) -> Object | None:
    """A proxy, such as an Ansible operator's, answers reads from a cache. It passes an empty dry-run patch on."""
    try:
        return api.silent_dry_run().patch(ref, {})
    except RequestError:
        return None


def _without_version(live: Object) -> Object:
    metadata = {key: value for key, value in live["metadata"].items() if key != "resourceVersion"}
    return {**live, "metadata": metadata}
