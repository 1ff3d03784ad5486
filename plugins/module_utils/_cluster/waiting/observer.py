"""The successive states of an object or a collection, from reads and watches."""

from __future__ import annotations

import math
import time
from collections.abc import Generator, Iterator
from dataclasses import replace

from ..._objects.selector import field_requirement
from ..._runtime.data import Object, dig
from ..client.api import Api, object_key, resource_version
from ..client.errors import ApiError, CannotWatch, RequestError
from ..client.ref import Ref

_LONGEST_WATCH_SECONDS = 300
_PAUSE_AFTER_TROUBLE = 0.5
_SHORTEST_POLL = 0.1


class Observer:
    """Reads once and then watches, resuming from the last version seen.

    A proxy may hold a watch's events back, so a watch that is silent for `sleep` seconds is checked by a read.
    """

    def __init__(self, api: Api, ref: Ref, timeout: float, sleep: float, written: Object | None) -> None:
        self.waiting_for: Object | None = None
        self._api = api
        self._ref = ref
        self._timeout = timeout
        self._sleep = sleep
        self._written = written
        self._can_watch = not (ref.subresource or ref.lacks_namespace)
        self._has_read = False
        self._members: dict[str, Object] = {}
        # Where the next watch starts. "" is the present, and None means that a collection must be listed first.
        self._version: str | None = None
        self._expired_version: str | None = None
        self.restart_timeout()

    def restart_timeout(self) -> None:
        self._deadline = time.monotonic() + self._timeout
        if self._timeout > 0:
            self._api = replace(self._api, deadline=self._deadline)

    def observations(self) -> Generator[list[Object] | RequestError, None, None]:
        """Yield each state, or the error that kept it from being read, until the deadline has passed."""
        while True:
            try:
                self._read()
            except RequestError as error:
                if not (error.transient or self._has_read):
                    raise
                yield error
                self._pause(_PAUSE_AFTER_TROUBLE)
                if self._remaining() <= 0:
                    return
                continue
            self._has_read = True
            yield list(self._members.values())
            if self._remaining() <= 0:
                return
            if self._can_watch:
                yield from self._watch_while_heard()
            else:
                self._pause(max(self._sleep, _SHORTEST_POLL))

    def _read(self) -> None:
        if self._ref.name:
            self._read_object()
        elif not (self._can_watch and self._version is not None and self._missed_nothing()):
            self._read_collection()

    def _read_object(self) -> None:
        live = self._api.get(self._ref)
        if live is None and not self._has_read:
            # A cache may not have it yet, or it may be gone already, as a finished Job. The watch replays its states.
            live = self._written
        elif live is not None and self._is_older_than_written(live):
            live = self._written
        self._members = {object_key(live): live} if live else {}
        version = resource_version(live or {})
        self._version = "" if version in (None, self._expired_version) else version

    def _is_older_than_written(self, live: Object) -> bool:
        written = dig(self._written, "metadata") or {}
        seen = live.get("metadata") or {}
        return seen.get("uid") == written.get("uid") and seen.get("generation", 0) < written.get("generation", 0)

    def _read_collection(self) -> None:
        try:
            items, self._version = self._api.snapshot(self._ref)
        except ApiError as error:
            if error.status != 404:
                raise
            items, self._version = [], ""
        self._members = {object_key(item): item for item in items}

    def _missed_nothing(self) -> bool:
        """Check a silent watch against the one member that holds up the wait, which costs far less than a list."""
        if self.waiting_for is None:
            return False
        try:
            live = self._api.read(self._ref.of(self.waiting_for))
        except ApiError:
            return False
        return resource_version(live) == resource_version(self.waiting_for)

    def _watch_while_heard(self) -> Iterator[list[Object]]:
        """Yield the state after each event. Return when a watch has failed, or has ended without an event."""
        heard = True
        while heard and self._remaining() > 0:
            heard = False
            started = time.monotonic()
            try:
                for event, changed in self._events():
                    heard = True
                    if self._note(event, changed):
                        yield list(self._members.values())
                    if self._remaining() <= 0:
                        return
            except CannotWatch:
                self._can_watch = False
                return
            except RequestError as error:
                heard = False
                if error.status == 410:
                    self._expired_version, self._version = self._version, None
            # A server that ends every watch at once must not be flooded.
            self._pause(started + _PAUSE_AFTER_TROUBLE - time.monotonic())

    def _events(self) -> Iterator[tuple[str, Object]]:
        collection = self._ref
        if collection.name:
            by_name = field_requirement("metadata.name", collection.name)
            collection = Ref(collection.resource, collection.scope, field_selector=by_name)
        seconds = math.ceil(min(self._remaining(), _LONGEST_WATCH_SECONDS))
        return self._api.watch(collection, self._version or "", max(seconds, 1), min(self._sleep, seconds + 1))

    def _note(self, event: str, changed: Object) -> bool:
        """Return whether the event has changed the members."""
        # A watch from the present begins with every member in no order of versions, so it cannot be resumed.
        if self._version or event != "ADDED":
            self._version = resource_version(changed)
        if event == "BOOKMARK":
            return False
        key = object_key(changed)
        if event == "DELETED":
            self._members.pop(key, None)
        elif key in self._members:
            self._members[key] = changed
        else:
            self._members = dict(sorted({**self._members, key: changed}.items()))
        return True

    def _remaining(self) -> float:
        return self._deadline - time.monotonic()

    def _pause(self, seconds: float) -> None:
        time.sleep(max(min(seconds, self._remaining()), 0))
