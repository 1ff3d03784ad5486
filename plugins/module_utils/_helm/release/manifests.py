"""Takes helm's rendered output apart, and shows how two versions of it differ."""

from __future__ import annotations

import difflib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..._objects.diff import DiffStyle
from ..._objects.input.yaml_io import dump, load_all
from ..._runtime.data import dig, same
from ..._runtime.errors import CoreException
from ..._runtime.masking.secret_objects import is_secret, mask_secret

_SEPARATOR = re.compile(r"^---(?=\s|\Z)", re.MULTILINE)
_SOURCE = re.compile(r"^# Source: (.*)", re.MULTILINE)
_UNPARSED = "(not shown: it cannot be parsed, and might hold a Secret)"
_CONTEXT_LINES = 3
_TEST_EVENTS = {"test", "test-success", "test-failure"}


@dataclass(frozen=True)
class Document:
    text: str

    @property
    def source(self) -> str:
        """The template that it came from."""
        found = _SOURCE.search(self.text)
        return found[1] if found else ""

    def parse(self) -> Any:
        parsed = load_all(self.text, self.source or "The release's manifest", lenient_tags=True)
        return parsed[0] if parsed else None

    @functools.cached_property
    def content(self) -> Any:
        """The parsed document, or its text where only helm can parse it."""
        try:
            return self.parse()
        except CoreException:
            return self.text.strip()

    @property
    def hook_events(self) -> set[str]:
        annotation = dig(self.content, "metadata", "annotations", "helm.sh/hook") or ""
        return {event.strip().lower() for event in str(annotation).split(",")} - {""}


@dataclass(frozen=True)
class Difference:
    """An object that is added, changed or removed."""

    title: str
    before: Document | None
    after: Document | None

    def is_deployed(self, with_hooks: bool) -> bool:
        """Whether a deploy applies the object. It never applies those of `helm test`."""
        for document in filter(None, (self.before, self.after)):
            events = document.hook_events
            if not events or (with_hooks and events - _TEST_EVENTS):
                return True
        return False

    @property
    def heading(self) -> str:
        if self.before is None:
            return f"{self.title} has been added:"
        if self.after is None:
            return f"{self.title} has been removed:"
        return f"{self.title} has changed:"


@dataclass(frozen=True)
class Diff:
    """The `diff` of a task, as one text or, for `diff_format: yaml`, as both sides of each object."""

    text: str = ""
    objects: tuple[dict[str, str], ...] = ()

    @classmethod
    def between(cls, before: str, after: str, namespace: str, as_yaml: bool, with_hooks: bool = True) -> Diff:
        if as_yaml:
            return cls(objects=tuple(yaml_diffs(before, after, namespace, with_hooks)))
        return cls(diff(before, after, namespace, with_hooks))

    def __add__(self, other: Diff) -> Diff:
        return Diff("\n".join(filter(None, (self.text, other.text))), self.objects + other.objects)

    @property
    def fields(self) -> dict[str, Any]:
        """Its key in the result. There is none if no object changes."""
        if self.objects:
            return {"diff": list(self.objects)}
        return {"diff": {"prepared": self.text}} if self.text else {}


def documents(manifest: str) -> list[Document]:
    return [Document(text.lstrip("\n")) for text in _SEPARATOR.split(manifest) if text.strip()]


def differences(before: str, after: str, namespace: str) -> list[Difference]:
    """Compare the objects of two manifests by their content, whatever their order and layout."""
    old_documents, new_documents = documents(before), documents(after)
    # Parsing is slow, and most documents are the same to the letter.
    unchanged = {each.text.strip() for each in old_documents} & {each.text.strip() for each in new_documents}
    old = _by_title([each for each in old_documents if each.text.strip() not in unchanged], namespace)
    new = _by_title([each for each in new_documents if each.text.strip() not in unchanged], namespace)
    return [
        Difference(title, old.get(title), new.get(title))
        for title in sorted({*old, *new})
        if title not in old or title not in new or not same(old[title].content, new[title].content)
    ]


def diff(before: str, after: str, namespace: str, with_hooks: bool = True) -> str:
    """Describe each object that a deploy changes, in the manner of helm-diff, with the values of Secrets masked."""
    lines = []
    for difference in differences(before, after, namespace):
        if difference.is_deployed(with_hooks):
            lines += [difference.heading, *_changed_lines(*_printable(difference.before, difference.after))]
    return "\n".join(lines)


def yaml_diffs(before: str, after: str, namespace: str, with_hooks: bool) -> list[dict[str, str]]:
    """Return both sides of each object that a deploy changes, for `diff_format: yaml`."""
    diffs = []
    for difference in differences(before, after, namespace):
        if not difference.is_deployed(with_hooks):
            continue
        old = difference.before.content if difference.before else {}
        new = difference.after.content if difference.after else {}
        if not (isinstance(old, dict) and isinstance(new, dict)):
            sides = {"before": "", "after": f"{_UNPARSED}\n"}
        elif _holds_secret(old) or _holds_secret(new):
            sides = DiffStyle(as_yaml=True).render("", _masked(old, new, True), _masked(new, old, False))
        else:
            sides = DiffStyle(as_yaml=True).render("", old, new)
        diffs.append(
            {"before": "", "after": "", **sides, "before_header": difference.title, "after_header": difference.title}
        )
    return diffs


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
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return "", _UNPARSED
    if _holds_secret(old) or _holds_secret(new):
        old_text = dump(_masked(old, new, is_before=True)) if before else ""
        new_text = dump(_masked(new, old, is_before=False)) if after else ""
    else:
        old_text = before.text if before else ""
        new_text = after.text if after else ""
    return old_text, new_text


def _items(content: object) -> list[Any]:
    items = dig(content, "items")
    return items if isinstance(items, list) else []


def _holds_secret(content: object) -> bool:
    return is_secret(content) or dig(content, "kind") == "SecretList" or any(map(_holds_secret, _items(content)))


def _masked(content: Any, counterpart: Any, is_before: bool) -> Any:
    """Mask one version of a Secret, or every item of a list that has a Secret among them."""
    if not isinstance(content, dict):
        return content
    if not isinstance(counterpart, dict):
        counterpart = {}
    if is_before:
        masked, _counterpart = mask_secret(content, counterpart)
    else:
        _counterpart, masked = mask_secret(counterpart, content)
    if _items(content):
        counterparts = {_name(item): item for item in _items(counterpart)}
        masked["items"] = [_masked(item, counterparts.get(_name(item)), is_before) for item in _items(content)]
    return masked


def _name(content: object) -> str:
    return str(dig(content, "metadata", "name"))


def _changed_lines(before: str, after: str) -> Iterator[str]:
    lines = difflib.unified_diff(before.strip().splitlines(), after.strip().splitlines(), n=_CONTEXT_LINES, lineterm="")
    # Skip the two file names and the first `@@` line. Each later one marks lines that are left out.
    for line in list(lines)[3:]:
        yield "  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}"
