"""The reasons to spare an object that has left its set."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from ..._cluster.client.ref import Ref
from ..._objects.groups import is_custom
from ..._runtime.data import Object, dig
from .inventory import SET_ID
from .ownership import OtherSets, also_listing, owner_of
from .record import Member
from .surroundings import CLAIMS, DATA_KINDS, DEFINITIONS, NAMESPACES, Found, MayNotLook, Surroundings

MARKED = "it is marked to be kept"

# An annotation or a label, and the values that ask to keep the object. Argo CD's is a list of options.
_MARKS = {
    "kubernetes.core/prune": {"disabled"},
    "kustomize.toolkit.fluxcd.io/prune": {"disabled"},
    "helm.sh/resource-policy": {"keep"},
    "argocd.argoproj.io/sync-options": {"prune=false", "prune=confirm", "delete=false", "delete=confirm"},
}


@dataclass(frozen=True)
class Situation:
    record: Ref
    set_id: str
    purge: Collection[str]
    # Whether the record has a member that is not to be deleted.
    record_stays: bool
    # Whether delete_options ask to leave an object's dependents.
    orphans_dependents: bool
    # A custom object that was spared, and whose operator may be about to be removed.
    awaits_finalizing: Ref | None
    other_sets: OtherSets
    surroundings: Surroundings


def reason_to_spare(found: Found, situation: Situation) -> str | None:
    if reason := reason_in_itself(found, situation):
        return reason
    if is_namespace_of(situation.record, found.ref) and situation.record_stays:
        return "the record of the set is in it"
    if situation.awaits_finalizing and not is_custom(found.ref.resource.api_version):
        return f"{situation.awaits_finalizing} is kept, and its finalizers may need the rest of the set"
    try:
        return _takes_along_what_stays(found, situation) or _contains_what_others_keep(found, situation)
    except MayNotLook as error:
        return str(error)


def reason_in_itself(found: Found, situation: Situation) -> str | None:
    """Return a reason that does not depend on which other objects are spared."""
    if _has_mark(found.live):
        return MARKED
    for resource in DATA_KINDS:
        if found.ref.resource.group_kind == resource.group_kind and resource.kind not in situation.purge:
            return f"it holds data, and prune.purge does not name {resource.kind}"
    policy = dig(found.live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
    if policy == "Delete" and CLAIMS.kind not in situation.purge:
        return f"its retention policy deletes its claims, and prune.purge does not name {CLAIMS.kind}"
    if record := situation.other_sets.that_lists(Member.at(found.ref)):
        return f"the set {record.namespace}/{record.name} lists it, and takes it over in its next run"
    if other := situation.other_sets.that_may_list(found.live):
        return f"it was taken from the set {other}, which may list it still"
    return None


def _takes_along_what_stays(found: Found, situation: Situation) -> str | None:
    is_container = found.ref.resource.group_kind in (NAMESPACES.group_kind, DEFINITIONS.group_kind)
    if situation.orphans_dependents and not is_container:
        return None
    dependent = situation.surroundings.protected_dependent(found)
    if dependent is None:
        return None
    if dependent.resource in DATA_KINDS and dependent.resource.kind not in situation.purge:
        return f"{dependent} would be deleted with it, and prune.purge does not name {dependent.resource.kind}"
    return f"{dependent} stays, and would be deleted with it"


def _contains_what_others_keep(found: Found, situation: Situation) -> str | None:
    for inside in situation.surroundings.contents(found):
        if inside.is_terminating:
            continue
        sets = {owner_of(inside.live), dig(inside.live, "metadata", "labels", SET_ID), *also_listing(inside.live)}
        if sets - {None, situation.set_id}:
            return f"{inside.ref} belongs to another set, and would be deleted with it"
        if _has_mark(inside.live):
            return f"{inside.ref} is marked to be kept, and would be deleted with it"
    return None


def is_namespace_of(record: Ref, ref: Ref) -> bool:
    return ref.resource.group_kind == NAMESPACES.group_kind and ref.name == record.namespace


def _has_mark(live: Object) -> bool:
    for key, keeping in _MARKS.items():
        for place in ("annotations", "labels"):
            values = str(dig(live, "metadata", place, key)).lower().split(",")
            if keeping.intersection(map(str.strip, values)):
                return True
    return False
