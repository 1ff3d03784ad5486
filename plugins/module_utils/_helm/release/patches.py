"""The option `patches`: edits to the objects that a chart renders."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._objects.input.yaml_io import dump, load_as_go
from ..._objects.merging import json_patch, strategic_patch
from ..._runtime.data import Object, deep_merge, dig
from ..._runtime.errors import CoreException
from .manifests import documents, source_of

_TARGET_KEYS = ("kind", "name", "namespace")
# Helm 4 marks each object with its template, and reads the mark back.
_TEMPLATE_MARK = "postrenderer.helm.sh/postrender-filename"


@dataclass(frozen=True)
class Patch:
    target: dict[str, str]
    edit: Object | list[Object] = field(repr=False)

    @classmethod
    def of(cls, item: Mapping[str, Any]) -> Patch:
        target, edit = item["target"] or {}, item["patch"]
        is_named = all(value and isinstance(value, str) for value in target.values())
        if "kind" not in target or not target.keys() <= set(_TARGET_KEYS) or not is_named:
            raise CoreException(
                "The target of a patch needs a kind, and may have a name and a namespace. Each must be text that is "
                f"not empty, but a target is {target}."
            )
        patch = cls(target, edit)
        try:
            _check(edit)
        except ValueError as error:
            raise CoreException(f"{patch} is invalid: {error}.") from None
        return patch

    def __str__(self) -> str:
        return "The patch for " + ", ".join(f"{key} {self.target[key]}" for key in _TARGET_KEYS if key in self.target)

    def matches(self, content: Object, default_namespace: str) -> bool:
        """Helm 3 does not hand hooks to a post-renderer, so they match on no version."""
        own = {
            "kind": content.get("kind"),
            "name": dig(content, "metadata", "name"),
            "namespace": dig(content, "metadata", "namespace") or default_namespace,
        }
        is_hook = dig(content, "metadata", "annotations", "helm.sh/hook")
        return not is_hook and all(own[key] == value for key, value in self.target.items())

    def applied_to(self, content: Object) -> Object:
        try:
            if isinstance(self.edit, list):
                return json_patch.patched(content, self.edit)
            return strategic_patch.patched_document(self.edit, content)
        except ValueError as error:
            name = dig(content, "metadata", "name")
            raise CoreException(f"{self} does not fit the {content['kind']} {name}: {error}.") from None


def _check(edit: object) -> None:
    if not edit or not isinstance(edit, (dict, list)):
        raise ValueError("it must be a mapping to merge, or a list of JSON patch operations, and not be empty")
    if isinstance(edit, list):
        for operation in edit:
            json_patch.check_operation(operation)
    elif strategic_patch.has_directives(edit):
        raise ValueError("directives such as $patch are not supported; remove or replace a list item with a JSON patch")


def patched_manifest(manifest: str, patches: Sequence[Patch], namespace: str) -> str:
    """Apply the patches in their order. A document that none matches keeps its text."""
    unused = set(range(len(patches)))

    def patched(content: Any) -> Any:
        if not isinstance(content, dict):
            return content
        if str(content.get("kind")).endswith("List") and isinstance(content.get("items"), list):
            return {**content, "items": [patched(item) for item in content["items"]]}
        for number, patch in enumerate(patches):
            if patch.matches(content, namespace):
                unused.discard(number)
                content = _keeping_the_mark(patch, content)
        return content

    texts = documents(manifest)
    for position, text in enumerate(texts):
        # Parsing is slow, and most documents are of other kinds.
        if any(patch.target["kind"] in text for patch in patches):
            source = source_of(text)
            before = next(iter(load_as_go(text, source or "The rendered manifest")), None)
            after = patched(before)
            if after is not before:
                texts[position] = (f"# Source: {source}\n" if source else "") + dump(after)
    if unused:
        raise CoreException(f"{patches[min(unused)]} matches no object. Hooks and crds/ cannot be patched.")
    return "".join(f"---\n{text}" if text.endswith("\n") else f"---\n{text}\n" for text in texts)


def _keeping_the_mark(patch: Patch, content: Object) -> Object:
    annotations = dict(dig(content, "metadata", "annotations") or {})
    if _TEMPLATE_MARK not in annotations:
        return patch.applied_to(content)
    mark = {_TEMPLATE_MARK: annotations.pop(_TEMPLATE_MARK)}
    metadata = {**content["metadata"], "annotations": annotations}
    if not annotations:
        del metadata["annotations"]
    return deep_merge(patch.applied_to({**content, "metadata": metadata}), {"metadata": {"annotations": mark}})
