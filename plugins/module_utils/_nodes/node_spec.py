"""What k8s_drain and k8s_taint share: reading a node and changing its spec."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

from .._cluster.client.api import Api
from .._cluster.client.conflicts import guarded, update
from .._cluster.client.errors import ApiError, explained
from .._cluster.client.ref import NODES, Ref
from .._runtime.data import Object
from .._runtime.errors import CoreException


def read_node(api: Api, name: str, missing: str) -> Object:
    with _with_status(), explained(f"Failed to retrieve node '{name}' due to"):
        node = api.get(Ref(NODES, name=name))
    if node is None:
        raise CoreException(missing)
    return node


def change_spec(api: Api, node: Object, changes: Callable[[Object], Object]) -> tuple[bool, Object]:
    """Patch the spec by `changes(spec)`, computed again if the node has moved on. Return `changed` and the node."""
    ref = Ref(NODES).of(node)

    def write(live: Object) -> Object:
        patch = changes(live.get("spec") or {})
        return api.patch(ref, guarded({"spec": patch}, live)) if patch and not api.dry_run else live

    with _with_status(), explained("Failed to patch node due to", ref):
        change = update(api, ref, node, write)
    return bool(changes(change.before.get("spec") or {})), change.after


@contextlib.contextmanager
def _with_status() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        error.fields["status"] = error.status
        raise
