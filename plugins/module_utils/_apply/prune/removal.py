"""Deletes what has left a set, stage by stage, unless another set lists it or a filter spares it."""

from __future__ import annotations

import contextlib
import time
from dataclasses import replace

from ..._cluster.client.api import Api, resource_version
from ..._cluster.client.change import Change
from ..._cluster.client.conflicts import guarded, update
from ..._cluster.client.errors import ApiError, explained
from ..._cluster.client.ref import Ref
from ..._cluster.waiting.wait import Wait, WaitFailed
from ..._objects.groups import is_custom
from ..._objects.ordering import removal_stages
from ..._runtime import progress
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..options import SetOptions, TaskOptions
from .addresses import ServedKinds
from .filters import MARKED, Situation, is_namespace_of, reason_in_itself, reason_to_spare
from .ownership import OtherSets, also_listing, naming_other_sets, owner_of
from .record import Event, Member, State
from .store import RecordStore
from .surroundings import DEFINITIONS, Found, MayNotLook, Surroundings
from .survey import Outcome

_KINDS_WITH_PODS = {
    "CronJob.batch",
    "DaemonSet.apps",
    "Deployment.apps",
    "Job.batch",
    "ReplicaSet.apps",
    "ReplicationController",
    "StatefulSet.apps",
}
# Without wait, an uninstall gives its last deletions this long, so that it can usually delete the record too.
_LAST_LOOK_SECONDS = 5


