"""What a set remembers: the state of each member, and the latest run. Nothing here touches the server."""

from __future__ import annotations

import enum
import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..._cluster.client.ref import Ref

# For this long, a request of a run that never finished may still create an object.
LATE_WRITE_SECONDS = 3600


class Member(NamedTuple):
    group_kind: str
    # Empty for a cluster-scoped kind.
    namespace: str
    # Empty for what is left of a v1 record: every labelled object of the kind in the namespace.
    name: str

    @classmethod
    def at(cls, ref: Ref) -> Member:
        return cls(ref.resource.group_kind, ref.namespace or "", ref.name or "")

    @property
    def group(self) -> str:
        return self.group_kind.partition(".")[2]


class State(enum.Enum):
    # A run is about to write it, so it may exist.
    ANNOUNCED = "announced"
    # A run has listed it, and has seen it exist.
    WRITTEN = "written"
    # It is no longer listed, and was spared.
    KEPT = "kept"
    # It is no longer listed, and is terminating or gone. It is forgotten once it is gone for good.
    DEPARTED = "departed"
    # An overtaken run has written it, perhaps after the latest run had looked for it.
    STRAY = "stray"


class Event(enum.Enum):
    ANNOUNCE = enum.auto()
    WRITE = enum.auto()
    SPARE = enum.auto()
    # It was deleted, and its finalizers have yet to run.
    TERMINATE = enum.auto()
    # It is gone, or is another set's.
    LEAVE = enum.auto()
    WRITE_LATE = enum.auto()


class Phase(enum.Enum):
    FINISHED = "finished"
    RUNNING = "running"
    # The run has begun before another had finished, so a request of that one may be under way.
    CONTESTED = "contested"


class RunId(NamedTuple):
    """Runs with the same input in a row are one run, as when a play sends one task to several hosts."""

    number: int = 0
    input_digest: str = ""

    def followed_by(self, input_digest: str) -> RunId:
        return self if input_digest == self.input_digest else RunId(self.number + 1, input_digest)


@dataclass(frozen=True)
class Record:
    members: Mapping[Member, State] = field(default_factory=dict)
    run: RunId = field(default_factory=RunId)
    phase: Phase = Phase.FINISHED
    # The time until which no member is forgotten, in seconds since the epoch.
    late_writes_until: int = 0

    @property
    def is_open(self) -> bool:
        return self.phase is not Phase.FINISHED

    @property
    def living(self) -> dict[Member, State]:
        """The members that count as a change. Forgetting a departed one is no reason to write the record."""
        return {member: state for member, state in self.members.items() if state is not State.DEPARTED}

    @functools.cached_property
    def has_unnamed_members(self) -> bool:
        return any(not member.name and self.lists(member) for member in self.members)

    def lists(self, member: Member) -> bool:
        return self.members.get(member) in (State.ANNOUNCED, State.WRITTEN)

    def opened(self, run: RunId, now: float) -> Record:
        if self.is_open:
            return replace(self, run=run, phase=Phase.CONTESTED, late_writes_until=int(now) + LATE_WRITE_SECONDS)
        return replace(self, run=run, phase=Phase.RUNNING)

    def closed(self, run: RunId) -> Record:
        return replace(self, run=run, phase=Phase.FINISHED)

    def after(self, events: Mapping[Member, Event], now: float) -> Record:
        states = {**self.members, **{member: self._next(member, event, now) for member, event in events.items()}}
        return replace(self, members={member: state for member, state in states.items() if state})

    def _next(self, member: Member, event: Event, now: float) -> State | None:
        """Every transition of a member. None stands for one that is not recorded."""
        state = self.members.get(member)
        if event is Event.ANNOUNCE:
            return State.WRITTEN if state in (State.WRITTEN, State.KEPT, State.STRAY) else State.ANNOUNCED
        if event is Event.WRITE:
            return State.WRITTEN
        if event is Event.SPARE:
            return State.KEPT
        if event is Event.TERMINATE:
            return State.DEPARTED
        if event is Event.LEAVE:
            return State.DEPARTED if now < self.late_writes_until else None
        # A late write. The run that is open may be about to forget the member, and a later one will look again.
        return state if state and not self.is_open else State.STRAY
