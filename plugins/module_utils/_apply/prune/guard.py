"""Stands between a set's documents and the server, so that no write is unrecorded, and none undoes a later run's.

Every write follows the same steps: read the object, make sure that this is the latest run, and send the write guarded
by what was read. A later run either comes before the second step, which stops this one, or fences the object.
"""

from __future__ import annotations

import dataclasses
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ..._cluster.client.api import Api, resource_version
from ..._cluster.client.conflicts import guarded, update
from ..._cluster.client.errors import ApiError, RequestError, explained
from ..._cluster.client.ref import Ref
from ..._cluster.client.request import APPLY_PATCH, JSON, MERGE_PATCH, METADATA_ONLY
from ..._objects.groups import is_custom
from ..._runtime.data import Object, deep_merge, dig, same
from .addresses import Listing, ServedKinds, is_addressable
from .ownership import also_listing, naming_other_sets, owner_of, taking_over
from .record import Event, Member
from .store import RecordStore

Answer = TypeVar("Answer")

# No object has this version, so a server-side apply that is guarded by it can only create.
_NO_OBJECT = {"metadata": {"resourceVersion": "1"}}
# The server drops an entry of managedFields that owns nothing. No object has this annotation.
_FENCE_FIELDS: Object = {"f:metadata": {"f:annotations": {"f:kubernetes.core/fence": {}}}}


class WriteGuard:
    def __init__(self, api: Api, store: RecordStore, listing: Listing) -> None:
        self.store = store
        self.listing = listing
        self.is_check_mode = api.dry_run
        # Each member as it was last read or written, or None if it did not exist.
        self.last_seen: dict[Member, Object | None] = {}
        # For which members a write was sent.
        self.sent: dict[Member, Ref] = {}
        self._api = api
        self._other_sets: dict[Member, set[str]] = {}
        self._readable: dict[tuple[str, str], bool] = {}
        self._lock = threading.Lock()

    def saw(self, ref: Ref, live: Object | None) -> None:
        self.last_seen[Member.at(ref)] = live
        if live:
            self._other_sets[Member.at(ref)] = also_listing(live)

    def send(self, ref: Ref, request: Callable[[], Answer]) -> Answer:
        member = Member.at(ref)
        is_records_namespace = member == Member("Namespace", "", str(self.store.ref.namespace))
        # The record cannot exist before its namespace. A run that finds no record looks at that namespace.
        live = self.last_seen.get(member)
        if is_records_namespace and not self.store.exists and (not live or dig(live, "metadata", "deletionTimestamp")):
            return request()
        with self._lock:
            if not self.store.record.lists(member):
                self.store.open(self._announcements(member))
        self.sent[member] = ref
        with self.store.writing():
            return request()

    def take_over(self, ref: Ref, live: Object) -> Object:
        """Move a member of another set to this one. The document's own write may never set the label."""
        if not self._is_anothers(live):
            return live

        def move(live: Object) -> Object:
            if not self._is_anothers(live):
                return live
            patch = guarded(taking_over(live, self.store.set_id), live)
            return self.send(ref, lambda: self._api.patch(ref, patch))

        moved = update(self._api, ref, live, move).after
        self.store.changed = True
        self._api.warn(f"{ref} belonged to another prune set, and now belongs to {self.store.ref.name}.")
        return live if self.is_check_mode else moved

    def with_other_sets(self, ref: Ref, body: Object) -> Object:
        """A body that takes the place of the whole object must go on naming the other sets that list it."""
        others = self._other_sets.get(Member.at(ref))
        return deep_merge(body, naming_other_sets(others)) if others else body

    def _is_anothers(self, live: Object) -> bool:
        return owner_of(live) not in (None, self.store.set_id) and not dig(live, "metadata", "deletionTimestamp")

    def _announcements(self, first: Member) -> dict[Member, Event]:
        """Announce all members at once, except those that no later run of this user could look for."""
        self._readable[first[:2]] = True
        unlisted = {member: ref for member, ref in self.listing.refs.items() if not self.store.record.lists(member)}
        readable = [member for member, ref in unlisted.items() if is_addressable(ref) and self._may_read(ref)]
        return dict.fromkeys([first, *readable], Event.ANNOUNCE)

    def _may_read(self, ref: Ref) -> bool:
        place = Member.at(ref)[:2]
        if place not in self._readable:
            try:
                self._api.get(ref, METADATA_ONLY)
                self._readable[place] = True
            except RequestError:
                self._readable[place] = False
        return self._readable[place]


