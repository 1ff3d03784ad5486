"""From a task's options to its documents."""

from __future__ import annotations

import collections
import re
from dataclasses import dataclass, replace
from typing import Any

from .._runtime.data import Object
from .._runtime.errors import CoreException
from .._runtime.module import Params
from .input import sources, yaml_io

_KUSTOMIZATION_FILE = re.compile(r"/kustomization\.ya?ml$")
_OPTIONS = "the task's options"


class ResourceDefinition(dict[str, Any]):
    # Where the document came from, for messages.
    origin = "the definition"


def origin_of(definition: Object) -> str:
    return definition.origin if isinstance(definition, ResourceDefinition) else ResourceDefinition.origin


@dataclass(frozen=True)
class Defaults:
    """The options that supply what a document lacks."""

    kind: str | None = None
    api_version: str | None = None
    name: str | None = None
    namespace: str | None = None
    generate_name: str | None = None

    @classmethod
    def of(cls, params: Params) -> Defaults:
        return cls(*map(params.get, ("kind", "api_version", "name", "namespace", "generate_name")))

    def fill(self, document: Object) -> Object:
        """Fill the document's gaps in place."""
        document["kind"] = document.get("kind") or self.kind
        document["apiVersion"] = document.get("apiVersion") or self.api_version
        metadata = document["metadata"] = document.get("metadata") or {}
        for key, value in (("name", self.name), ("namespace", self.namespace), ("generateName", self.generate_name)):
            if value and metadata.get(key) in (None, ""):
                metadata[key] = value
        return document

    def items_of(self, document: Object) -> list[Object]:
        """Return the items of a list such as a ConfigMapList, with their gaps filled."""
        inherited = replace(
            self,
            kind=document["kind"].removesuffix("List") or self.kind,
            api_version=document.get("apiVersion") or self.api_version,
        )
        origin = f"the items of a {document['kind']}"
        items = document.get("items") or []
        if not isinstance(items, list):
            raise CoreException(f"{origin} must be a list")
        return [inherited.fill(_copied(item, origin)) for item in items if item]


@dataclass(frozen=True)
class Source:
    """Where a task's documents come from. With neither `inline` nor `src`, the defaults describe one object."""

    # A document, YAML text, or a list of either.
    inline: object = None
    src: str | None = None
    recursive: bool = False
    defaults: Defaults = Defaults()

    @classmethod
    def of(cls, params: Params) -> Source:
        """Read the options, of which any may be missing."""
        return cls(
            params.get("resource_definition"), params.get("src"), bool(params.get("recursive")), Defaults.of(params)
        )

    def load(self) -> list[Object]:
        """Return the documents, with lists expanded and with gaps filled."""
        try:
            return self._definitions()
        except CoreException as error:
            raise CoreException(f"Failed to load resource definition: {error}") from error

    def _definitions(self) -> list[Object]:
        definitions: list[Object] = []
        counts: collections.Counter[str] = collections.Counter()
        for origin, given in self._documents():
            counts[origin] += 1
            for document in self._expanded(_copied(given, origin)):
                definition = ResourceDefinition(document)
                definition.origin = origin if origin == _OPTIONS else f"document {counts[origin]} of {origin}"
                definitions.append(definition)
        return definitions

    def _documents(self) -> list[tuple[str, Any]]:
        """Return each document with the name of its origin."""
        if self.inline:
            loaded = [("definition", document) for given in _as_list(self.inline) for document in _parsed(given)]
        elif self.src:
            loaded = sources.load_source(self.src, self.recursive)
        elif self.inline is not None and not self.defaults.kind:
            # The definition has rendered to nothing, and the options describe no object in its place.
            return []
        else:
            return [(_OPTIONS, {})]
        return [(origin, item) for origin, document in loaded for item in _as_list(document) if item]

    def _expanded(self, document: Object) -> list[Object]:
        kind = str(document.get("kind") or self.defaults.kind)
        named = self.defaults.name or document["metadata"].get("name") or document["metadata"].get("generateName")
        # A real kind may end in List too, as IPAllowList does.
        if kind.endswith("List") and ("items" in document or not named):
            return self.defaults.items_of({**document, "kind": kind})
        return [self.defaults.fill(document)]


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
