"""Reads YAML and JSON into plain JSON data, typed as Kubernetes and helm expect, and within limits."""

from __future__ import annotations

import codecs
import functools
import json
import re
from collections.abc import Iterator
from typing import Any

from . import _limits
from ._errors import CoreException
from ._libraries import require

try:
    import yaml
except ImportError:  # Reported by `require` on first use.
    pass

# Below this size, checking all of the input takes no time to speak of.
_QUICK_BYTES = 2**20
_TAG = "tag:yaml.org,2002:"
_JSON_SPACE = re.compile(r"[ \t\r\n]*")


def load_file(path: str) -> list[Any]:
    return load_all(_limits.read_file(path), path)


def load_all(data: bytes | str, source: str) -> list[Any]:
    """Return the documents that are not empty. `source` names the input in errors; `.json` at its end selects JSON.

    Errors give a position and never quote the input, which may hold secrets.
    """
    _limits.check_size(data, source)
    raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    try:
        documents = list(_json_documents(raw)) if source.lower().endswith(".json") else _yaml_documents(raw)
    except RecursionError:
        raise CoreException(f"{source}: {_limits.TOO_DEEP}") from None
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


def _json_documents(raw: bytes) -> Iterator[Any]:
    text, position, decoder = raw.decode(json.detect_encoding(raw)), 0, json.JSONDecoder()
    _limits.check_json(text)
    while (space := _JSON_SPACE.match(text, position)) and space.end() < len(text):
        document, position = decoder.raw_decode(text, space.end())
        yield document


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
        problem = f"{error.problem} {error.context or ''}".strip()
        raise ValueError(problem + _limits.position(error.problem_mark)) from None
    except yaml.reader.ReaderError as error:
        raise ValueError(f"{error.reason} at byte {error.position}; the text must be UTF-8 or UTF-16") from None


def _parse(raw: bytes, loader: Any) -> list[Any]:
    # Checking a large file takes seconds, for which a document near its end should not have to wait.
    if len(raw) > _QUICK_BYTES and len(offenders := _limits.likely_offenders(raw)) < len(raw):
        _limits.check_events(yaml.parse(offenders, loader))
    _limits.check_events(yaml.parse(raw, loader))
    # The round trip turns keys into strings and aliases into copies.
    documents: list[Any] = json.loads(json.dumps(list(yaml.load_all(raw, loader)), default=_refuse))
    return documents


def _refuse(value: object) -> None:
    raise ValueError(f"a value tagged as {type(value).__name__} has no form in JSON")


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
