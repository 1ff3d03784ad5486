"""Takes helm's rendered output apart, and shows how two versions of it differ."""

from __future__ import annotations

import collections
import difflib
import functools
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

from .._data import dig
from .._errors import CoreException
from .._masking import is_secret, mask_secret
from .._yaml import dump, load_all

_SEPARATOR = re.compile(r"^---(?=\s|\Z)", re.MULTILINE)
_SOURCE = re.compile(r"^# Source: (.*)", re.MULTILINE)
_CONTEXT_LINES = 3


@dataclass(frozen=True)
class Document:
    text: str

    @property
    def source(self) -> str:
        """The template that it came from."""
        found = _SOURCE.search(self.text)
        return found[1] if found else ""

    def parse(self) -> Any:
        return next(iter(load_all(self.text, self.source or "The release's manifest")), None)

    @functools.cached_property
    def content(self) -> Any:
        """The parsed document, or its text where only helm can parse it."""
        try:
            return self.parse()
        except CoreException:
            return self.text.strip()


def documents(manifest: str) -> list[Document]:
    return [Document(text.lstrip("\n")) for text in _SEPARATOR.split(manifest) if text.strip()]


def same_output(left: str, right: str) -> bool:
    """Compare regardless of the blank lines between documents, in which Helm 3 and 4 differ."""
    return [each.text.strip() for each in documents(left)] == [each.text.strip() for each in documents(right)]


def _distinct(before: str, after: str) -> tuple[list[Document], list[Document]]:
    """Return each side's documents, less those that the other has too. Parsing those would be wasted."""
    old, new = documents(before), documents(after)
    shared = {each.text.strip() for each in old} & {each.text.strip() for each in new}
    old, new = ([each for each in side if each.text.strip() not in shared] for side in (old, new))
    return old, new


def differing_sources(before: str, after: str) -> set[str]:
    return {document.source for side in _distinct(before, after) for document in side}


def leaves(manifest: str, sources: Container[str]) -> dict[tuple[Any, ...], str]:
    """Map the place of each value from these templates to the value. Places hold no names, which may be random."""
    seen: collections.Counter[tuple[str, str]] = collections.Counter()
    found: dict[tuple[Any, ...], str] = {}
    for document in documents(manifest):
        if document.source in sources and document.content is not None:
            origin = document.source, str(dig(document.content, "kind"))
            seen[origin] += 1
            found.update(_leaves(document.content, (*origin, seen[origin])))
    return found


def _leaves(value: Any, place: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], str]]:
    if value and isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*place, key))
    else:
        yield place, repr(value)


def diff(before: str, after: str, namespace: str) -> str:
    """Describe each object that differs, in the manner of helm-diff, with the values of Secrets masked."""
    old, new = (_by_title(side, namespace) for side in _distinct(before, after))
    lines = []
    for title in sorted({*old, *new}):
        if changes := list(_changed_lines(*_printable(old.get(title), new.get(title)))):
            verb = "has been added" if title not in old else "has been removed" if title not in new else "has changed"
            lines += [f"{title} {verb}:", *changes]
    return "\n".join(lines)


def _by_title(side: list[Document], namespace: str) -> dict[str, Document]:
    titled: dict[str, Document] = {}
    for document in side:
        content = document.content
        if isinstance(content, dict):
            name, own_namespace = dig(content, "metadata", "name"), dig(content, "metadata", "namespace")
            title = f"{own_namespace or namespace}, {name}, {content.get('kind')} ({content.get('apiVersion')})"
        elif content is None:
            continue
        else:
            title = document.source
        while title in titled:
            title += " again"
        titled[title] = document
    return titled


def _printable(before: Document | None, after: Document | None) -> tuple[str, str]:
    old = before.content if before else {}
    new = after.content if after else {}
    if old == new:
        return "", ""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return "", "(not shown: it cannot be parsed, and might hold a Secret)"
    if _holds_secret(old) or _holds_secret(new):
        old, new = _masked(old, new)
        return dump(old) if before else "", dump(new) if after else ""
    return before.text if before else "", after.text if after else ""


def _items(content: object) -> list[Any]:
    items = dig(content, "items")
    return items if isinstance(items, list) else []


def _holds_secret(content: object) -> bool:
    return is_secret(content) or dig(content, "kind") == "SecretList" or any(map(_holds_secret, _items(content)))


def _masked(old: Any, new: Any) -> tuple[Any, Any]:
    """Mask a Secret, or every item of a list that has a Secret among them."""

    def masked(own: Any, other: Any, side: int) -> Any:
        if not isinstance(own, dict):
            return own
        other = other if isinstance(other, dict) else {}
        result = (mask_secret(other, own) if side else mask_secret(own, other))[side]
        if _items(own):
            counterparts = {str(dig(item, "metadata", "name")): item for item in _items(other)}
            result["items"] = [
                masked(item, counterparts.get(str(dig(item, "metadata", "name"))), side) for item in _items(own)
            ]
        return result

    return masked(old, new, 0), masked(new, old, 1)


def _changed_lines(before: str, after: str) -> Iterator[str]:
    lines = difflib.unified_diff(before.strip().splitlines(), after.strip().splitlines(), n=_CONTEXT_LINES, lineterm="")
    # After the two file names and the first position, a position stands for lines left out.
    for line in list(lines)[3:]:
        yield "  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}"
