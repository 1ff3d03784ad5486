"""Writes that depend on a read, and what happens when another writer gets in between."""

from __future__ import annotations

import itertools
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


def update(api: Api, ref: Ref, live: Object, write: Write, method: str = "update") -> Change:
    """Call `write(live)`, and again on a fresh read for as long as another writer gets in between, up to a limit."""
    before, maybe_written = live, False
    refused_versions = set()
    attempts = 0
    while True:
        try:
            return Change(ref, method, before, write(live))
        except ApiError as error:
            attempts += 1
            if not error.is_conflict:
                raise
            if attempts == _ATTEMPTS:
                error.reword(f"the object had changed before each of {attempts} attempts to write it: {error}")
                raise
            # The other writer may have been our own first attempt.
            maybe_written = maybe_written or error.resent
        refused_versions.add(resource_version(live))
        time.sleep(random.uniform(0, min(0.005 * 2**attempts, 0.5)))
        live = api.read(ref)
        if resource_version(live) in refused_versions:
            live = read_past_cache(api, ref) or live
        if not maybe_written:
            before = live


def update_even_if_busy(
    api: Api, ref: Ref, live: Object, write: Callable[[Object, bool], Object], method: str = "update"
) -> Change:
    """Call `write(live, is_busy)`, where `is_busy` says that other writers keep getting in between.

    A write that takes nothing from what was read can undo nothing, and may then go without its guard.
    """
    conflicts = itertools.count()
    return update(api, ref, live, lambda current: write(current, next(conflicts) >= _ATTEMPTS_FOR_EXACT_DIFF), method)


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
            if appeared and ref.name and not attempts_left:
                error.reword(f"{ref.name} was not found, but creating it returned a 409 Conflict error. {error}")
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
