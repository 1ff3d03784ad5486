"""k8s_scale: sets the number of replicas, or a Job's parallelism."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._cluster.changes import ChangeSet
from .._cluster.client.api import Api, resource_version
from .._cluster.client.change import Change
from .._cluster.client.conflicts import guarded, update
from .._cluster.client.errors import ApiError, explained
from .._cluster.client.ref import Ref
from .._cluster.target import Target
from .._cluster.waiting.readiness import Verdict, deployment_pods, not_yet
from .._cluster.waiting.wait import Wait, WaitFailed
from .._objects.diff import DiffStyle
from .._objects.documents import Source
from .._objects.groups import is_custom
from .._runtime.data import Object, deep_merge, dig
from .._runtime.errors import CoreException
from .._runtime.module import Module, Params, Result


@dataclass(frozen=True)
class Scaling:
    targets: tuple[Target, ...]
    replicas: int
    current_replicas: int | None
    resource_version: str | None
    continue_on_error: bool
    wait: Wait
    diff: DiffStyle | None

    @classmethod
    def of(cls, params: Params, module: Module) -> Scaling:
        target = Target.of(params)
        documents = Source.of(params).load()
        return cls(
            tuple(target.for_document(document).for_write("scale", whole_kind=True) for document in documents),
            params["replicas"],
            params["current_replicas"],
            params["resource_version"],
            params["continue_on_error"],
            Wait.of(params),
            DiffStyle.of(params, module),
        )


def scale_all(api: Api, scaling: Scaling) -> Result:
    picked = {ref: (target, ref, live) for target in scaling.targets for ref, live in target.pick(api)}
    changes = ChangeSet(scaling.diff, single=len(picked) <= 1)
    if changes.single:
        with changes.reported_in(_entry({}, scaling)) as result:
            for target, ref, live in picked.values():
                result.update(_scale(api, target, ref, live, scaling, changes))
        return result
    with changes.reported_in({"results": []}) as result:
        for target, ref, live in picked.values():
            try:
                result["results"].append(_scale(api, target, ref, live, scaling, changes))
            except CoreException as error:
                if not scaling.continue_on_error:
                    raise
                result.setdefault("errors", []).append({"error": str(error), "failed": True})
    return result


def _scale(api: Api, target: Target, ref: Ref, live: Object, scaling: Scaling, changes: ChangeSet) -> Result:
    before, count = _set_count(api, target, ref, live, scaling)
    if count is None:
        return {"changed": False}
    field, scaled = _count_field(ref), count != scaling.replicas
    change = Change(ref, "update", {"spec": {field: count}}, {"spec": {field: scaling.replicas}})
    # A custom kind may keep its count in another field, which discovery does not tell.
    entry = _entry(deep_merge(before, change.after) if dig(before, "spec", field) == count else before, scaling)
    try:
        if not api.dry_run:
            entry.update(_settled(api, ref, before, scaled, scaling.wait))
    except WaitFailed as error:
        entry.update(result=error.observed.live, duration=error.observed.seconds)
        error.fields.update(entry)
        raise
    finally:
        # Where the task has seen the scaled object, the diff shows all that differs in it.
        if scaled and entry["result"] not in ({}, before):
            change = replace(change, before=before, after=entry["result"])
        entry["changed"] = changes.add(change)
    return {**entry, "diff": changes.diff_of(change)} if scaling.diff else entry


def _entry(live: Object, scaling: Scaling) -> Result:
    return {"result": live, "duration": 0} if scaling.wait.enabled else {"result": live}


def _set_count(api: Api, target: Target, ref: Ref, live: Object, scaling: Scaling) -> tuple[Object, int | None]:
    """Return the object and its count before the write. The count is None if the object is ruled out."""
    is_job = ref.resource.kind == "Job"
    patch = {"spec": {_count_field(ref): scaling.replicas}}
    old_count: int | None = None
    maybe_written = False

    def write(current: Object) -> Object:
        nonlocal old_count, maybe_written
        count = _count(api, ref, current)
        # After an attempt whose answer was lost, the count may be our own.
        if maybe_written and count == scaling.replicas:
            return current
        applies = not target.has_lost(api, ref, live, current) and _preconditions_hold(
            api, ref, current, count, scaling
        )
        old_count = count if applies else None
        if old_count in (None, scaling.replicas):
            return current
        if not is_job and "scale" not in ref.resource.subresources:
            raise CoreException(f"Cannot perform scale on resource of kind {ref.resource.kind}")
        if api.dry_run:
            return current
        try:
            return api.patch(ref if is_job else ref.sub("scale"), guarded(patch, current))
        except ApiError as error:
            maybe_written = error.resent
            raise

    with explained("Scale request failed", ref):
        return update(api, ref, live, write).before, old_count


def _count_field(ref: Ref) -> str:
    return "parallelism" if ref.resource.kind == "Job" else "replicas"


def _count(api: Api, ref: Ref, live: Object) -> int | None:
    resource = ref.resource
    if is_custom(resource.api_version) and "scale" in resource.subresources:
        try:
            return dig(api.read(ref.sub("scale")), "spec", "replicas") or 0
        except ApiError as error:
            # RBAC may allow only patching it, and the server answers 500 for an object that has no count.
            if error.status not in (403, 500):
                raise
    count: int | None = dig(live, "spec", _count_field(ref))
    return count


def _preconditions_hold(api: Api, ref: Ref, live: Object, count: int | None, scaling: Scaling) -> bool:
    subject = f"object kind={ref.resource.kind} name={ref.name} namespace={ref.namespace}."
    if count is None:
        raise CoreException(f"Failed to retrieve the available count for {subject}")
    version = resource_version(live)
    if scaling.resource_version and version and scaling.resource_version != version:
        api.warn(
            f"expected resource version {scaling.resource_version} does not match with actual {version} for {subject}"
        )
        return False
    if scaling.current_replicas is not None and scaling.current_replicas != count:
        api.warn(f"current replicas {scaling.current_replicas} does not match with actual {count} for {subject}")
        return False
    return True


def _settled(api: Api, ref: Ref, before: Object, scaled: bool, wait: Wait) -> Result:
    """Return the object after any wait. The answer of the scale subresource does not hold it."""
    old_generation = dig(before, "metadata", "generation") if scaled else None

    def rule(live: Object) -> Verdict:
        # A cache may still serve the state before the write.
        if old_generation and dig(live, "metadata", "generation") == old_generation:
            return not_yet("it does not have the new count yet")
        if ref.resource.group_kind == "Deployment.apps" and dig(live, "spec", "paused"):
            return deployment_pods(live)
        return wait.goal.judge(api, ref.resource, live)

    if wait.enabled and ref.resource.kind != "Job" and (scaled or not rule(before).ready):
        observed = wait.until_ready(api, ref, f"Resource scaling timed out: {ref}", rule=rule)
        return {"result": observed.live, "duration": observed.seconds}
    with explained("Failed to retrieve requested object", ref):
        return {"result": api.read(ref) if scaled else before}
