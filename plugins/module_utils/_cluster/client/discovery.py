"""From a kind and an API version to the resource that serves them."""

from __future__ import annotations

import collections
import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..._objects.groups import group_of, is_custom
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.store import RunStore
from .errors import ApiError, GatewayError, RequestError, explained
from .request import JSON, Request
from .retries import StartupRetry

# Before Kubernetes 1.30, the same document is served as v2beta1.
_AGGREGATED = "".join(f"{JSON};g=apidiscovery.k8s.io;v={v};as=APIGroupDiscoveryList," for v in ("v2", "v2beta1")) + JSON


@dataclass(frozen=True)
class Resource:
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    singular: str = ""
    short_names: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    verbs: tuple[str, ...] = ()
    subresources: tuple[str, ...] = ()

    @property
    def group(self) -> str:
        return group_of(self.api_version)

    @property
    def group_kind(self) -> str:
        """`ConfigMap`, `Deployment.apps`."""
        return f"{self.kind}.{self.group}".rstrip(".")


@dataclass(frozen=True)
class GroupVersion:
    name: str
    preferred: bool
    # None where the server has to be asked for them.
    resources: list[Resource] | None = None


class KindNotFound(CoreException):
    """Discovery answered, and no resource, or more than one, has that name."""

    def __init__(
        self,
        kind: object,
        api_version: object,
        served_as: tuple[str, ...] = (),
        *,
        ambiguous: bool = False,
        may_lack_crd: bool = False,
    ) -> None:
        self.ambiguous = ambiguous
        # True only where discovery has shown that the kind is a custom one, which no version of its group serves.
        self.may_lack_crd = may_lack_crd
        message = f"Failed to find exact match for {api_version}.{kind} by [kind, name, singularName, shortNames]"
        if ambiguous:
            message += f"; set api_version to one of {', '.join(served_as)}"
        elif served_as:
            message += f"; the server serves {kind} as {', '.join(served_as)}"
        super().__init__(message)


class Discovery:
    """Remembers what it has found, and asks again after a miss.

    Through `store`, it shares the stable versions of built-in groups with the other tasks on this `server`. A CRD may
    be replaced between two tasks by one of another scope, and a request that went by the old one could then reach into
    every namespace without any 404.
    """

    def __init__(
        self,
        fetch: Callable[[Request], Object],
        store: RunStore | None = None,
        server: object = None,
        startup_retry: StartupRetry | None = None,
    ) -> None:
        self._fetch = fetch
        self._store, self._server = store, server
        self._startup_retry = startup_retry or StartupRetry(0)
        self._served: dict[str, list[Resource]] = {}
        self._found: dict[tuple[str, str], Resource] = {}

    def find(self, kind: str | None, api_version: str | None) -> Resource:
        """With retry_timeout, wait for a kind that is not served yet."""
        while True:
            try:
                return self.find_now(kind, api_version)
            except KindNotFound as error:
                if not kind or error.ambiguous or not self._startup_retry.pause():
                    raise

    def find_now(self, kind: str | None, api_version: str | None) -> Resource:
        """For callers to whom a missing kind is an answer, such as a deletion."""
        if not kind:
            raise KindNotFound(kind, api_version)
        key = _key(kind, api_version)
        if key not in self._found:
            with explained(f"Failed to discover {key[1]}.{kind}"):
                self._found[key] = self._search(*key)
        return self._found[key]

    def already_found(self, kind: str | None, api_version: str | None) -> Resource | None:
        return self._found.get(_key(kind, api_version))

    def forget(self, api_version: str) -> None:
        """Have later tasks ask for this group version again."""
        self._share(api_version, [])

    @functools.cached_property
    def server_version(self) -> Object:
        return self._fetch(Request("GET", ("version",)))

    def group_versions(self) -> list[GroupVersion]:
        """List all that are served, the core group first."""
        answer = self._fetch(Request("GET", ("apis",), accept=_AGGREGATED))
        return [GroupVersion("v1", True), *_listed(answer), *_aggregated(answer)]

    def resources(self, api_version: str) -> list[Resource]:
        """Ask for the resources of one group version. One that is not served has none."""
        path = ("api", "v1") if api_version == "v1" else ("apis", *api_version.split("/", 1))
        try:
            entries = self._fetch(Request("GET", path)).get("resources") or []
        except ApiError as error:
            if error.status != 404:
                raise
            entries = []
        except GatewayError:
            # A gateway may replace the server's 404 with a page of its own. The list of groups tells.
            if api_version in (served.name for served in self.group_versions()):
                raise
            entries = []
        self._share(api_version, entries)
        self._served[api_version] = _resources(api_version, entries)
        return self._served[api_version]

    def _share(self, api_version: str, entries: list[Object]) -> None:
        if self._store and not is_custom(api_version) and re.fullmatch(r"(.+/)?v\d+", api_version):
            self._store.put(["discovery", self._server, api_version], entries)

    def _shared(self, api_version: str) -> list[Object]:
        return (self._store and self._store.get(["discovery", self._server, api_version])) or []

    def _search(self, kind: str, api_version: str) -> Resource:
        matches: list[Resource] = []
        if api_version == "v1" or "/" in api_version:
            if api_version not in self._served:
                self._served[api_version] = _resources(api_version, self._shared(api_version))
            matches = _matching(kind, self._served[api_version]) or _matching(kind, self.resources(api_version))
        if not matches and "/" not in api_version:
            matches = self._in_any_group(kind, api_version)
        rivals = sorted({match.api_version for match in matches})
        if len(rivals) > 1:
            raise KindNotFound(kind, api_version, tuple(rivals), ambiguous=True)
        if not matches:
            raise self._not_found(kind, api_version)
        return max(matches, key=lambda match: len(match.verbs))

    def _not_found(self, kind: str, api_version: str) -> KindNotFound:
        """Look for the kind in other API versions, to name them and to know whether objects of it can exist."""
        group = group_of(api_version)
        with contextlib.suppress(RequestError):
            served_as = []
            for served in self.group_versions():
                resources = served.resources
                if resources is None and group_of(served.name) == group:
                    resources = self.resources(served.name)
                if _matching(kind, resources or []):
                    served_as.append(served.name)
            # Where the kind's own group serves it, a namesake in another group is not what the user meant.
            in_own_group = [name for name in served_as if group_of(name) == group]
            may_lack_crd = is_custom(api_version) and not in_own_group
            return KindNotFound(kind, api_version, tuple(in_own_group or served_as), may_lack_crd=may_lack_crd)
        return KindNotFound(kind, api_version)

    def _in_any_group(self, kind: str, version: str) -> list[Resource]:
        wanted = [served for served in self.group_versions() if served.name.endswith(f"/{version}")]
        candidates = [resource for served in wanted for resource in served.resources or []]
        unknown = [served.name for served in wanted if served.resources is None]
        # In an aggregated answer, the groups without resources are down. They are asked only if no other has the kind.
        if matches := _matching(kind, candidates):
            return matches
        unavailable = None
        for name in unknown:
            try:
                candidates += self.resources(name)
            except ApiError as error:
                unavailable = name, error
        matches = _matching(kind, candidates)
        if not matches and unavailable:
            with explained(f"Failed to discover {version}.{kind}, which may be in the unavailable {unavailable[0]}"):
                raise unavailable[1]
        return matches


