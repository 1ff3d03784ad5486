"""The objects of a rendered manifest, in the form in which the cluster gets them."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from typing import Any

from ..._cluster.client.api import Api
from ..._cluster.client.ref import Ref
from ..._runtime.data import Object, deep_merge, dig
from ..._runtime.masking.secret_objects import is_secret
from . import go_yaml
from .manifests import documents
from .stored import Release

_RELEASE_NAME = "meta.helm.sh/release-name"
_RELEASE_NAMESPACE = "meta.helm.sh/release-namespace"


def objects_in(manifest: str) -> Iterator[Object]:
    for document in documents(manifest):
        yield from _members(go_yaml.read(document.text, document.source or "the release's manifest"))


def deployed_objects(release: Release) -> list[Object]:
    """Return the release's objects without its hooks, each with the label and annotations that helm adds."""
    marks = {
        "labels": {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": {_RELEASE_NAME: release.name, _RELEASE_NAMESPACE: release.namespace},
    }
    return [deep_merge(document, {"metadata": marks}) for document in objects_in(release.manifest)]


def owning_release(live: Object) -> str | None:
    """Return the release that the object belongs to, as `namespace/name`."""
    annotations = dig(live, "metadata", "annotations") or {}
    if not (annotations.get(_RELEASE_NAME) and annotations.get(_RELEASE_NAMESPACE)):
        return None
    return f"{annotations[_RELEASE_NAMESPACE]}/{annotations[_RELEASE_NAME]}"


def address(api: Api, document: Object, default_namespace: str) -> Ref:
    resource = api.discovery.find(document["kind"], document.get("apiVersion"))
    metadata = document.get("metadata") or {}
    return api.ref(resource, metadata.get("namespace") or default_namespace, metadata.get("name"))


def _members(content: Any) -> Iterator[Object]:
    if not dig(content, "kind"):
        return
    if str(content["kind"]).endswith("List") and "items" in content:
        for item in content["items"] or ():
            yield from _members(item)
    elif dig(content, "metadata", "name"):
        yield _as_stored(content)


def _as_stored(document: Object) -> Object:
    if is_secret(document):
        document = _with_encoded_values(document)
    stored: Object = _without_nulls(document)
    if stored["kind"] == "ClusterRole" and "aggregationRule" in stored:
        # A controller fills these in, whatever the chart says.
        stored.pop("rules", None)
    return stored


def _with_encoded_values(secret: Object) -> Object:
    """The server stores `stringData` as `data`."""
    data = dict(secret.get("data") or {})
    for key, text in (secret.get("stringData") or {}).items():
        data[key] = base64.b64encode(str(text or "").encode()).decode()
    return {**secret, "data": data or None, "stringData": None}


def _without_nulls(value: Any) -> Any:
    """A key that a template leaves empty sets nothing."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return value
