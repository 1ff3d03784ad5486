"""k8s_scale: sets the number of replicas, or a Job's parallelism."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._data import Object, deep_merge, dig, without_none
from .._errors import CoreException
from .._module import Result
from ._api import Api, guarded, resource_version
from ._diff import diff_objects
from ._failures import explained
from ._readiness import replica_set
from ._ref import Ref
from ._wait import Wait, complaint
from .resource import load_definitions


@dataclass(frozen=True)
class Scaling:
    replicas: int
    current_replicas: int | None
    resource_version: str | None
    wait: Wait | None
    diff: bool

    def blank(self) -> Result:
        keys: Result = {"duration": 0 if self.wait else None, "diff": {} if self.diff else None}
        return {"changed": False, "result": {}, **without_none(keys)}


def scale_all(api: Api, params: Mapping[str, Any], scaling: Scaling) -> Result:
    targets = _targets(api, params)
    if len(targets) < 2:
        return (_scale(api, *targets[0], scaling) if targets else None) or scaling.blank()
    results: list[Result] = []
    errors = []
    changed = False
    for ref, live in targets:
        try:
            results.append(_scale(api, ref, live, scaling) or {"changed": False})
            changed = changed or results[-1]["changed"]
        except CoreException as error:
            changed = changed or error.fields.get("changed", False)
            if not params["continue_on_error"]:
                raise CoreException(error, **{**error.fields, "changed": changed, "results": results}) from error
            errors.append({"error": str(error), "failed": True})
    return {"changed": changed, "results": results, **({"errors": errors} if errors else {})}


def _targets(api: Api, params: Mapping[str, Any]) -> list[tuple[Ref, Object]]:
    definitions = load_definitions(params)
    if not definitions:
        return []
    if len(definitions) > 1:
        api.warn(f"k8s_scale uses only the first of the {len(definitions)} definitions. Loop over them to scale each.")
    first = definitions[0]
    resource = api.discovery.find(first["kind"], first["apiVersion"])
    namespace, name = (dig(first, "metadata", key) for key in ("namespace", "name"))
    ref = api.ref(resource, namespace, name, labels=params["label_selectors"])
    with explained("Failed to retrieve requested object", ref):
        return [(ref.of(live), live) for live in ([api.read(ref)] if ref.name else api.items(ref))]


def _scale(api: Api, ref: Ref, live: Object, scaling: Scaling) -> Result | None:
    """Return None for an object that a precondition has ruled out."""
    field = "parallelism" if ref.resource.kind == "Job" else "replicas"
    change = {"spec": {field: scaling.replicas}}
    ruled_out = False

    def write(live: Object) -> Object:
        nonlocal ruled_out
        ruled_out = not _preconditions_hold(api, ref, live, field, scaling)
        if ruled_out or live["spec"][field] == scaling.replicas:
            return live
        if field == "replicas" and "scale" not in ref.resource.subresources:
            raise CoreException(f"Cannot perform scale on resource of kind {ref.resource.kind}")
        if api.dry_run:
            return deep_merge(live, change)
        if field == "parallelism":
            return api.patch(ref, guarded(change, live))
        api.patch(ref.sub("scale"), guarded(change, live))
        return deep_merge(live, change)

    with explained("Scale request failed", ref):
        before, after = api.update(ref, live, write)
    changed = before["spec"][field] != after["spec"][field]
    if not changed:
        return None if ruled_out else {**scaling.blank(), "result": after}
    if field == "parallelism":
        return {"changed": True, "result": after}
    return _after_scaling(api, ref, before, after, scaling)


def _preconditions_hold(api: Api, ref: Ref, live: Object, field: str, scaling: Scaling) -> bool:
    subject = f"object kind={ref.resource.kind} name={ref.name} namespace={ref.namespace}."
    count = dig(live, "spec", field)
    if count is None:
        raise CoreException(f"Failed to retrieve the available count for {subject}")
    for label, wanted, actual in (
        ("expected resource version", scaling.resource_version or None, resource_version(live)),
        ("current replicas", scaling.current_replicas, count),
    ):
        if wanted is not None and wanted != actual:
            api.warn(f"{label} {wanted} does not match with actual {actual} for {subject}")
            return False
    return True


def _after_scaling(api: Api, ref: Ref, before: Object, after: Object, scaling: Scaling) -> Result:
    result = {**scaling.blank(), "changed": True}
    observed = None
    if scaling.wait and not api.dry_run:
        plain_set = ref.resource.kind in ("ReplicaSet", "ReplicationController")
        observed = scaling.wait.until_ready(api, ref, replica_set if plain_set else None)
        after, result["duration"] = next(iter(observed.objects), after), observed.seconds
    elif not api.dry_run:
        with explained("Failed to retrieve requested object", ref, changed=True):
            after = api.read(ref)
    result["result"] = after
    if scaling.diff:
        result["diff"] = diff_objects(before, after)[1]
    if observed and not observed.verdict.ready:
        raise CoreException(complaint(api, ref, observed, f"Resource scaling timed out: {ref}"), **result)
    return result
