"""The objects in helm's rendered output, in the form in which the cluster gets them."""

from __future__ import annotations

import base64
import contextlib
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..._cluster.client.api import Api
from ..._cluster.client.ref import Ref
from ..._objects.groups import group_of
from ..._objects.input.yaml_io import load_as_go
from ..._objects.merging import three_way
from ..._runtime.data import Object, deep_merge, dig, same
from ..._runtime.masking.secret_objects import is_secret
from .stored import Release

_SEPARATOR = re.compile(r"^---(?=\s|\Z)", re.MULTILINE)
_SOURCE = re.compile(r"^# Source: (.*)", re.MULTILINE)
_RELEASE_NAME = "meta.helm.sh/release-name"
_RELEASE_NAMESPACE = "meta.helm.sh/release-namespace"
_TEST_EVENTS = {"test", "test-success", "test-failure"}


class Identity(NamedTuple):
    namespace: str
    name: str
    kind: str
    group: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


@dataclass(frozen=True)
class Rendered:
    identity: Identity
    # The template that it came from, unless a post-renderer has dropped the comment that names it.
    source: str
    content: Object

    @property
    def hook_events(self) -> set[str]:
        annotation = dig(self.content, "metadata", "annotations", "helm.sh/hook") or ""
        return {event.strip().lower() for event in str(annotation).split(",")} - {""}

    def is_applied(self, with_hooks: bool) -> bool:
        """A deploy never applies the objects of `helm test`."""
        return not self.hook_events or (with_hooks and bool(self.hook_events - _TEST_EVENTS))

    @property
    def is_deleted_when_dropped(self) -> bool:
        policy = dig(self.content, "metadata", "annotations", "helm.sh/resource-policy")
        return not self.hook_events and policy != "keep"


class Difference(NamedTuple):
    """An object that is added, changed or removed."""

    before: Rendered | None
    after: Rendered | None

    @property
    def subject(self) -> Rendered:
        return next(side for side in (self.after, self.before) if side)


def documents(manifest: str) -> list[str]:
    return [text.lstrip("\n") for text in _SEPARATOR.split(manifest) if text.strip()]


def source_of(document: str) -> str:
    found = _SOURCE.search(document)
    return found[1] if found else ""


def parse(texts: Iterable[str], namespace: str = "") -> Iterator[Rendered]:
    for text in texts:
        for document in load_as_go(text, source_of(text) or "The release's manifest"):
            for content in _members(document):
                identity = Identity(
                    str(dig(content, "metadata", "namespace") or namespace),
                    str(dig(content, "metadata", "name") or ""),
                    str(content["kind"]),
                    group_of(str(content.get("apiVersion"))),
                )
                yield Rendered(identity, source_of(text), content)


def objects_in(manifest: str) -> list[Object]:
    return [each.content for each in parse(documents(manifest)) if each.identity.name]


def deployed_objects(release: Release) -> list[Object]:
    """Return the release's objects without its hooks, each with the label and annotations that helm adds."""
    marks = {
        "labels": {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": {_RELEASE_NAME: release.name, _RELEASE_NAMESPACE: release.namespace},
    }
    return [deep_merge(document, {"metadata": marks}) for document in objects_in(release.manifest)]


def differences(before: str, after: str, namespace: str, follow_renames: bool = False) -> list[Difference]:
    """Compare the objects of two manifests by their content, whatever their order and layout.

    With `follow_renames`, an object that a template gives another name counts as changed, not as removed and added.
    """
    old_texts, new_texts = documents(before), documents(after)
    # Parsing is slow, and most documents are the same to the letter.
    unchanged = {text.strip() for text in old_texts} & {text.strip() for text in new_texts}
    old = list(parse((text for text in old_texts if text.strip() not in unchanged), namespace))
    new = list(parse((text for text in new_texts if text.strip() not in unchanged), namespace))
    pairs = _take_pairs(old, new, lambda each: each.identity)
    if follow_renames:
        pairs += _take_pairs(old, new, lambda each: (each.source, each.identity.kind))
    found = [Difference(one, other) for one, other in pairs if not same(one.content, other.content)]
    found += [Difference(each, None) for each in old] + [Difference(None, each) for each in new]
    return sorted(found, key=lambda difference: difference.subject.identity)


def _take_pairs(
    old: list[Rendered], new: list[Rendered], key: Callable[[Rendered], Hashable]
) -> list[tuple[Rendered, Rendered]]:
    """Return the objects that have the same key on both sides, and leave the others in their lists."""
    unpaired: dict[Hashable, list[Rendered]] = {}
    for each in old:
        unpaired.setdefault(key(each), []).append(each)
    pairs, added = [], []
    for each in new:
        if unpaired.get(key(each)):
            pairs.append((unpaired[key(each)].pop(0), each))
        else:
            added.append(each)
    old[:] = [each for group in unpaired.values() for each in group]
    new[:] = added
    return pairs


def secret_data(content: Object) -> Object:
    """Return the values of a Secret, decoded where they are text. Any other object has none."""
    data = dict(content["data"]) if is_secret(content) and isinstance(content.get("data"), dict) else {}
    for key, value in data.items():
        with contextlib.suppress(ValueError):
            data[key] = base64.b64decode(str(value), validate=True).decode()
    return data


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
    kind = str(dig(content, "kind") or "")
    if kind.endswith("List") and isinstance(content.get("items", ""), (list, type(None))):
        inherited = {"apiVersion": content.get("apiVersion"), "kind": kind.removesuffix("List")}
        for item in content["items"] or ():
            yield from _members({**inherited, **item} if isinstance(item, dict) else None)
    elif kind:
        yield _as_stored(content)


def _as_stored(document: Object) -> Object:
    if is_secret(document):
        document = _with_encoded_values(document)
    # A key that a template leaves empty sets nothing.
    stored: Object = three_way.without_nulls(document)
    if stored["kind"] == "ClusterRole" and "aggregationRule" in stored:
        # A controller fills these in, whatever the chart says.
        stored.pop("rules", None)
    return stored


def _with_encoded_values(secret: Object) -> Object:
    """The server stores `stringData` as `data`."""
    data, texts = secret.get("data") or {}, secret.get("stringData") or {}
    if not (isinstance(data, dict) and isinstance(texts, dict)):
        return secret
    encoded = {
        key: base64.b64encode(str("" if text is None else text).encode()).decode() for key, text in texts.items()
    }
    return {**secret, "data": {**data, **encoded} or None, "stringData": None}
