"""A run's hold on the record in the cluster. Runs take their order from their writes to it."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator, Mapping

from ..._cluster.client.api import Api, resource_version
from ..._cluster.client.change import Change
from ..._cluster.client.conflicts import create_or_update, guarded, read_past_cache, update
from ..._cluster.client.errors import ApiError, RequestError, explained
from ..._cluster.client.ref import Ref
from ..._cluster.client.request import METADATA_ONLY
from ..._runtime.data import Object, dig
from ..results import FatalError
from . import inventory
from .record import Event, Member, Phase, Record

Edit = Callable[[Record], Record]


class Overtaken(FatalError):
    """Another run of the set has opened the record since this one read it."""


class RecordStore:
    """A run opens the record before its first write, and closes it last. An unchanged repeat only reads."""

    def __init__(self, api: Api, ref: Ref, input_digest: str) -> None:
        self.ref = ref
        self.set_id = inventory.set_id(ref)
        # Whether the members or their owners have changed, or an unfinished run was taken over.
        self.changed = False
        self.has_opened = False
        self.is_deleted = False
        # In check mode: the server's refusal of a record whose namespace does not exist yet.
        self.missing_namespace: ApiError | None = None
        self._api = api
        self._lock = threading.RLock()
        self._may_write_late = False
        with self._failing_as("read"):
            self._remember(api.get(ref))
        self.run = self.record.run.followed_by(input_digest)
        self._first_version = resource_version(self._secret or {})
        self._unfinished_run = self.record.run if self.record.is_open else None
        self._has_written = False

    @property
    def exists(self) -> bool:
        return self._secret is not None

    @property
    def is_open(self) -> bool:
        return self.has_opened and self.record.is_open

    @property
    def run_name(self) -> str:
        """No other run has it, of this set or of another."""
        return f"kubernetes.core-{dig(self._secret, 'metadata', 'uid')}-{self.run.number}"

    def open(self, events: Mapping[Member, Event] | None = None) -> None:
        """Make sure that this is the latest run, and that the record says so."""
        if self.is_open:
            self.check()
        with self._lock:
            if events or not self.is_open:
                self._write(lambda record: self._opened(record).after(events or {}, time.time()))
                self.has_opened = True

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Surround one request that changes a member. It must be guarded by a version that was read before."""
        self.open()
        try:
            yield
        except RequestError as error:
            was_refused = isinstance(error, ApiError) and not (error.transient or error.resent)
            self._may_write_late = self._may_write_late or not was_refused
            raise

    def check(self) -> None:
        """Raise Overtaken unless this is the latest run."""
        self._refresh()
        with self._lock:
            self._refuse_if_overtaken()

    def close(self, edit: Edit) -> None:
        """End a run that has succeeded, after a last `check`."""
        if self.is_open or edit(self.record).living != self.record.living:
            self._write(lambda record: edit(record).closed(self.run))

    def close_after_failure(self, events: Mapping[Member, Event]) -> None:
        """The record stays open while a request may be under way, so that the next run takes over."""

        def edit(record: Record) -> Record:
            edited = record.after(events, time.time())
            return edited.closed(self.run) if record.phase is Phase.RUNNING and not self._may_write_late else edited

        self.check()
        self._write(edit)

    def put_back(self, members: list[Member]) -> None:
        """Record what this run may have written after it was overtaken."""
        events = dict.fromkeys(members, Event.WRITE_LATE)
        self._write(lambda record: record.after(events, time.time()), as_latest_run=False)

    def delete(self) -> bool:
        """Return False if the record has changed since it was read."""
        if self._secret is None:
            self.is_deleted = True
            return True
        self._refuse_if_overtaken()
        uid = self._secret["metadata"]["uid"]
        guard = {"preconditions": {"uid": uid, "resourceVersion": resource_version(self._secret)}}
        with self._failing_as("delete"):
            try:
                self._api.delete(self.ref, uid, guard)
            except ApiError as error:
                if not error.is_conflict:
                    raise
                self._remember(read_past_cache(self._api, self.ref) or self._api.get(self.ref))
                return False
        self.changed = self.is_deleted = True
        return True

    def _opened(self, record: Record) -> Record:
        if self.has_opened and record.is_open:
            return record
        self.changed = self.changed or record.is_open
        return record.opened(self.run, time.time())

    def _refuse_if_overtaken(self) -> None:
        is_as_first_read = resource_version(self._secret or {}) == self._first_version
        # The run that this one takes over from may write the record until it notices.
        may_take_over = is_as_first_read or self.record.run == self._unfinished_run
        if self.record.run != self.run and (self._has_written or not may_take_over):
            raise Overtaken(
                f"Another run of the set {self.ref.name} has overtaken this one, so this one has stopped. "
                "Run the task again if its documents are the ones that should count."
            )

    def _remember(self, secret: Object | None) -> None:
        self.record = inventory.decode(self.ref, secret) if secret else Record()
        self._secret = secret

    def _refresh(self) -> None:
        if self._api.dry_run:
            return
        with self._failing_as("read"):
            if resource_version(self._api.get(self.ref, METADATA_ONLY) or {}) == resource_version(self._secret or {}):
                return
            with self._lock:
                self._remember(read_past_cache(self._api, self.ref) or self._api.get(self.ref))

    def _write(self, edit: Edit, as_latest_run: bool = True) -> None:
        api, ref = self._api, self.ref

        def edited(secret: Object | None) -> Record:
            self._remember(secret)
            if as_latest_run:
                self._refuse_if_overtaken()
            return edit(self.record)

        def create() -> Change:
            return Change(ref, "create", {}, api.create(ref, inventory.encode(ref, edited(None))))

        def patch(secret: Object) -> Object:
            record = edited(secret)
            if record == self.record:
                return secret
            return api.patch(ref, guarded(inventory.encode_patch(ref, record), secret))

        before = self.record.living
        with self._lock, self._failing_as("write"):
            if api.dry_run:
                self.record = edit(self.record)
                self._rehearse_write()
            else:
                written = create_or_update(api, ref, self._secret, create, lambda live: update(api, ref, live, patch))
                self._remember(written.after)
            self._has_written = True
            self.changed = self.changed or self.record.living != before

    def _rehearse_write(self) -> None:
        """Have check mode fail where the user may not write the record. A new one is created, and later patched."""
        if self.has_opened:
            return
        try:
            if not self.exists:
                self._api.create(self.ref, inventory.encode(self.ref, self.record))
            self._api.patch(self.ref, inventory.encode_patch(self.ref, self.record))
        except ApiError as error:
            if error.status != 404:
                raise
            if error.lacks_namespace:
                self.missing_namespace = error

    @contextlib.contextmanager
    def _failing_as(self, verb: str) -> Iterator[None]:
        """The write of a member must not take the record's 404 or 409 for its own."""
        try:
            with explained(f"Failed to {verb} the prune record", self.ref):
                yield
        except RequestError as error:
            raise FatalError(error, **error.fields) from error
