"""Reads YAML and JSON into plain JSON data, typed as Kubernetes and helm expect, and within limits."""

from __future__ import annotations

import codecs
import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ._errors import CoreException
from ._libraries import require

try:
    import yaml
except ImportError:  # Reported by `require` on first use.
    pass

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 128
# What all aliases of one input may stand for, counting the characters of each value and _NODE_WEIGHT per node.
MAX_ALIAS_WEIGHT = 32 * 2**20
_NODE_WEIGHT = 32

_TAG = "tag:yaml.org,2002:"
_JSON_SPACE = re.compile(r"[ \t\r\n]*")


def read_file(path: str) -> bytes:
    """Return the file's bytes, or just enough of a file past the limit for `load_all` to refuse it."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise CoreException(error) from error


def load_file(path: str) -> list[Any]:
    return load_all(read_file(path), path)


def load_all(data: bytes | str, source: str, max_bytes: int = MAX_BYTES) -> list[Any]:
    """Return the documents that are not empty. `source` names the input in errors; `.json` at its end selects JSON.

    Errors give a position and never quote the input, which may hold secrets.
    """
    if len(data) > max_bytes:
        raise CoreException(f"{source} is larger than the limit of {max_bytes // 2**20} MiB")
    raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    try:
        documents = list(_json_documents(raw)) if source.lower().endswith(".json") else _yaml_documents(raw)
    except RecursionError:
        raise CoreException(f"{source}: {_TOO_DEEP}") from None
    except ValueError as error:
        raise CoreException(f"{source}: {error}") from None
    return [document for document in documents if document is not None]


def dump(data: object) -> str:
    require("pyyaml")
    return yaml.dump(data, Dumper=_dumper(), sort_keys=False, allow_unicode=True)


@functools.cache
def _dumper() -> Any:
    """Derive a dumper that also quotes the text which only Go programs take for a boolean or number: `y`, `1e3`."""
    dumper: Any = type("Dumper", (getattr(yaml, "CSafeDumper", yaml.SafeDumper),), {})
    dumper.add_implicit_resolver(_TAG + "bool", re.compile("[yYnN]$"), list("yYnN"))
    number = re.compile(r"[-+]?(0[box][\da-f_]+|\.?\d[\d_.]*(e[-+]?\d+)?)$", re.IGNORECASE)
    dumper.add_implicit_resolver(_TAG + "float", number, list("-+.0123456789"))
    return dumper


_TOO_DEEP = f"nesting is deeper than the limit of {MAX_DEPTH} levels"


def _json_documents(raw: bytes) -> Iterator[Any]:
    text, position, decoder = raw.decode(json.detect_encoding(raw)), 0, json.JSONDecoder()
    while (space := _JSON_SPACE.match(text, position)) and space.end() < len(text):
        document, position = decoder.raw_decode(text, space.end())
        if _depth(document) > MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        yield document


def _depth(value: object) -> int:
    if not isinstance(value, (dict, list)):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _yaml_documents(raw: bytes) -> list[Any]:
    require("pyyaml")
    # Files joined with `cat` keep their byte order marks, which the parser takes for text.
    raw = raw.replace(b"\n" + codecs.BOM_UTF8, b"\n")
    try:
        try:
            return _parse(raw, _loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
        except yaml.scanner.ScannerError as error:
            # JSON writes characters above U+FFFF as surrogate pairs, which only the slower parser accepts.
            if "Unicode character escape" not in str(error.problem):
                raise
            return _parse(raw, _loader(yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        raise ValueError(f"{error.problem} {error.context or ''}".strip() + _at(error.problem_mark)) from None
    except yaml.reader.ReaderError as error:
        raise ValueError(f"{error.reason} at byte {error.position}; the text must be UTF-8 or UTF-16") from None


def _parse(raw: bytes, loader: Any) -> list[Any]:
    _check_limits(yaml.parse(raw, loader))
    # The round trip turns keys into strings and aliases into copies.
    documents: list[Any] = json.loads(json.dumps(list(yaml.load_all(raw, loader)), default=_refuse))
    return documents


def _refuse(value: object) -> None:
    raise ValueError(f"a value tagged as {type(value).__name__} has no form in JSON")


def _at(mark: Any) -> str:
    return f" (line {mark.line + 1}, column {mark.column + 1})" if mark else ""


@functools.cache
def _loader(base: Any) -> Any:
    """Derive a loader that leaves `=`, timestamps and `22:30` as the text that was written."""

    def resolver(tag: str, pattern: re.Pattern[str]) -> tuple[str, re.Pattern[str]]:
        numeric = tag in (_TAG + "int", _TAG + "float")
        return tag, re.compile("(?!.*:)" + pattern.pattern, pattern.flags) if numeric else pattern

    def construct_mapping(loader: Any, node: Any, deep: bool = False) -> Any:
        # In Python, the keys `true` and `1` would be one key.
        for key in (pair[0] for pair in node.value if isinstance(node, yaml.MappingNode)):
            if key.tag == _TAG + "bool":
                key.tag, key.value = _TAG + "str", json.dumps(loader.construct_yaml_bool(key))
        return base.construct_mapping(loader, node, deep)

    resolvers = {
        first: [resolver(*pair) for pair in pairs if pair[0] not in (_TAG + "timestamp", _TAG + "value")]
        for first, pairs in base.yaml_implicit_resolvers.items()
    }
    constructors = {**base.yaml_constructors, _TAG + "timestamp": base.construct_yaml_str}
    members = {"yaml_implicit_resolvers": resolvers, "yaml_constructors": constructors}
    return type("Loader", (base,), {**members, "construct_mapping": construct_mapping})


def _check_limits(events: Iterable[Any]) -> None:
    """Measure what the input would expand to from the parser's events, before anything is built."""
    anchored: dict[str, tuple[int, int]] = {}  # weight and height
    parents: list[list[Any]] = [[None, 0, 0]]  # anchor, weight, and the height of the highest child
    aliased = 0
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            anchor, weight, height = event.anchor, _NODE_WEIGHT + len(event.value), 0
        elif isinstance(event, yaml.CollectionStartEvent):
            anchored.pop(event.anchor or "", None)
            parents.append([event.anchor, _NODE_WEIGHT, 0])
            anchor, weight, height = None, 0, 0
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, weight, height = parents.pop()
            height += 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise ValueError(f"an alias refers to no complete value{_at(event.start_mark)}")
            anchor, (weight, height) = None, anchored[event.anchor]
            aliased += weight
            if aliased > MAX_ALIAS_WEIGHT:
                limit = f"aliases expand to more than the limit of {MAX_ALIAS_WEIGHT // 2**20} MiB"
                raise ValueError(limit + _at(event.start_mark))
        else:
            continue
        if len(parents) - 1 + height > MAX_DEPTH:
            raise ValueError(_TOO_DEEP + _at(event.start_mark))
        if anchor:
            anchored[anchor] = weight, height
        parent = parents[-1]
        parent[1] += weight
        if height > parent[2]:
            parent[2] = height
