"""One run of a set, from reading its record to closing it. docs/sets.md states what holds whenever a run ends."""

from __future__ import annotations

import collections
import contextlib
import hashlib
import json
import time
from collections.abc import Callable

from ..._cluster.client.api import Api
from ..._cluster.client.change import Change
from ..._cluster.client.errors import ApiError, explained
from ..._cluster.client.ref import SECRETS, Ref
from ..._cluster.client.request import METADATA_ONLY
from ..._objects.merging.ignore_fields import without_fields_of
from ..._runtime.data import Object, deep_merge, without_none
from ..._runtime.errors import CoreException
from ..options import SetOptions, TaskOptions
from ..results import Document, some_of
from . import inventory
from .addresses import Listing, ServedKinds
from .filters import MARKED
from .guard import GuardedApi, WriteGuard, fence_members
from .ownership import owner_of
from .record import Event, Member, Phase, Record, State
from .removal import Removal
from .store import Overtaken, RecordStore
from .surroundings import NAMESPACES, Found
from .survey import Outcome, Survey

_NAMED_FOR_EACH_REASON = 3
_REASONS_IN_WARNING = 5


class SetRun:
    """Write the `documents_to_write` through `writing_api`, by way of `execute`."""

    def __init__(self, api: Api, options: TaskOptions, prune: SetOptions, definitions: list[Object]) -> None:
        """Check everything that can be checked before a write."""
        self._api = api
        self._options = options
        self._prune = prune
        self._definitions = definitions
        self._is_uninstall = options.state == "absent"
        ref = Ref(SECRETS, api.namespace(prune.namespace, "prune.namespace"), prune.name)
        self._listing = Listing(api, definitions, options.append_hash)
        if Member.at(ref) in self._listing.refs:
            raise CoreException(f"prune keeps its record in {ref}, which cannot be a member too")
        self._store = RecordStore(api, ref, _input_digest(options, prune, definitions))
        self._first_members = self._store.record.members
        self._kinds = ServedKinds(api)
        self._guard = WriteGuard(api, self._store, self._listing)
        self._namespace = Ref(NAMESPACES, None, ref.namespace)
        self.outcome = Outcome()
        # The state in which each member was when this run looked for it.
        self._surveyed: dict[Member, State | None] = {}
        self._unrecorded: dict[Member, State] = {}
        self.writing_api = GuardedApi.around(api, self._guard)
        if not self._is_uninstall:
            inventory.check_size(ref, {*self._listing.refs, *self._listing.unresolved, *self._store.record.members})
        elif prune.has_documents:
            self._refuse_partial_uninstall()

    def documents_to_write(self) -> list[Object]:
        """An uninstall goes by the record. Deleting the documents too would take the volumes and namespaces along."""
        if self._is_uninstall:
            return []
        for definition in self._definitions:
            definition.update(deep_merge(definition, {"metadata": {"labels": {inventory.PART_OF: self._store.set_id}}}))
        return self._definitions

    def execute(self, documents: list[Document], write_documents: Callable[[], None]) -> None:
        """Take over from an unfinished run before the documents are written, and prune afterwards."""
        try:
            self._unrecorded = self._unrecorded_namespace()
            self._begin()
            write_documents()
            if all(document.changes and not document.error for document in documents):
                self._finish([change for document in documents for change in document.changes])
            else:
                self._api.warn("Nothing was pruned, because a document has failed.")
                self._store.check()
                self._give_up()
        except CoreException as error:
            if isinstance(error, Overtaken) and self._was_uninstalled_by_another():
                return
            with contextlib.suppress(CoreException):
                self._give_up()
            raise

    def add_to(self, result: Object) -> None:
        result["changed"] |= self._store.changed
        result["pruned"] = [_identity(change.ref) for change in self.outcome.deletions]
        result["kept"] = [{**_identity(ref), "reason": reason} for ref, reason in self.outcome.kept.items()]

    def _begin(self) -> None:
        """A run with new input opens the record at once, so that of two runs the one that started later wins."""
        record = self._store.record
        if record.is_open or (self._store.exists and record.run != self._store.run):
            self._store.open()
        # Opening may have shown that another run has begun meanwhile.
        if self._store.record.phase is Phase.CONTESTED:
            fence_members(self._api, self._store, self._kinds)

    def _finish(self, applied: list[Change]) -> None:
        """Remove the members that were not applied, and close the record. An uninstall has applied none."""
        # The documents may have changed which kinds and versions are served.
        self._kinds = ServedKinds(self._api)
        listed = {self._member(change): Found(change.ref, change.after) for change in applied}
        manager = self._options.write.server_side.manager if self._options.write.server_side else None
        survey = Survey(self._api, self._kinds, self._store.set_id, applied, manager)
        leftovers = {**self._unrecorded, **self._unsurveyed(listed)}
        # An overtaken run can add a member at any time.
        while True:
            self._surveyed.update({member: self._store.record.members.get(member) for member in leftovers})
            unlisted = {member: state for member, state in leftovers.items() if member not in listed}
            if existing := survey.existing(unlisted, self.outcome):
                removal = Removal(self._api, self._store, self._kinds, self._options, self._prune, self.outcome)
                removal.remove(existing, list(listed.values()))
            if self._store.is_deleted:
                break
            self._store.check()
            leftovers = self._unsurveyed(listed)
            if not leftovers and self._close(listed):
                break
        self._warn_of_kept()
        if self._store.missing_namespace and Member.at(self._namespace) not in self._listing.refs:
            self._api.warn(
                f"The server could not check the prune record, which would be created: {self._store.missing_namespace}"
            )

    def _refuse_partial_uninstall(self) -> None:
        """A task that means to delete its documents may have got prune from the defaults of its play."""
        for member, state in self._store.record.members.items():
            if state is State.WRITTEN and member not in self._listing.refs and (ref := self._kinds.address(member)):
                raise CoreException(
                    f"state=absent with prune deletes the whole set, but the task's documents do not name {ref}. "
                    "To uninstall the set, leave out the documents. To delete only them, leave out prune."
                )

    def _unrecorded_namespace(self) -> dict[Member, State]:
        """The record's namespace is made before the record, and deleted after it. Meanwhile only its label tells."""
        if self._store.exists or (self._is_uninstall and NAMESPACES.kind not in self._prune.purge):
            return {}
        return {Member.at(self._namespace): State.ANNOUNCED} if self._owns(self._namespace) else {}

    def _owns(self, ref: Ref) -> bool:
        try:
            with explained("Failed to look for objects to prune", ref):
                return owner_of(self._api.get(ref, METADATA_ONLY) or {}) == self._store.set_id
        except ApiError as error:
            if error.status != 403:
                raise
            return False

    def _member(self, change: Change) -> Member:
        """In check mode, the scope of a version that the task would add is that of the kind's other versions."""
        ref = change.ref
        if not ref.resource.plural and (served := self._kinds.find(ref.resource.group_kind)):
            ref = self._api.ref(served, ref.namespace, ref.name)
        return Member.at(ref)

    def _unsurveyed(self, listed: dict[Member, Found]) -> dict[Member, State]:
        members = self._store.record.members.items()
        return {
            member: state for member, state in members if member not in listed and self._surveyed.get(member) != state
        }

    def _close(self, listed: dict[Member, Found]) -> bool:
        """Return False if the record has changed, so that there may be more to remove."""

        def edit(record: Record) -> Record:
            # What was seen of a member does not count if its state has changed since.
            events = self.outcome.events.items()
            seen = {
                member: event for member, event in events if record.members.get(member) == self._surveyed.get(member)
            }
            return record.after({**seen, **dict.fromkeys(listed, Event.WRITE)}, time.time())

        if self._is_uninstall and not self.outcome.kept:
            return self._store.delete()
        self._store.close(edit)
        return True

    def _warn_of_kept(self) -> None:
        """A mark is the user's own wish. It is worth a warning only where it leaves a set installed."""
        by_reason = collections.defaultdict(list)
        for ref, reason in self.outcome.kept.items():
            if self._is_uninstall or reason != MARKED:
                by_reason[reason].append(ref)
        sentences = [f"{some_of(refs, _NAMED_FOR_EACH_REASON)}: {reason}." for reason, refs in by_reason.items()]
        if sentences:
            self._api.warn(
                f"The set {self._prune.name} keeps objects that have left it, and its record of them. "
                f"{' '.join(sentences[:_REASONS_IN_WARNING])} The result lists all of them in kept."
            )

    def _was_uninstalled_by_another(self) -> bool:
        if not self._is_uninstall or self._store.exists:
            return False
        refs = filter(None, map(self._kinds.address, {*self._first_members, *self._surveyed}))
        return not any(ref.name and self._owns(ref) for ref in refs)

    def _give_up(self) -> None:
        if not self._store.has_opened or self._store.is_deleted or self._api.dry_run:
            return
        guard = self._guard
        existing = [member for member, live in guard.last_seen.items() if live and owner_of(live) == self._store.set_id]
        try:
            self._store.close_after_failure(dict.fromkeys(existing, Event.WRITE))
        except Overtaken:
            if written := [member for member, ref in guard.sent.items() if self._owns(ref)]:
                self._store.put_back(written)


def _input_digest(options: TaskOptions, prune: SetOptions, definitions: list[Object]) -> str:
    """What never reaches an existing object is left out, because it is often a new random password in each run."""
    if options.write.create_only:
        documents = [{"kind": one.get("kind"), "metadata": one["metadata"]} for one in definitions]
    else:
        documents = [without_fields_of({}, one, options.write.ignore_fields) for one in definitions]
    text = json.dumps([options.state, sorted(prune.purge), documents], default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _identity(ref: Ref) -> Object:
    resource = ref.resource
    return without_none(
        {"apiVersion": resource.api_version, "kind": resource.kind, "name": ref.name, "namespace": ref.namespace}
    )
