"""The `prune` option: keeps the record of a set, and deletes the members that have left it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator

from ..._cluster.client.api import Api, resource_version
from ..._cluster.client.change import Change
from ..._cluster.client.conflicts import create_or_update, guarded, read_past_cache, update
from ..._cluster.client.discovery import KindNotFound, Resource
from ..._cluster.client.errors import ApiError, explained
from ..._cluster.client.ref import SECRETS, Ref
from ..._cluster.client.request import METADATA_ONLY
from ..._objects.hashes import HASHED_KINDS, hashed_name
from ..._objects.ordering import data_at_stake, stage_of
from ..._runtime.data import Object, deep_merge, dig
from ..._runtime.errors import CoreException
from ..options import SetName, TaskOptions
from . import inventory
from .inventory import PART_OF, Member, Record
from .membership import label_managers, members_of_v1, our_managers, served_resources

# An object whose status keeps changing is deleted by its UID alone after this many conflicts.
_GUARDED_DELETIONS = 3


class ApplySet:
    """A run calls `announce`, writes its documents, calls `prune` unless one has failed, and calls `report`."""

    def __init__(self, api: Api, option: SetName, definitions: list[Object], options: TaskOptions) -> None:
        """Check everything that can be checked before a write."""
        self.record_changed = False
        self._api = api
        self._options = options
        self._parent = Ref(SECRETS, api.namespace(option.namespace, "prune.namespace"), option.name)
        self._id = inventory.set_id(self._parent)
        self._field_manager = options.write.server_side.manager if options.write.server_side else None
        self._wanted = {self._member(definition) for definition in definitions}
        self._run = inventory.run_digest(self._wanted)
        self._announced = False
        self._departed: set[Member] = set()
        self._secret = self._read()
        self._record = self._decoded(self._secret)
        inventory.check_size(self._parent, self._wanted | set(self._record.members))

    def labelled(self, definition: Object) -> Object:
        return deep_merge(definition, {"metadata": {"labels": {PART_OF: self._id}}})

    def takeover_warnings(self, change: Change) -> list[str]:
        before, after = (dig(state, "metadata", "labels", PART_OF) for state in (change.before, change.after))
        if before in (None, after):
            return []
        return [f"{change.ref} belonged to another prune set, and now belongs to {self._parent.name}."]

    def announce(self) -> None:
        """Record the members before writing them, so that an interruption orphans nothing."""
        if not self._announced:
            self._write(lambda record: Record({**dict.fromkeys(self._wanted, ""), **record.members}, self._run))
            self._announced = True

    def prune(self, applied: list[Change]) -> Iterator[Change]:
        """Delete the recorded members that were not applied, in the reverse order of writing."""
        self._refresh()
        if self._is_overtaken():
            return
        leftovers = sorted(self._leftovers(applied), key=lambda leftover: stage_of(leftover[2]), reverse=True)
        for _number, stage in itertools.groupby(leftovers, key=lambda leftover: stage_of(leftover[2])):
            deleted = []
            for member, ref, live in stage:
                if self._is_overtaken():
                    return
                answer = self._delete(ref, live)
                self._departed.add(member)
                if answer is not None:
                    deleted.append(Change(ref, "delete", live, answer))
                    yield deleted[-1]
            # What is shutting down may still need its account or its configuration.
            if self._options.state == "absent":
                self.await_removal(deleted)

    def report(self, applied: list[Change], complete: bool) -> None:
        """Record the UIDs of what was written, and forget what is gone. `complete` means that all was written."""
        if not self._announced:
            return
        written = {Member.at(change.ref): change for change in applied}

        def edit(record: Record) -> Record:
            members = dict(record.members)
            is_latest = record.latest_run == self._run
            for member, change in written.items():
                # A later run may have pruned it already.
                if is_latest or member in members or self._api.get(change.ref, METADATA_ONLY):
                    members[member] = dig(change.after, "metadata", "uid") or ""
            if not is_latest:
                return Record(members, record.latest_run)
            members = {member: uid for member, uid in members.items() if member not in self._departed}
            # Before a CRD of the set was served, the scope of its kind was not known.
            return Record(members, inventory.run_digest(written) if complete else self._run)

        if not complete:
            self._refresh()
        self._write(edit)

    def uninstall(self) -> Iterator[Change]:
        """Delete every member, and then the record."""
        if self._secret is None:
            return
        self.announce()
        yield from self.prune([])
        if self._api.dry_run or inventory.latest_run_of(self._secret) != self._run:
            self.record_changed = True
            return
        guard = {"preconditions": {"resourceVersion": resource_version(self._secret)}}
        with explained("Failed to delete the prune record", self._parent):
            self._api.delete(self._parent, self._secret["metadata"]["uid"], guard)
        self.record_changed = True

    def await_removal(self, deletions: list[Change]) -> None:
        for change in deletions:
            wait = self._options.wait_for(change.ref.resource)
            if wait is None:
                continue
            timed_out = f"Timed out waiting for the pruned {change.ref} to go"
            wait.until_gone(self._api, change.ref, timed_out, uid=change.before["metadata"]["uid"])

    def _member(self, definition: Object) -> Member:
        kind, api_version = definition.get("kind"), definition.get("apiVersion")
        try:
            resource = self._api.discovery.find_now(kind, api_version)
        except KindNotFound:  # The set itself may be about to define it.
            resource = Resource(str(api_version), str(kind), "", True)
        name = dig(definition, "metadata", "name")
        if not name:
            raise CoreException(f"prune needs a name in every document, and a {kind} has none")
        if self._options.append_hash and resource.group_kind in HASHED_KINDS:
            name = hashed_name({**definition, "kind": resource.kind})
        member = Member.at(self._api.ref(resource, dig(definition, "metadata", "namespace"), name))
        if member == Member.at(self._parent):
            raise CoreException(f"prune keeps its record in {self._parent}, which cannot be a member too")
        return member

    def _read(self) -> Object | None:
        with explained("Failed to read the prune record", self._parent):
            return self._api.get(self._parent)

    def _decoded(self, secret: Object | None) -> Record:
        if secret is None:
            return Record()
        if inventory.is_v1(self._parent, secret):
            return Record(members_of_v1(self._api, self._parent, secret, self._wanted, self._field_manager))
        return inventory.decode(self._parent, secret)

    def _refresh(self) -> None:
        if self._api.dry_run:
            return
        secret = self._read()
        if resource_version(secret or {}) != resource_version(self._secret or {}):
            self._secret = read_past_cache(self._api, self._parent) or secret
            self._record = self._decoded(self._secret)

    def _write(self, edit: Callable[[Record], Record]) -> None:
        api, ref = self._api, self._parent
        edited = edit(self._record)
        if edited == self._record:
            return

        def create() -> Change:
            return Change(ref, "create", {}, api.create(ref, inventory.encode(ref, edit(Record()))))

        def patch(live: Object) -> Object:
            record = edited if live is self._secret else edit(self._decoded(live))
            return api.patch(ref, guarded(inventory.encode(ref, record), live))

        if api.dry_run:
            self._record = edited
        else:
            with explained("Failed to write the prune record", ref):
                change = create_or_update(api, ref, self._secret, create, lambda live: update(api, ref, live, patch))
            self._secret, self._record = change.after, inventory.decode(ref, change.after)
        self.record_changed = True

    def _is_overtaken(self) -> bool:
        """Ask whether a run with other members has started since this one. What that run wrote is not ours to prune."""
        if self._api.dry_run:
            return False
        with explained("Failed to read the prune record", self._parent):
            if inventory.latest_run_of(self._api.get(self._parent, METADATA_ONLY)) == self._run:
                return False
        self._refresh()
        if self._record.latest_run == self._run:  # The first answer came from a cache.
            return False
        self._api.warn(
            f"A later run of the set {self._parent.name} has overtaken this one, so this one prunes nothing further."
        )
        return True

    def _leftovers(self, applied: list[Change]) -> Iterator[tuple[Member, Ref, Object]]:
        current = {Member.at(change.ref) for change in applied}
        current_uids = {dig(change.after, "metadata", "uid") for change in applied}
        managers = our_managers(self._field_manager, (change.before for change in applied))
        recorded = {member: uid for member, uid in self._record.members.items() if member not in current}
        resources = served_resources(self._api, (member.group_kind for member in recorded))
        for member, uid in sorted(recorded.items()):
            if member.group_kind not in resources:
                self._departed.add(member)
                continue
            ref = self._api.ref(resources[member.group_kind], member.namespace, member.name)
            with explained("Failed to look for objects to prune", ref):
                live = self._api.get(ref)
            if live is None or live["metadata"]["uid"] in current_uids or not self._is_ours(ref, live, uid, managers):
                self._departed.add(member)
            elif data := data_at_stake(ref.resource.group_kind, live):
                self._api.warn(
                    f"{ref} has left the set, but is never pruned, because {data}. "
                    f"Delete it, or remove its label {PART_OF}."
                )
            else:
                yield member, ref, live

    def _is_ours(self, ref: Ref, live: Object, recorded_uid: str, managers: set[str]) -> bool:
        if not self._is_deletable(live):
            return False
        # Without a UID, a run was interrupted, and only the label's manager tells whether it got as far as this object.
        if live["metadata"]["uid"] == recorded_uid or (not recorded_uid and label_managers(live) & managers):
            return True
        self._api.warn(f"{ref} is not pruned: it has the label of the set, but is not the object that the set wrote.")
        return False

    def _is_deletable(self, live: Object) -> bool:
        metadata = live["metadata"]
        return dig(metadata, "labels", PART_OF) == self._id and not metadata.get("deletionTimestamp")

    def _delete(self, ref: Ref, live: Object) -> Object | None:
        """Return None if the object has gone, or has moved to another set, since it was read."""
        uid = live["metadata"]["uid"]
        options = {"propagationPolicy": "Background", **self._options.write.delete_options}
        with explained("Failed to prune object", ref):
            for attempt in itertools.count():
                version = {"resourceVersion": resource_version(live)} if attempt < _GUARDED_DELETIONS else {}
                try:
                    return self._api.delete(ref, uid, {**options, "preconditions": {"uid": uid, **version}})
                except ApiError as error:
                    if error.status != 409 or not version:
                        raise
                live = read_past_cache(self._api, ref) or self._api.get(ref) or {}
                if dig(live, "metadata", "uid") != uid or not self._is_deletable(live):
                    break
                if data_at_stake(ref.resource.group_kind, live):
                    break
        return None
