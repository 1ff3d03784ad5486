"""The address of an object or a collection, and the resources that every cluster has."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._data import Object, dig
from ._discovery import Resource
from ._failures import RequestError

NAMESPACE_HINT = "set namespace, or use_context_namespace to take the context's"

# Modules that always use one of these spare themselves discovery.
PODS = Resource("v1", "Pod", "pods", True)
NODES = Resource("v1", "Node", "nodes", False)
EVENTS = Resource("v1", "Event", "events", True)
CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps", True)
SECRETS = Resource("v1", "Secret", "secrets", True)


@dataclass(frozen=True)
class Ref:
    """Without a name it is a collection: of all namespaces if it names none, narrowed by the selectors."""

    resource: Resource
    namespace: str | None = None
    name: str | None = None
    subresource: str | None = None
    label_selector: str | None = None
    field_selector: str | None = None

    def __str__(self) -> str:
        if self.name:
            return f"{self.resource.kind} {'/'.join(filter(None, (self.namespace, self.name)))}"
        return f"{self.resource.kind} in {self.namespace}" if self.namespace else self.resource.kind

    @property
    def lacks_namespace(self) -> bool:
        return self.resource.namespaced and not self.namespace

    def of(self, member: Object) -> Ref:
        """Return the address of an object of this resource."""
        namespace = dig(member, "metadata", "namespace") or self.namespace
        return Ref(self.resource, namespace if self.resource.namespaced else None, dig(member, "metadata", "name"))

    def sub(self, subresource: str | None) -> Ref:
        return replace(self, subresource=subresource)

    def collection_path(self) -> tuple[str, ...]:
        resource = self.resource
        root = ("apis", *resource.api_version.split("/")) if resource.group else ("api", resource.api_version)
        return (*root, *(("namespaces", self.namespace) if self.namespace else ()), resource.plural)

    def object_path(self) -> tuple[str, ...]:
        """An empty name is refused further down, so this never turns into the path of the collection."""
        self.require_namespace()
        return (*self.collection_path(), self.name or "", *filter(None, [self.subresource]))

    def require_namespace(self) -> None:
        if self.lacks_namespace:
            resource = self.resource
            raise RequestError(f"Namespace is required for {resource.api_version}.{resource.kind}; {NAMESPACE_HINT}")
