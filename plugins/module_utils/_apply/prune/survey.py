"""Reads the recorded members that a run does not list, and sorts out those that are not there to be removed."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..._cluster.client.api import Api
from ..._cluster.client.change import Change
from ..._cluster.client.errors import ApiError, explained
from ..._cluster.client.ref import Ref
from ..._objects.merging.ownership import OUR_MANAGER
from ..._runtime.data import Object, dig
from .addresses import ServedKinds
from .inventory import PART_OF
from .record import Event, Member, State
from .surroundings import Found

_UNREADABLE = "this user may not read it"
_UNPROVEN = "it has the label of the set, but nothing shows that the set wrote it"


@dataclass
class Outcome:
    """What has become of the members that a run does not list."""

    events: dict[Member, Event] = field(default_factory=dict)
    deletions: list[Change] = field(default_factory=list)
    # Why each object stays.
    kept: dict[Ref, str] = field(default_factory=dict)


class Survey:
    def __init__(
        self, api: Api, kinds: ServedKinds, set_id: str, applied: list[Change], field_manager: str | None
    ) -> None:
        self._api = api
        self._kinds = kinds
        self._set_id = set_id
        # Two API groups can serve one object.
        self._listed_uids = {dig(change.after, "metadata", "uid") for change in applied}
        self._applied = applied
        self._field_manager = field_manager

    def existing(self, members: Mapping[Member, State], outcome: Outcome) -> list[Found]:
        found: dict[Ref, Found] = {}
        for member in sorted(members):
            ref = self._kinds.address(member)
            outcome.events[member] = Event.LEAVE
            if ref is None:
                continue
            try:
                with explained("Failed to look for objects to prune", ref):
                    candidates = list(self._named(ref) if ref.name else self._labelled(member, ref, members, outcome))
            except ApiError as error:
                del outcome.events[member]
                if error.status != 403:
                    raise
                outcome.kept[ref] = _UNREADABLE
                continue
            found.update((one.ref, one) for one in candidates)
        return list(found.values())

    def _named(self, ref: Ref) -> Iterator[Found]:
        try:
            live = self._api.read(ref)
        except ApiError as error:
            # A 404 that names no object is about a version that discovery has yet to drop.
            if error.status == 404 and error.details.get("name"):
                return
            raise
        if live["metadata"]["uid"] not in self._listed_uids:
            yield Found(ref, live)

    def _labelled(self, member: Member, ref: Ref, members: Mapping[Member, State], outcome: Outcome) -> Iterator[Found]:
        """A v1 record lists only kinds and namespaces. Its members are the objects there that the set has labelled."""
        for live in self._api.read_all(replace(ref, label_selector=f"{PART_OF}={self._set_id}")):
            is_known = live["metadata"]["uid"] in self._listed_uids or Member.at(ref.of(live)) in members
            if is_known or _is_controllers_copy(live):
                continue
            if _label_managers(live) & self._managers:
                yield Found(ref.of(live), live)
            else:
                outcome.kept[ref.of(live)] = _UNPROVEN
                outcome.events[member] = Event.SPARE

    @functools.cached_property
    def _managers(self) -> set[str]:
        """The names under which this set writes: its own, and those that have applied its listed members."""
        managers = {OUR_MANAGER, *filter(None, [self._field_manager])}
        for change in self._applied:
            entries = dig(change.before, "metadata", "managedFields") or []
            appliers = {entry["manager"] for entry in entries if entry.get("operation") == "Apply"}
            managers |= _label_managers(change.before) & appliers
        return managers


def _label_managers(live: Object) -> set[str]:
    """Return the field managers that have set the label of the set."""
    return {
        entry.get("manager")
        for entry in dig(live, "metadata", "managedFields") or []
        if dig(entry, "fieldsV1", "f:metadata", "f:labels", f"f:{PART_OF}") is not None
    }


def _is_controllers_copy(live: Object) -> bool:
    """Controllers pass labels on, as from a Service to its Endpoints."""
    controlled = any(owner.get("controller") for owner in dig(live, "metadata", "ownerReferences") or [])
    return controlled or _label_managers(live) == {"kube-controller-manager"}
