"""Which objects a task means. A variable that turned out empty never widens a write."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from .._objects import selector
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.module import Options, Params
from .client.api import Api
from .client.discovery import Resource
from .client.errors import explained
from .client.ref import ALL_NAMESPACES, Ref

ALL_NAMESPACES_OPTION: Options = {"all_namespaces": {"type": "bool", "default": False}}

_NARROWING_OPTIONS = ("name", "namespace", "resource_definition", "src")
_SELECTOR_OPTIONS = ("label_selectors", "field_selectors")
_READ_FAILED = "Failed to retrieve requested object"


@dataclass(frozen=True)
class Target:
    """The object with this name, or those that match the selectors. If there are both, both must hold."""

    kind: str
    api_version: str
    name: str | None = None
    namespace: str | None = None
    labels: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    all_namespaces: bool = False
    # The options that are given, but empty.
    empty: tuple[str, ...] = ()

    @classmethod
    def of(cls, params: Params) -> Target:
        """Read the options, of which any may be missing."""
        if params.get("all_namespaces") and params.get("namespace"):
            raise CoreException("all_namespaces cannot be used with namespace. Leave out one of them.")
        empty = [option for option in _NARROWING_OPTIONS if params.get(option) in ("", [], {})]
        empty += [option for option in _SELECTOR_OPTIONS if params.get(option) and not _selectors(params[option])]
        return cls(
            params.get("kind") or "",
            params.get("api_version") or "v1",
            params.get("name") or None,
            params.get("namespace") or None,
            _selectors(params.get("label_selectors")),
            _selectors(params.get("field_selectors")),
            bool(params.get("all_namespaces")),
            tuple(empty),
        )

    def for_document(self, document: Object) -> Target:
        """Take the identity from a document whose gaps the options have already filled."""
        metadata = document["metadata"]
        empty = [key for key in ("name", "namespace") if key in metadata and not metadata[key]]
        return replace(
            self,
            kind=document["kind"],
            api_version=document["apiVersion"],
            name=metadata.get("name") or None,
            namespace=metadata.get("namespace") or None,
            empty=(*self.empty, *empty),
        )

    def for_write(self, verb: str, whole_kind: bool = False) -> Target:
        """Refuse what could pick more than was meant. With `whole_kind`, leaving out name and selectors picks all."""
        selector.check_requirements(self.labels, self.fields)
        if self.name or self.labels or self.fields:
            return self
        if empty := [option for option in self.empty if option != "namespace"]:
            other_way = ", or leave it out if you mean all of them" if whole_kind else ""
            raise CoreException(
                f"{empty[0]} is empty, so the task would {verb} every {self.kind}. Give it a value{other_way}."
            )
        if not whole_kind:
            raise CoreException(f"The task does not say which {self.kind} to {verb}. Set name or label_selectors.")
        return self

    def locate(self, api: Api, resource: Resource | None = None) -> Ref:
        """Address the objects for a write, which spans namespaces only if the task says so."""
        ref = self._ref(api, resource)
        if not ref.resource.namespaced or self.namespace:
            return ref
        if self.all_namespaces:
            if self.name:
                raise CoreException(f"all_namespaces cannot be used with a name. Set the namespace of {ref}.")
            return replace(ref, scope=ALL_NAMESPACES)
        if self.name:
            return ref
        if ref.lacks_namespace or "namespace" in self.empty:
            state = "empty" if "namespace" in self.empty else "missing"
            raise CoreException(
                f"namespace is {state}. Set it, or set all_namespaces: true to pick each matching "
                f"{ref.resource.kind} of the whole cluster."
            )
        return ref

    def search(self, api: Api, resource: Resource | None = None) -> Ref:
        """Address the objects for a read, which looks in all namespaces if it has none."""
        ref = self._ref(api, resource)
        return replace(ref, scope=ALL_NAMESPACES) if ref.lacks_namespace else ref

    def pick(self, api: Api, resource: Resource | None = None, missing_ok: bool = False) -> list[tuple[Ref, Object]]:
        """Read the objects for a write. A named one that does not exist is an error, unless `missing_ok`."""
        ref = self.locate(api, resource)
        with explained(_READ_FAILED, ref):
            if missing_ok and not ref.lacks_namespace:
                found = api.read_all(ref)
            else:
                found = [api.read(ref)] if ref.name else api.items(ref)
            return [(ref.of(live), live) for live in found if not ref.name or still_matches(api, ref, live)]

    def has_lost(self, api: Api, ref: Ref, picked: Object, current: Object) -> bool:
        """Tell whether another writer has taken an object out of the selection since it was picked."""
        return current is not picked and not still_matches(api, self._ref(api, ref.resource), current)

    def _ref(self, api: Api, resource: Resource | None) -> Ref:
        ref = api.ref(resource or api.discovery.find(self.kind, self.api_version), self.namespace, self.name)
        return replace(ref, label_selector=",".join(self.labels) or None, field_selector=",".join(self.fields) or None)


def still_matches(api: Api, selection: Ref, live: Object) -> bool:
    """Tell whether an object satisfies the selectors of `selection`. Only the server can judge field selectors."""
    if not selector.matches([selection.label_selector or ""], dig(live, "metadata", "labels")):
        return False
    if not selection.field_selector:
        return True
    own = selection.of(live)
    by_name = selector.field_requirement("metadata.name", str(own.name))
    return bool(api.items(replace(own, name=None, field_selector=f"{selection.field_selector},{by_name}")))


def _selectors(given: Iterable[str | None] | None) -> tuple[str, ...]:
    """A blank item beside real ones stays, so that it is refused."""
    selectors = tuple((item or "").strip() for item in given or ())
    return selectors if any(selectors) else ()
