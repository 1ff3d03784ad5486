"""What k8s_drain and k8s_taint share: reading a node and changing its spec."""

from __future__ import annotations

from collections.abc import Callable

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.conflicts import guarded, update
from .._cluster.client.errors import explained
from .._cluster.client.ref import NODES, Ref
from .._runtime.data import Object
from .._runtime.errors import CoreException


def read_node(api: Api, name: str, missing: str) -> Object:
    with explained(f"Failed to retrieve node '{name}' due to", with_status=True):
        node = api.get(Ref(NODES, name=name))
    if node is None:
        raise CoreException(missing)
    return node


def change_spec(api: Api, node: Object, edit: Callable[[Object], tuple[Object, Object]]) -> tuple[Change, Object]:
    """`edit` takes the spec, and returns a part of it as it is and as it should be. It runs again after a conflict.

    Return the change of that part, and the node afterwards.
    """
    ref = Ref(NODES).of(node)

    def write(live: Object) -> Object:
        present, wanted = edit(live.get("spec") or {})
        if present == wanted or api.dry_run:
            return live
        return api.patch(ref, guarded({"spec": wanted}, live))

    with explained("Failed to patch node due to", ref, with_status=True):
        written = update(api, ref, node, write)
    return Change(ref, "update", *edit(written.before.get("spec") or {})), written.after
