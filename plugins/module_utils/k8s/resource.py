"""Public: from a task's options to its documents."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .. import _yaml
from .._data import Object, dig
from .._errors import CoreException
from .._sources import load_source


class ResourceDefinition(dict[str, Any]):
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


def create_definitions(params: Mapping[str, Any]) -> list[ResourceDefinition]:
    """Return the documents, with lists expanded and with gaps filled from the options."""
    definitions = []
    for source, given in _documents(params):
        document = _copied(given, source)
        kind = str(document.get("kind") or params.get("kind"))
        named = params.get("name") or any(dig(document, "metadata", key) for key in ("name", "generateName"))
        if kind.endswith("List") and ("items" in document or not named):
            definitions += flatten_list_kind({**document, "kind": kind}, params)
        else:
            definitions.append(merge_params(document, params))
    return [ResourceDefinition(definition) for definition in definitions]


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


def load_definitions(params: Mapping[str, Any]) -> list[Object]:
    """Be `create_definitions` with the message that a task fails with."""
    try:
        return list(create_definitions(params))
    except CoreException as error:
        raise CoreException(f"Failed to load resource definition: {error}") from error


def _documents(params: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    inline = params.get("resource_definition")
    if inline:
        loaded = [
            ("definition", document)
            for given in (inline if isinstance(inline, list) else [inline])
            for document in (_yaml.load_all(given, "definition") if isinstance(given, str) else [given])
        ]
    elif params.get("src"):
        loaded = load_source(params["src"], bool(params.get("recursive")))
    else:
        yield "the options", {}
        return
    for source, document in loaded:
        yield from ((source, item) for item in (document if isinstance(document, list) else [document]) if item)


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
