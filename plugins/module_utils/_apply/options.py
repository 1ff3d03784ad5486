"""The options of the k8s module, read once. A caller from another collection may lack any of them."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

from .._cluster.client.discovery import Resource
from .._cluster.client.pool import MAX_CONCURRENCY
from .._cluster.target import Target
from .._cluster.waiting.wait import Wait
from .._objects import selector
from .._objects.diff import DiffStyle
from .._objects.documents import Source
from .._runtime.data import Object
from .._runtime.errors import CoreException
from .._runtime.module import Params
from .write_options import WriteOptions

EMPTY_SET = "prune refuses an empty input, which would delete the whole set. To do that, set state: absent."
# Only the action can see a loop. It sets this variable for the module.
SHARED_BY_LOOP = "_KUBERNETES_CORE_SET_SHARED_BY_LOOP"

_CONTRADICTIONS = {
    "all_namespaces": ("state=present", "state=patched", "prune"),
    "create_only": ("state=absent", "state=patched", "force", "recreate", "subresource", "ignore_fields"),
    "ignore_fields": ("state=absent", "subresource"),
    "preflight": ("continue_on_error",),
    "prune": ("state=patched", "label_selectors", "generate_name", "subresource", "delete_all"),
    "recreate": ("state=absent", "state=patched", "subresource"),
    "restart_on_config_change": ("create_only", "append_hash", "subresource", "label_selectors"),
    "subresource": ("state=absent", "client-side apply", "generate_name", "append_hash"),
    "subresource=token": ("state=patched", "apply", "force", "merge_type", "wait"),
    "wait_fail_fields": ("state=absent",),
    "wait_fields": ("state=absent",),
}


@dataclass(frozen=True)
class SetOptions:
    """The option `prune`."""

    name: str
    namespace: str | None
    # The kinds that may be deleted although they hold data.
    purge: tuple[str, ...]
    has_documents: bool
    # Whether another item of the task's loop names the same set.
    is_shared_by_loop: bool

    @classmethod
    def of(cls, params: Params, target: Target) -> SetOptions:
        """Refuse a task that would delete more of the set than it seems to."""
        has_documents = any(params.get(option) for option in ("name", "src", "resource_definition"))
        empty_documents = {"resource_definition", "src"}.intersection(target.empty)
        if params.get("state") != "absent":
            if empty_documents or not has_documents:
                raise CoreException(EMPTY_SET)
        elif target.name or "name" in target.empty or (target.kind and not has_documents):
            raise CoreException(
                "state=absent with prune deletes the whole set, so it cannot be used with kind or name. "
                "To delete one object, leave out prune."
            )
        elif empty_documents:
            raise CoreException(
                "state=absent with prune deletes the whole set, but the task's documents are empty. "
                "To uninstall the set, leave out definition, src and template."
            )
        given = params["prune"]
        purge = tuple(given.get("purge") or ())
        return cls(given["name"], given.get("namespace"), purge, has_documents, SHARED_BY_LOOP in os.environ)


@dataclass(frozen=True)
class TaskOptions:
    state: str
    source: Source
    target: Target
    # Whether the documents are all the objects of the target.
    delete_all: bool
    write: WriteOptions
    append_hash: bool
    subresource: str | None
    field_validation: str | None
    validate: Object | None
    preflight: bool
    restart_on_config_change: bool
    prune: SetOptions | None
    in_stages: bool
    concurrency: int
    continue_on_error: bool
    wait: Wait | None
    wait_skip_kinds: tuple[str, ...]
    check_mode: bool
    hidden_fields: tuple[str, ...]
    diff: DiffStyle | None

    @classmethod
    def of(cls, params: Params, module: object = None) -> TaskOptions:
        """Refuse options that contradict each other, and a target that an empty variable has widened or lost."""
        given = {name: value for name, value in params.items() if value}
        _refuse_contradictions(given)
        state = given.get("state", "present")
        concurrency = 1 if params.get("concurrency") is None else params["concurrency"]
        if not 1 <= concurrency <= MAX_CONCURRENCY:
            raise CoreException(f"concurrency must be between 1 and {MAX_CONCURRENCY}")
        target = Target.of(params)
        names_objects = bool(given.keys() & {"name", "src", "resource_definition"})
        delete_all = state == "absent" and "delete_all" in given and not names_objects
        if delete_all and params.get("label_selectors") == []:
            target = replace(target, empty=(*target.empty, "label_selectors"))
        _check_target(target, delete_all)
        write = WriteOptions.of(params)
        is_application = "in_stages" in given or "prune" in given or os.path.isdir(given.get("src", ""))
        return cls(
            state=state,
            source=Source.of(params),
            target=target,
            delete_all=delete_all,
            write=write,
            # The objects that delete_all has found have their final names.
            append_hash="append_hash" in given and not delete_all,
            subresource=given.get("subresource"),
            field_validation=given.get("field_validation", "").capitalize() or None,
            validate=params.get("validate"),
            preflight="preflight" in given,
            restart_on_config_change="restart_on_config_change" in given and state != "absent",
            prune=SetOptions.of(params, target) if "prune" in given else None,
            in_stages=is_application or concurrency > 1,
            concurrency=concurrency,
            continue_on_error="continue_on_error" in given,
            wait=write.wait if "wait" in given else None,
            wait_skip_kinds=tuple(given.get("wait_skip_kinds", ())),
            check_mode=bool(getattr(module, "check_mode", False)),
            hidden_fields=tuple(given.get("hidden_fields", ())),
            # A diff would print the token.
            diff=None if given.get("subresource") == "token" else DiffStyle.of(params, module),
        )

    def wait_for(self, resource: Resource) -> Wait | None:
        """Return the wait for an object of this resource, if it is awaited."""
        names = {resource.kind, resource.group_kind, resource.plural, resource.singular, *resource.short_names}
        return None if self.check_mode or names.intersection(self.wait_skip_kinds) else self.wait


def _refuse_contradictions(given: Object) -> None:
    facts = {*given, f"state={given.get('state', 'present')}", f"subresource={given.get('subresource')}"}
    if "apply" in given and "server_side_apply" not in given:
        facts.add("client-side apply")
    for option, rivals in _CONTRADICTIONS.items():
        for rival in rivals:
            if option in facts and rival in facts:
                raise CoreException(f"{option} cannot be used with {rival}")


def _check_target(target: Target, delete_all: bool) -> None:
    if delete_all:
        if not target.kind:
            raise CoreException("'kind' option is required to specify the resource type.")
        target.for_write("delete", whole_kind=True)
    if "label_selectors" in target.empty:
        raise CoreException("label_selectors is empty. Give it a value, or leave it out.")
    if target.labels:
        selector.check_requirements(target.labels)
