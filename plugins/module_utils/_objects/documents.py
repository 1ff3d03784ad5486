"""From a task's options to its documents."""

from __future__ import annotations

import collections
import re
from collections.abc import Mapping
from typing import Any

from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .input import yaml_io
from .input.sources import load_source

_KUSTOMIZATION_FILE = re.compile(r"/kustomization\.ya?ml$")
_OPTIONS = "the task's options"


class ResourceDefinition(dict[str, Any]):
    # Where the document came from, for messages.
    origin = "the definition"

    @property
    def kind(self) -> Any:
        return self.get("kind")

    @property
    def api_version(self) -> Any:
        return self.get("apiVersion")

    @property
    def name(self) -> Any:
        return dig(self, "metadata", "name")

    @property
    def namespace(self) -> Any:
        return dig(self, "metadata", "namespace")


def origin_of(definition: Object) -> str:
    return definition.origin if isinstance(definition, ResourceDefinition) else ResourceDefinition.origin


def create_definitions(params: Mapping[str, Any]) -> list[ResourceDefinition]:
    """Return the documents, with lists expanded and with gaps filled from the options."""
    definitions = []
    counts: collections.Counter[str] = collections.Counter()
    for source, given in _documents(params):
        counts[source] += 1
        for document in _expanded(_copied(given, source), params):
            definition = ResourceDefinition(document)
            definition.origin = source if source == _OPTIONS else f"document {counts[source]} of {source}"
            definitions.append(definition)
    return definitions


def _expanded(document: Object, params: Mapping[str, Any]) -> list[Object]:
    kind = str(document.get("kind") or params.get("kind"))
    named = params.get("name") or dig(document, "metadata", "name") or dig(document, "metadata", "generateName")
    # A real kind may end in List too, as IPAllowList does.
    if kind.endswith("List") and ("items" in document or not named):
        return flatten_list_kind({**document, "kind": kind}, params)
    return [merge_params(document, params)]


def merge_params(definition: Object, params: Mapping[str, Any]) -> Object:
    """Fill the definition's gaps in place."""
    for key, option in (("kind", "kind"), ("apiVersion", "api_version")):
        definition[key] = definition.get(key) or params.get(option)
    metadata = definition["metadata"] = definition.get("metadata") or {}
    for key, option in (("name", "name"), ("namespace", "namespace"), ("generateName", "generate_name")):
        if params.get(option) and metadata.get(key) in (None, ""):
            metadata[key] = params[option]
    return definition


def flatten_list_kind(definition: Object, params: Mapping[str, Any]) -> list[Object]:
    inherited = {"kind": definition["kind"].removesuffix("List"), "api_version": definition.get("apiVersion")}
    defaults = {**params, **{key: value for key, value in inherited.items() if value}}
    source = f"the items of a {definition['kind']}"
    items = definition.get("items") or []
    if not isinstance(items, list):
        raise CoreException(f"{source} must be a list")
    return [merge_params(_copied(item, source), defaults) for item in items if item]


def load_definitions(params: Mapping[str, Any], warn: object = None) -> list[Object]:
    """Call `create_definitions`, and word a failure as a task reports it."""
    try:
        return list(create_definitions(params))
    except CoreException as error:
        raise CoreException(f"Failed to load resource definition: {error}") from error


def refuse_kustomization(definitions: list[Object]) -> None:
    for definition in definitions:
        origin = origin_of(definition)
        by_group = str(definition.get("apiVersion")).startswith("kustomize.config.k8s.io/")
        by_name = not definition.get("kind") and _KUSTOMIZATION_FILE.search(origin)
        if by_group or by_name:
            raise CoreException(
                f"{origin} is input for kustomize, and no Kubernetes object. Build its directory with the lookup: "
                "definition: \"{{ lookup('kubernetes.core.kustomize', dir='...') }}\""
            )


def _documents(params: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Return each document with the name of its source."""
    inline = params.get("resource_definition")
    if inline:
        loaded = [("definition", document) for given in _as_list(inline) for document in _parsed(given)]
    elif params.get("src"):
        loaded = load_source(params["src"], bool(params.get("recursive")))
    elif _is_optional_and_empty(params):
        return []
    else:
        return [(_OPTIONS, {})]
    return [(source, item) for source, document in loaded for item in _as_list(document) if item]


def _is_optional_and_empty(params: Mapping[str, Any]) -> bool:
    """Tell whether the definition has rendered to nothing, and the options describe no object in its place."""
    if params.get("resource_definition") is None or params.get("kind"):
        return False
    # Deleting nothing has a result of its own, which the reference gives too.
    return params.get("state") != "absent" or bool(params.get("name") or params.get("label_selectors"))


def _parsed(given: object) -> list[Any]:
    return yaml_io.load_manifests(given, "definition") if isinstance(given, str) else [given]


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _copied(document: object, source: str) -> Object:
    if not isinstance(document, dict):
        raise CoreException(f"{source}: a document must be a mapping, not {type(document).__name__}")
    metadata = document.get("metadata") or {}
    if not isinstance(metadata, dict):
        raise CoreException(f"{source}: metadata must be a mapping, not {type(metadata).__name__}")
    for key in ("labels", "annotations"):
        if not isinstance(metadata.get(key) or {}, dict):
            raise CoreException(f"{source}: metadata.{key} must be a mapping, not {type(metadata[key]).__name__}")
    return {**document, "metadata": dict(metadata)}