class Removal:
    def __init__(
        self,
        api: Api,
        store: RecordStore,
        kinds: ServedKinds,
        options: TaskOptions,
        prune: SetOptions,
        outcome: Outcome,
    ) -> None:
        self._api = api
        self._store = store
        self._kinds = kinds
        self._options = options
        self._prune = prune
        self._outcome = outcome
        self._is_uninstall = options.state == "absent"
        self._other_sets = OtherSets(api, store.ref)
        self._staying: list[Found] = []
        self._unfinalized: list[Ref] = []
        self._terminating: list[Found] = []

    def remove(self, leftovers: list[Found], listed: list[Found]) -> None:
        self._staying += listed
        situation = self._situation()
        candidates = []
        for found in leftovers:
            if self._stays_in_any_case(found, situation):
                self._dispose(found, situation)
            else:
                candidates.append(found)
        stages = self._stages(candidates)
        for stage in stages:
            # What is shutting down may still need its operator, its account or its configuration.
            is_awaited = bool(self._options.wait) or stage is not stages[-1]
            situation = self._situation()
            for found in stage:
                self._dispose(found, replace(situation, awaits_finalizing=self._needing(found)), is_awaited)
            if is_namespace_of(self._store.ref, stage[0].ref) and self._terminating and not situation.record_stays:
                self._store.delete()
            self._await_terminating(is_awaited)

    def _stays_in_any_case(self, found: Found, situation: Situation) -> bool:
        if owner_of(found.live) != self._store.set_id:
            return True
        if found.is_terminating:
            return False
        return bool(reason_in_itself(found, situation))

    def _stages(self, candidates: list[Found]) -> list[list[Found]]:
        last = [found for found in candidates if is_namespace_of(self._store.ref, found.ref)]
        early = self._definitions_to_finalize(candidates)
        apart = {found.ref for found in (*last, *early)}
        others = [found for found in candidates if found.ref not in apart]
        stages = [[others[index] for index in stage] for stage in removal_stages([found.live for found in others])]
        custom = [number for number, stage in enumerate(stages, 1) if is_custom(stage[0].ref.resource.api_version)]
        stages.insert(max(custom, default=0), early)
        return [stage for stage in (*stages, last) if stage]

    def _definitions_to_finalize(self, candidates: list[Found]) -> list[Found]:
        """Return the CRDs that must go before the operator, which has to finalize the objects that go with them."""
        surroundings = self._situation().surroundings
        uids = {found.uid for found in candidates}
        definitions = []
        for found in candidates:
            if found.ref.resource.group_kind == DEFINITIONS.group_kind:
                with contextlib.suppress(MayNotLook):
                    if any(_has_finalizers(one) and one.uid not in uids for one in surroundings.contents(found)):
                        definitions.append(found)
        return definitions

    def _situation(self) -> Situation:
        return Situation(
            record=self._store.ref,
            set_id=self._store.set_id,
            purge=self._prune.purge,
            record_stays=not self._is_uninstall or bool(self._outcome.kept),
            orphans_dependents=self._options.write.delete_options.get("propagationPolicy") == "Orphan",
            awaits_finalizing=None,
            other_sets=self._other_sets,
            surroundings=Surroundings(self._api, self._kinds, self._prune.purge, self._staying),
        )

    def _needing(self, found: Found) -> Ref | None:
        """Return a kept custom object that has left the set together with this one, which may be its operator."""
        states = self._store.record.members
        was_kept_before = states.get(Member.at(found.ref)) is State.KEPT
        for ref in self._unfinalized:
            if self._is_uninstall or was_kept_before or states.get(Member.at(ref)) is not State.KEPT:
                return ref
        return None

    def _dispose(self, found: Found, situation: Situation, is_awaited: bool = False) -> None:
        """Decide again whenever the object has changed since it was read."""

        def decide(live: Object) -> Object:
            event = self._act_on(Found(found.ref, live), situation, is_awaited)
            self._outcome.events[Member.at(found.ref)] = event
            return live

        self._outcome.kept.pop(found.ref, None)
        with explained("Failed to prune object", found.ref):
            try:
                update(self._api, found.ref, found.live, decide)
            except ApiError as error:
                if error.status != 404:
                    raise
                self._outcome.events[Member.at(found.ref)] = Event.LEAVE

    def _act_on(self, found: Found, situation: Situation, is_awaited: bool) -> Event:
        if owner_of(found.live) != self._store.set_id:
            self._let_go(found)
            return Event.LEAVE
        if found.is_terminating:
            self._terminating.append(found)
            return Event.TERMINATE
        if reason := reason_to_spare(found, situation):
            self._keep(found, reason)
            return Event.SPARE
        return self._delete(found, is_awaited and _has_pods(found, situation.surroundings))

    def _let_go(self, found: Found) -> None:
        others = also_listing(found.live)
        if self._store.set_id in others:
            with self._store.writing():
                self._api.patch(found.ref, guarded(naming_other_sets(others - {self._store.set_id}), found.live))
            self._store.changed = True
        self._staying.append(found)

    def _keep(self, found: Found, reason: str) -> None:
        self._outcome.kept[found.ref] = reason
        self._staying.append(found)
        definition = Member(DEFINITIONS.group_kind, "", found.definition_name)
        # A later run with purge will delete it. A set that drops the CRD probably drops the operator too.
        if reason != MARKED and _has_finalizers(found) and definition in self._outcome.events:
            self._unfinalized.append(found.ref)

    def _delete(self, found: Found, in_foreground: bool) -> Event:
        if self._prune.is_shared_by_loop:
            raise CoreException(
                "Two items of this loop name the same prune set, so each would delete what the other has applied. "
                "Nothing was deleted. Give the documents to one task as a list, or each item a set of its own."
            )
        body = {
            "propagationPolicy": "Foreground" if in_foreground else "Background",
            **self._options.write.delete_options,
            "preconditions": {"uid": found.uid, "resourceVersion": resource_version(found.live)},
        }
        try:
            with self._store.writing():
                answer = self._api.delete(found.ref, found.uid, body)
        except ApiError as error:
            # The first attempt may have been carried out, and have changed the version.
            if error.is_conflict and error.resent:
                self._outcome.deletions.append(Change(found.ref, "delete", found.live, {}))
            raise
        if answer is None:
            return Event.LEAVE
        self._outcome.deletions.append(Change(found.ref, "delete", found.live, answer))
        if self._api.dry_run:
            return Event.LEAVE
        progress.show_now(f"Pruned {found.ref}")
        if not dig(answer, "metadata", "deletionTimestamp"):
            return Event.LEAVE
        self._terminating.append(found)
        return Event.TERMINATE

    def _await_terminating(self, is_awaited: bool) -> None:
        terminating, self._terminating = self._terminating, []
        waits = replace(self._options, wait=self._options.write.wait)
        last_look_ends = time.monotonic() + _LAST_LOOK_SECONDS
        for found in terminating:
            wait = waits.wait_for(found.ref.resource)
            if is_namespace_of(self._store.ref, found.ref) and not (wait and is_awaited):
                self._outcome.events[Member.at(found.ref)] = Event.LEAVE
            elif wait and is_awaited:
                self._await(found, wait)
            elif self._is_uninstall:
                seconds_left = max(last_look_ends - time.monotonic(), 0)
                try:
                    self._await(found, replace(self._options.write.wait, timeout=seconds_left))
                except WaitFailed:
                    self._outcome.kept[found.ref] = "it is still being deleted"

    def _await(self, found: Found, wait: Wait) -> None:
        wait.until_gone(self._api, found.ref, f"Timed out waiting for the pruned {found.ref} to go", uid=found.uid)
        self._outcome.events[Member.at(found.ref)] = Event.LEAVE


def _has_pods(found: Found, surroundings: Surroundings) -> bool:
    """A custom object without pods goes in the background: its operator may need what it owns to finalize it."""
    if not is_custom(found.ref.resource.api_version):
        return found.ref.resource.group_kind in _KINDS_WITH_PODS
    try:
        return surroundings.has_pods(found)
    except MayNotLook:
        return True


def _has_finalizers(found: Found) -> bool:
    return bool(dig(found.live, "metadata", "finalizers"))