def _key(kind: str | None, api_version: str | None) -> tuple[str, str]:
    return str(kind), str(api_version or "v1")


def _matching(name: str, resources: list[Resource]) -> list[Resource]:
    return (
        [resource for resource in resources if name == resource.kind]
        or [resource for resource in resources if name == resource.plural]
        or [resource for resource in resources if name == (resource.singular or resource.kind.lower())]
        or [resource for resource in resources if name in resource.short_names]
    )


def _resources(api_version: str, entries: list[Object]) -> list[Resource]:
    subresources = collections.defaultdict(list)
    for entry in entries:
        plural, slash, subresource = entry["name"].partition("/")
        if slash:
            subresources[plural].append(subresource)
    return [_resource(api_version, entry, subresources[entry["name"]]) for entry in entries if "/" not in entry["name"]]


def _resource(api_version: str, entry: Object, subresources: list[str]) -> Resource:
    return Resource(
        api_version=api_version,
        kind=entry.get("kind") or "",
        plural=entry["name"],
        namespaced=bool(entry.get("namespaced")),
        singular=entry.get("singularName") or "",
        short_names=tuple(entry.get("shortNames") or ()),
        categories=tuple(entry.get("categories") or ()),
        verbs=tuple(entry.get("verbs") or ()),
        subresources=tuple(subresources),
    )


def _listed(answer: Object) -> Iterator[GroupVersion]:
    for group in answer.get("groups") or []:
        for version in group.get("versions") or []:
            yield GroupVersion(version["groupVersion"], version["version"] == dig(group, "preferredVersion", "version"))


def _aggregated(answer: Object) -> Iterator[GroupVersion]:
    for group in answer.get("items") or []:
        for rank, version in enumerate(group.get("versions") or []):
            name = f"{group['metadata']['name']}/{version['version']}"
            resources = [_aggregated_resource(name, entry) for entry in version.get("resources") or []]
            served = [resource for resource in resources if resource.kind]
            yield GroupVersion(name, rank == 0, None if version.get("freshness") == "Stale" else served)


def _aggregated_resource(api_version: str, entry: Object) -> Resource:
    renamed = {
        "name": entry["resource"],
        "kind": dig(entry, "responseKind", "kind"),
        "namespaced": entry.get("scope") == "Namespaced",
        "singularName": entry.get("singularResource"),
    }
    subresources = [subresource["subresource"] for subresource in entry.get("subresources") or []]
    return _resource(api_version, {**entry, **renamed}, subresources)
