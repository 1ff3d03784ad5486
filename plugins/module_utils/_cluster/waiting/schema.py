"""Which fields the server's schema declares for a kind."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..._objects.fieldpath import Step
from ..._objects.groups import is_custom
from ..._runtime.data import Object, dig
from ..client.api import Api
from ..client.discovery import Discovery, Resource
from ..client.errors import ApiError, explained
from ..client.ref import Ref
from ..client.request import Request

_DEFINITIONS = Resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", False)


@dataclass(frozen=True)
class Schema:
    # Empty where the server publishes none.
    root: Object = field(default_factory=dict)
    # The schemas to which `$ref` points, by name.
    components: Object = field(default_factory=dict)

    def declares(self, *keys: str) -> bool:
        node = self.root
        for key in keys:
            node = dig(self._resolved(node), "properties", key)
            if node is None:
                return False
        return True

    def rules_out(self, steps: Sequence[Step]) -> bool:
        """Tell whether no object can have this field. A part that the schema leaves open can have any."""
        # The schema of a CRD does not spell out the metadata.
        if steps[0] == "metadata" and not self.declares("metadata", "uid"):
            return False
        node = self.root
        for step in steps:
            node = self._resolved(node)
            if node.get("x-kubernetes-embedded-resource"):
                return False
            if isinstance(step, str):
                child = dig(node, "properties", step) or node.get("additionalProperties")
            else:
                child = node.get("items")
            if not isinstance(child, dict):
                return not (child or _is_open(node))
            node = child
        return False

    def _resolved(self, node: Object) -> Object:
        for candidate in (node, *node.get("allOf", ())):
            if "$ref" in candidate:
                return self.components.get(candidate["$ref"].rpartition("/")[2]) or {}
        return node


def _is_open(node: Object) -> bool:
    keeps_anything = node.get("x-kubernetes-preserve-unknown-fields")
    return bool(keeps_anything) or (node.get("type", "object") == "object" and not node.get("properties"))


# A task has one Discovery, so it reads each schema once.
_READ: weakref.WeakKeyDictionary[Discovery, dict[Resource, Schema]] = weakref.WeakKeyDictionary()


def schema_of(api: Api, resource: Resource) -> Schema:
    read = _READ.setdefault(api.discovery, {})
    if resource not in read:
        with explained(f"Failed to read the schema of {resource.group_kind}"):
            read[resource] = _from_definition(api, resource) or _from_openapi(api, resource)
    return read[resource]


def _from_definition(api: Api, resource: Resource) -> Schema | None:
    """OpenAPI follows a new CRD only after a second, and holds the whole group. But not every user may read CRDs."""
    if not is_custom(resource.api_version):
        return None
    try:
        definition = api.get(Ref(_DEFINITIONS, name=f"{resource.plural}.{resource.group}"))
    except ApiError as error:
        if error.status != 403:
            raise
        return None
    for version in dig(definition, "spec", "versions") or ():
        if resource.api_version == f"{resource.group}/{version['name']}":
            return Schema(dig(version, "schema", "openAPIV3Schema") or {})
    return None


def _from_openapi(api: Api, resource: Resource) -> Schema:
    root = "apis" if resource.group else "api"
    try:
        document = api.call(Request("GET", ("openapi", "v3", root, *resource.api_version.split("/"))))
    except ApiError as error:
        if error.status != 404:
            raise
        return Schema()
    components = dig(document, "components", "schemas") or {}
    identity = {"group": resource.group, "version": resource.api_version.rpartition("/")[2], "kind": resource.kind}
    for schema in components.values():
        if identity in schema.get("x-kubernetes-group-version-kind", ()):
            return Schema(schema, components)
    return Schema()
