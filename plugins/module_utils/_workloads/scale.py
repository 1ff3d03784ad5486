"""k8s_scale: sets the number of replicas, or a Job's parallelism."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._cluster.client.api import Api, resource_version
from .._cluster.client.conflicts import guarded, update
from .._cluster.client.errors import ApiError, explained
from .._cluster.client.ref import ALL_NAMESPACES, Ref
from .._cluster.waiting.readiness import Rule, Verdict, deployment_pods, not_yet
from .._cluster.waiting.wait import Wait, WaitFailed
from .._objects.diff import DiffStyle
from .._objects.documents import load_definitions
from .._objects.groups import is_custom
from .._objects.targets import blank_selector_options, empty_options, real_selectors, refuse_empty_target
from .._runtime.data import Object, deep_merge, dig
from .._runtime.errors import CoreException
from .._runtime.module import Result


@dataclass(frozen=True)
class Scaling:
    replicas: int
    current_replicas: int | None
    resource_version: str | None
    wait: Wait | None
    diff: DiffStyle | None

    def unchanged(self, live: Object) -> Result:
        result: Result = {"changed": False, "result": live}
        if self.wait:
            result["duration"] = 0
        if self.diff:
            result["diff"] = {}
        return result


def scale_all(api: Api, params: Mapping[str, Any], scaling: Scaling) -> Result:
    targets = _targets(api, params)
    if not targets:
        return scaling.unchanged({})
    if len(targets) == 1:
        return _scale(api, *targets[0], scaling) or scaling.unchanged({})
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
                error.fields.update(changed=changed, results=results)
                raise
            errors.append({"error": str(error), "failed": True})
    result: Result = {"changed": changed, "results": results}
    if scaling.diff and scaling.diff.as_yaml:
        result["diff"] = [entry["diff"] for entry in results if entry.get("diff")]
    return {**result, "errors": errors} if errors else result


def _targets(api: Api, params: Mapping[str, Any]) -> list[tuple[Ref, Object]]:
    definitions = load_definitions(params, api.warn)
    if not definitions:
        return []
    if len(definitions) > 1:
        api.warn(f"k8s_scale uses only the first of the {len(definitions)} definitions. Loop over them to scale each.")
    first = definitions[0]
    metadata = first["metadata"]
    resource = api.discovery.find(first["kind"], first["apiVersion"])
    selectors = real_selectors(params["label_selectors"])
    ref = api.select(resource, metadata.get("namespace"), metadata.get("name"), labels=selectors)
    if not (ref.name or selectors):
        empty = empty_options(params, "name", "resource_definition", "src")
        if not ref.namespace:
            empty += empty_options(params, "namespace")
        empty += blank_selector_options(params, "label_selectors")
        empty += [f"metadata.{key}" for key in ("name", "namespace") if key in metadata and not metadata[key]]
        refuse_empty_target(empty, "scale", resource.kind)
        if ref.scope is ALL_NAMESPACES:
            api.warn(f"k8s_scale scales every {resource.kind} of the cluster. Set name or namespace to narrow that.")
    with explained("Failed to retrieve requested object", ref):
        found = [api.read(ref)] if ref.name else api.items(ref)
    return [(ref.of(live), live) for live in found]


def _scale(api: Api, ref: Ref, live: Object, scaling: Scaling) -> Result | None:
    """Return None for an object that a precondition has ruled out."""
    is_job = ref.resource.kind == "Job"
    patch = {"spec": {"parallelism" if is_job else "replicas": scaling.replicas}}
    ruled_out = scaled = False

    def write(live: Object) -> Object:
        nonlocal ruled_out, scaled
        count = _count(api, ref, live)
        # After an attempt whose answer was lost, the count may be our own.
        if scaled and count == scaling.replicas:
            return live
        scaled = False
        ruled_out = not _preconditions_hold(api, ref, live, count, scaling)
        if ruled_out or count == scaling.replicas:
            return live
        if not is_job and "scale" not in ref.resource.subresources:
            raise CoreException(f"Cannot perform scale on resource of kind {ref.resource.kind}")
        scaled = True
        if is_job:
            return deep_merge(live, patch) if api.dry_run else send(ref, live)
        if not api.dry_run:
            send(ref.sub("scale"), live)
        # A custom kind may keep its count in another field, which discovery does not tell.
        return deep_merge(live, patch) if dig(live, "spec", "replicas") == count else live

    def send(target: Ref, live: Object) -> Object:
        nonlocal scaled
        try:
            return api.patch(target, guarded(patch, live))
        except ApiError as error:
            scaled = error.resent
            raise

    with explained("Scale request failed", ref):
        change = update(api, ref, live, write)
    if ruled_out:
        return None
    if is_job and scaled:
        result = {"changed": True, "result": change.after}
        if scaling.diff and scaling.diff.as_yaml:
            result["diff"] = scaling.diff.render(ref, change.before, change.after)
        return result
    if scaled:
        return _after_scaling(api, ref, change.before, change.after, scaling)
    if is_job or scaling.wait is None or api.dry_run:
        return scaling.unchanged(change.after)
    return _at_count_already(api, ref, change.after, scaling, scaling.wait)


def _count(api: Api, ref: Ref, live: Object) -> int | None:
    resource = ref.resource
    if is_custom(resource.api_version) and "scale" in resource.subresources:
        try:
            return dig(api.read(ref.sub("scale")), "spec", "replicas") or 0
        except ApiError as error:
            # RBAC may allow only patching it, and the server answers 500 for an object that has no count.
            if error.status not in (403, 500):
                raise
    count: int | None = dig(live, "spec", "parallelism" if resource.kind == "Job" else "replicas")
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


def _readiness_rule(api: Api, ref: Ref, wait: Wait) -> Rule:
    def rule(live: Object) -> Verdict:
        paused = ref.resource.group_kind == "Deployment.apps" and dig(live, "spec", "paused")
        return deployment_pods(live) if paused else wait.goal.judge(api, ref.resource, live)

    return rule


def _at_count_already(api: Api, ref: Ref, live: Object, scaling: Scaling, wait: Wait) -> Result:
    result = scaling.unchanged(live)
    return result if _readiness_rule(api, ref, wait)(live).ready else _awaited(api, ref, wait, result)


def _after_scaling(api: Api, ref: Ref, before: Object, after: Object, scaling: Scaling) -> Result:
    def with_diff(result: Result) -> Result:
        return {**result, "diff": scaling.diff.render(ref, before, result["result"])} if scaling.diff else result

    result = {**scaling.unchanged(after), "changed": True}
    if api.dry_run:
        return with_diff(result)
    if scaling.wait is None:
        with explained("Failed to retrieve requested object", ref, changed=True):
            return with_diff({**result, "result": api.read(ref)})
    try:
        return with_diff(_awaited(api, ref, scaling.wait, result, before))
    except CoreException as error:
        error.fields = with_diff({**result, **error.fields})
        raise


def _awaited(api: Api, ref: Ref, wait: Wait, result: Result, before: Object | None = None) -> Result:
    """Return the result with the ready object. A cache may still serve the state `before` the write."""
    rule = _readiness_rule(api, ref, wait)

    def judge(live: Object) -> Verdict:
        generation = dig(before, "metadata", "generation")
        if generation and dig(live, "metadata", "generation") == generation:
            return not_yet("it does not have the new count yet")
        return rule(live)

    try:
        observed = wait.until_ready(api, ref, f"Resource scaling timed out: {ref}", rule=judge)
    except WaitFailed as error:
        error.fields = {**result, "result": error.observed.live or result["result"], "duration": error.observed.seconds}
        raise
    return {**result, "result": observed.live, "duration": observed.seconds}
