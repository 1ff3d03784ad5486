"""The address of an object or a collection, and the resources that every cluster has."""

from __future__ import annotations

import enum
from dataclasses import dataclass, replace

from ..._runtime.data import Object, dig
from .discovery import Resource
from .errors import RequestError

NAMESPACE_HINT = "set namespace, or use_context_namespace to take the context's"

# Modules that always use one of these spare themselves discovery.
PODS = Resource("v1", "Pod", "pods", True)
NODES = Resource("v1", "Node", "nodes", False)
EVENTS = Resource("v1", "Event", "events", True)
CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps", True)
SECRETS = Resource("v1", "Secret", "secrets", True)


class AllNamespaces(enum.Enum):
    ALL = "all namespaces"


ALL_NAMESPACES = AllNamespaces.ALL


@dataclass(frozen=True)
class Ref:
    """Without a name it is a collection, narrowed by the selectors."""

    resource: Resource
    # A namespace, all of them, or none. With none, a namespaced resource has no path.
    scope: str | AllNamespaces | None = None
    name: str | None = None
    subresource: str | None = None
    label_selector: str | None = None
    field_selector: str | None = None

    def __str__(self) -> str:
        if self.name:
            return f"{self.resource.kind} {'/'.join(filter(None, (self.namespace, self.name)))}"
        return f"{self.resource.kind} in {self.namespace}" if self.namespace else self.resource.kind

    @property
    def namespace(self) -> str | None:
        return self.scope if isinstance(self.scope, str) else None

    @property
    def lacks_namespace(self) -> bool:
        return self.resource.namespaced and not self.scope

    @property
    def namespace_advice(self) -> str:
        return f"Namespace is required for {self.resource.api_version}.{self.resource.kind}; {NAMESPACE_HINT}"

    def of(self, member: Object) -> Ref:
        """Return the address of an object of this resource."""
        namespace = dig(member, "metadata", "namespace") or self.namespace
        return Ref(self.resource, namespace if self.resource.namespaced else None, dig(member, "metadata", "name"))

    def sub(self, subresource: str | None) -> Ref:
        return replace(self, subresource=subresource)

    def collection_path(self) -> tuple[str, ...]:
        resource = self.resource
        if self.lacks_namespace:
            raise RequestError(self.namespace_advice)
        root = ("apis", *resource.api_version.split("/")) if resource.group else ("api", resource.api_version)
        if self.namespace:
            return (*root, "namespaces", self.namespace, resource.plural)
        return (*root, resource.plural)

    def object_path(self) -> tuple[str, ...]:
        """An empty name is refused further down, so this never turns into the path of the collection."""
        path = (*self.collection_path(), self.name or "")
        return (*path, self.subresource) if self.subresource else path
