"""`state: absent`: by name, by selector, or everything of a kind."""

from __future__ import annotations

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.discovery import KindNotFound
from .._cluster.client.errors import explained
from .._cluster.client.ref import Ref
from .._cluster.target import Target
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .options import TaskOptions
from .results import Document


def delete(api: Api, selection: Ref, document: Document, options: TaskOptions) -> None:
    if selection.lacks_namespace:
        raise CoreException(f"Failed to delete object: {selection.namespace_advice} [{selection}]")
    # The server's own default would leave the pods of a Job or a ReplicationController running.
    delete_options = {"propagationPolicy": "Background", **options.write.delete_options}
    document.awaited = Ref(selection.resource, selection.scope, selection.name) if selection.name else selection
    with explained("Failed to retrieve requested object", selection):
        found = api.read_all(selection)
    for live in found:
        if selection.name and document.filter_by(options.target.labels, live):
            return
        ref = selection.of(live)
        with explained("Failed to delete object", ref):
            answer = api.delete(ref, dig(live, "metadata", "uid"), delete_options)
        if answer is not None:
            document.changes.append(Change(ref, "delete", live, answer))


def all_objects(api: Api, target: Target) -> list[Object]:
    """Return the documents of `delete_all`."""
    try:
        resource = api.discovery.find_now(target.kind, target.api_version)
    except KindNotFound as error:
        pass_over_missing_kind(api, error)
        return []
    return [live for _ref, live in target.pick(api, resource, missing_ok=True)]


def pass_over_missing_kind(api: Api, error: KindNotFound) -> None:
    """Only a custom kind whose CRD is missing is known to have no objects."""
    if not error.may_lack_crd:
        raise error
    api.warn(f"There is nothing to delete, because the server has no such kind: {error}")