@dataclass(frozen=True)
class GuardedApi(Api):
    """The connection for a set's documents. Requests about other objects, and rehearsals, pass unchanged."""

    # It has a default only because the fields before it have.
    guard: WriteGuard = None  # type: ignore[assignment]

    @classmethod
    def around(cls, api: Api, guard: WriteGuard) -> GuardedApi:
        return cls(**{field.name: getattr(api, field.name) for field in dataclasses.fields(Api)}, guard=guard)

    def read(self, ref: Ref, accept: str = JSON) -> Object:
        if accept != JSON or not self._guards(ref):
            return super().read(ref, accept)
        try:
            live = self.guard.take_over(ref, super().read(ref))
        except ApiError as error:
            if error.status == 404:
                self.guard.saw(ref, None)
            raise
        self.guard.saw(ref, live)
        return live

    def create(self, ref: Ref, body: Object) -> Object:
        if not self._guards(ref):
            return super().create(ref, body)
        return self._send(ref, lambda: Api.create(self, ref, self.guard.with_other_sets(ref, body)))

    def replace(self, ref: Ref, body: Object) -> Object:
        if not self._guards(ref):
            return super().replace(ref, body)
        return self._update(ref, body, lambda api, body: Api.replace(api, ref, self.guard.with_other_sets(ref, body)))

    def patch(self, ref: Ref, body: object, content_type: str = MERGE_PATCH, **query: object) -> Object:
        if not (isinstance(body, dict) and body and self._guards(ref)):
            return super().patch(ref, body, content_type, **query)
        creates = content_type == APPLY_PATCH and self.guard.last_seen.get(Member.at(ref)) is None
        if creates and not (resource_version(body) or self.dry_run):
            body = guarded(body, _NO_OBJECT)
        return self._update(ref, body, lambda api, body: Api.patch(api, ref, body, content_type, **query))

    def delete(self, ref: Ref, uid: str | None, options: Mapping[str, Any] | None = None) -> Object | None:
        if not self._guards(ref):
            return super().delete(ref, uid, options)

        # A conflict goes to the caller, who has decided on the object as it was last seen.
        live = self.guard.last_seen.get(Member.at(ref)) or self.read(ref)
        body = {**(options or {}), "preconditions": {"uid": uid, "resourceVersion": resource_version(live)}}
        answer = self.guard.send(ref, lambda: Api.delete(self, ref, uid, body))
        self.guard.saw(ref, None)
        return answer

    def _guards(self, ref: Ref) -> bool:
        is_rehearsal = self.dry_run and not self.guard.is_check_mode
        return not is_rehearsal and not ref.subresource and self.guard.listing.includes(ref)

    def _update(self, ref: Ref, body: Object, request: Callable[[Api, Object], Object]) -> Object:
        live = self.guard.last_seen.get(Member.at(ref))
        if live and not self.guard.store.is_open and self._changes_nothing(live, lambda api: request(api, body)):
            return live
        if live is None or resource_version(body):
            return self._send(ref, lambda: request(self, body))
        return update(self, ref, live, lambda live: self._send(ref, lambda: request(self, guarded(body, live)))).after

    def _changes_nothing(self, live: Object, request: Callable[[Api], Object]) -> bool:
        """Until a write is known to change something, a dry run takes its place, and the record stays closed."""
        try:
            return same(request(replace(self, dry_run=True)), live)
        except ApiError as error:
            # A webhook with side effects refuses every dry run.
            if error.status != 400:
                raise
            return False

    def _send(self, ref: Ref, request: Callable[[], Object]) -> Object:
        written = self.guard.send(ref, request)
        if not self.dry_run:
            self.guard.saw(ref, written)
        return written


def fence_members(api: Api, store: RecordStore, kinds: ServedKinds) -> None:
    """Void the requests that an unfinished run may still have under way, by giving every member a new version.

    An entry in managedFields does that without a change that a controller would act on.
    """
    for member in store.record.members:
        try:
            ref = kinds.address(member)
            if ref and ref.name:
                with explained("Failed to take over from an unfinished run", ref):
                    _fence(api, store, ref)
        except ApiError as error:
            if not _stops_every_write(error, member):
                raise


def _stops_every_write(error: ApiError, member: Member) -> bool:
    """Such an error must not block the set: this run may be the one that repairs the webhook or the API."""
    is_extension_down = "webhook" in error.message or (error.status == 503 and is_custom(f"{member.group}/v1"))
    return is_extension_down or error.status in (400, 403, 404, 405, 422)


def _fence(api: Api, store: RecordStore, ref: Ref) -> None:
    def write(live: Object) -> Object:
        entries = dig(live, "metadata", "managedFields") or []
        is_anothers = owner_of(live) not in (None, store.set_id)
        if is_anothers or any(entry.get("manager") == store.run_name for entry in entries):
            return live
        fence = {
            "manager": store.run_name,
            "operation": "Update",
            "apiVersion": ref.resource.api_version,
            "fieldsType": "FieldsV1",
            "fieldsV1": _FENCE_FIELDS,
        }
        others = [entry for entry in entries if entry.get("fieldsV1") != _FENCE_FIELDS]
        return api.patch(ref, guarded({"metadata": {"managedFields": [*others, fence]}}, live))

    update(api, ref, api.read(ref), write)
