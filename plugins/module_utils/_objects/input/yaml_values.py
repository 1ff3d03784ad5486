"""Builds JSON data from the events of a YAML parser, with the types that kubectl and helm give it."""

from __future__ import annotations

import base64
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..._runtime.data import Object, whole_if_possible
from .limits import MAX_BYTES, MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY

try:
    import yaml
except ImportError:  # Without it there are no events to read.
    pass

_WORDS = {
    **dict.fromkeys(["y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"], True),
    **dict.fromkeys(["n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"], False),
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
}
_NUMBER_START = re.compile(r"[-+0-9]|\.[0-9]")
# A longer whole number is text to Go too, and Python would be slow to convert it.
_MAX_DIGITS = 400
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*|0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+)")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_TAG = "tag:yaml.org,2002:"
_TYPES_OF_TAGS = {"bool": (bool,), "int": (int,), "float": (int, float), "null": (type(None),)}


class JoinedDocuments(dict[str, Any]):
    """A mapping with two of `kind` or `metadata`, as two manifests make when nothing separates them."""

    repeated = ""

    @classmethod
    def if_repeated(cls, mapping: Object, key: str, where: str = "") -> Object:
        if key not in ("kind", "metadata") or key not in mapping or isinstance(mapping, cls):
            return mapping
        joined = cls(mapping)
        joined.repeated = f"{key} appears twice{where}"
        return joined


@dataclass
class Builder:
    events: Iterator[Any]
    # Follow Go also where it departs from Ansible's YAML: it types `y`, `08`, `0o644` and `1e3`,
    # and lets `<<` override the keys that stand before it.
    as_go: bool
    lenient_tags: bool
    _anchors: Object = field(default_factory=dict)
    # What has been built so far, which the limits bound.
    _values: int = 0
    _characters: int = 0

    def documents(self) -> Iterator[Any]:
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                yield self._value(self._next_event(), 0)

    def _next_event(self) -> Any:
        """The parser ends every document and collection, or raises an error, so there always is one."""
        return next(self.events)

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _refusal("an alias refers to no complete value of its document", event)
            return self._copy(self._anchors[event.anchor], event, depth)
        self._anchors.pop(event.anchor, None)
        if isinstance(event, yaml.ScalarEvent):
            self._count(event, depth, len(event.value))
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            self._count(event, depth + 1)
            self._check_tag(event, "seq")
            value = [self._value(child, depth + 1) for child in self._children()]
        else:
            self._count(event, depth + 1)
            self._check_tag(event, "map")
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _copy(self, value: Any, alias: Any, depth: int) -> Any:
        if not isinstance(value, (dict, list)):
            self._count(alias, depth, len(str(value)))
            return value
        self._count(alias, depth + 1)
        if isinstance(value, list):
            return [self._copy(item, alias, depth + 1) for item in value]
        return {self._copy(key, alias, depth): self._copy(item, alias, depth + 1) for key, item in value.items()}

    def _count(self, event: Any, depth: int, characters: int = 0) -> None:
        self._values += 1
        self._characters += characters
        if depth > MAX_DEPTH:
            raise _refusal(TOO_DEEP, event)
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            limits = f"{MAX_VALUES:,} keys and values or {MAX_BYTES // 2**20} MiB"
            is_alias = isinstance(event, yaml.AliasEvent) or self._characters > MAX_BYTES
            raise _refusal(f"aliases expand to more than the limit of {limits}" if is_alias else TOO_MANY, event)

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := self._next_event(), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> Object:
        mapping: Object = {}
        merged: Object = {}
        for event in self._children():
            key, value = self._key(event, depth), self._value(next(self.events), depth)
            if key == "<<" and not getattr(event, "style", None):
                (mapping if self.as_go else merged).update(_merged(value, event))
                continue
            if key in mapping:
                mapping = JoinedDocuments.if_repeated(mapping, key, position(event.start_mark))
            mapping[key] = value
        for key, value in merged.items():
            mapping.setdefault(key, value)
        return mapping

    def _key(self, event: Any, depth: int) -> str:
        key = self._value(event, depth)
        if isinstance(key, str):
            return key
        if isinstance(key, (dict, list)):
            raise _refusal("a key must be text, and not a list or a mapping", event)
        # A version such as 1.10 would lose a digit.
        written = getattr(event, "value", "")
        return written if "." in written and not self.as_go else json.dumps(key)

    def _scalar(self, event: Any) -> Any:
        if event.implicit[0]:
            value = _go_value(event.value)
            return value if isinstance(value, str) or self.as_go or _is_typed_in_ansible(event) else event.value
        tag = (event.tag or "").removeprefix(_TAG)
        if tag in _TYPES_OF_TAGS:
            value = _go_value(event.value)
            if type(value) not in _TYPES_OF_TAGS[tag]:
                raise _refusal(f"a value is not a valid {tag}; put it in quotes if it is text", event)
            return value
        if tag == "binary" and self.as_go:
            return base64.b64decode(event.value).decode(errors="replace")
        self._check_tag(event, "str", "timestamp")
        return event.value

    def _check_tag(self, event: Any, *known: str) -> None:
        if event.tag in (None, "!") or self.lenient_tags or event.tag.removeprefix(_TAG) in known:
            return
        if event.tag in (_TAG + "binary", _TAG + "set"):
            raise _refusal("a value has a tag that has no form in JSON", event)
        raise _refusal("could not determine a constructor for a tag; text that starts with ! needs quotes", event)


def _go_value(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if not _NUMBER_START.match(text) or len(text) > _MAX_DIGITS:
        return text
    digits = text.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := whole_if_possible(digits)):
        return number
    return text


def _is_typed_in_ansible(event: Any) -> bool:
    resolvers = yaml.SafeLoader.yaml_implicit_resolvers.get(event.value[:1], ())
    return any(pattern.match(event.value) for _tag, pattern in resolvers)


def _merged(value: Any, event: Any) -> Object:
    """Return what a `<<` adds. In a list of mappings, the first that has a key wins."""
    mappings = value if isinstance(value, list) else [value]
    if not all(isinstance(mapping, dict) for mapping in mappings):
        raise _refusal("<< needs a mapping, or a list of mappings", event)
    return {key: item for mapping in reversed(mappings) for key, item in mapping.items()}


def position(mark: Any) -> str:
    return f" (line {mark.line + 1}, column {mark.column + 1})" if mark else ""


def _refusal(problem: str, event: Any) -> ValueError:
    return ValueError(problem + position(event.start_mark))
