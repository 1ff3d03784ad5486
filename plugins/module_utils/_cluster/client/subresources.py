"""The `subresource` option: what is sent to `status`, `scale` and `token`."""

from __future__ import annotations

from ..._runtime.data import Object, dig, without_none
from ..._runtime.errors import CoreException
from .api import Api
from .discovery import Resource
from .errors import explained
from .ref import Ref


def require_subresource(resource: Resource, name: str) -> None:
    if name not in resource.subresources:
        raise CoreException(f"{resource.api_version}.{resource.kind} has no subresource {name}")


def subresource_body(ref: Ref, document: Object) -> Object:
    if ref.subresource != "scale":
        return document
    replicas = dig(document, "spec", "replicas")
    if replicas is None:
        raise CoreException(f"subresource scale needs spec.replicas in the definition [{ref}]")
    metadata = without_none({key: dig(document, "metadata", key) for key in ("name", "namespace", "resourceVersion")})
    return {"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": metadata, "spec": {"replicas": replicas}}


def request_token(api: Api, ref: Ref, document: Object) -> Object:
    request = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": document.get("spec") or {}}
    # The server answers even a dry run with a token that works.
    if api.dry_run:
        return request
    with explained("Failed to create object", f"a token of {ref}"):
        return api.create(ref, request)
