"""Reads YAML and JSON into plain JSON data, typed as Kubernetes and helm expect, and within limits."""

from __future__ import annotations

import codecs
import functools
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..._runtime.errors import CoreException
from ..._runtime.libraries import require
from . import limits

try:
    import yaml
except ImportError:  # Reported by `require` on first use.
    pass

_TAG = "tag:yaml.org,2002:"
_JSON_SPACE = re.compile(r"[ \t\r\n]*")
# The parts of PyYAML's messages that quote the input.
_QUOTED_INPUT = re.compile(r""", but (found|got) .*|(?<=character) ['"].*['"]|(?<=handle) ['"].*| 0x\w\w""")

Constructor = Callable[[Any, Any], Any]
# Takes a sentence about the input, without its final stop.
Report = Callable[[str], None]


def is_json_name(name: str) -> bool:
    return name.lower().endswith(".json")


def load_file(path: str, on_repeated_key: Report | None = None) -> list[Any]:
    return load_all(limits.read_file(path), path, as_json=is_json_name(path), on_repeated_key=on_repeated_key)


def load_all(
    data: bytes | str,
    label: str,
    as_json: bool = False,
    lenient_tags: bool = False,
    on_repeated_key: Report | None = None,
) -> list[Any]:
    """Return the documents that are not empty. With `lenient_tags`, an unknown tag is ignored, as Go ignores it.

    An error gives the label and a position. It never quotes the input, which may hold secrets.
    """
    limits.check_size(data, label)
    raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    # The position of each key that a mapping has twice.
    repeated: list[str] = []
    try:
        documents = list(_json_documents(raw, repeated)) if as_json else _yaml_documents(raw, lenient_tags, repeated)
    except RecursionError:
        raise CoreException(f"{label}: {limits.TOO_DEEP}") from None
    except UnicodeDecodeError as error:
        raise CoreException(f"{label}: {_wrong_encoding(error.reason, error.start)}") from None
    except ValueError as error:
        raise CoreException(f"{label}: {error}") from None
    if repeated and on_repeated_key:
        on_repeated_key(f"{label}: a mapping has the same key twice{repeated[0]}")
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


def _wrong_encoding(reason: str, offset: int) -> str:
    return f"{reason} at byte {offset}; the text must be UTF-8 or UTF-16"


def _json_documents(raw: bytes, repeated: list[str]) -> Iterator[Any]:
    def as_mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            repeated.append("")
        return mapping

    text = raw.decode(json.detect_encoding(raw))
    limits.check_json(text)
    decoder = json.JSONDecoder(object_pairs_hook=as_mapping)
    position = 0
    while (space := _JSON_SPACE.match(text, position)) and space.end() < len(text):
        document, position = decoder.raw_decode(text, space.end())
        yield document


def _yaml_documents(raw: bytes, lenient_tags: bool, repeated: list[str]) -> list[Any]:
    require("pyyaml")
    # Files joined with `cat` keep their byte order marks, which the parser takes for text.
    raw = raw.replace(b"\n" + codecs.BOM_UTF8, b"\n")
    try:
        try:
            return _parse(raw, getattr(yaml, "CSafeLoader", yaml.SafeLoader), lenient_tags, repeated)
        except yaml.scanner.ScannerError as error:
            # JSON writes characters above U+FFFF as surrogate pairs, which only the slower parser accepts.
            if "Unicode character escape" not in str(error.problem):
                raise
            return _parse(raw, yaml.SafeLoader, lenient_tags, repeated)
    except yaml.MarkedYAMLError as error:
        problem = _QUOTED_INPUT.sub("", str(error.problem))
        raise ValueError(f"{problem} {error.context or ''}".strip() + limits.position(error.problem_mark)) from None
    except yaml.reader.ReaderError as error:
        raise ValueError(_wrong_encoding(error.reason, error.position)) from None


def _parse(raw: bytes, base: Any, lenient_tags: bool, repeated: list[str]) -> list[Any]:
    loader = _loader(base, lenient_tags)
    limits.check_events(yaml.parse(raw, loader))
    try:
        loaded = _load(loader(raw), repeated)
    except yaml.composer.ComposerError:
        loaded = _load(_with_repeated_anchors(loader)(raw), repeated)
    # The round trip turns keys into strings and aliases into copies.
    documents: list[Any] = json.loads(json.dumps(loaded))
    return documents


def _load(loader: Any, repeated: list[str]) -> list[Any]:
    loader.repeated_keys = repeated
    documents = []
    while loader.check_data():
        documents.append(loader.get_data())
    return documents


@functools.cache
def _loader(base: Any, lenient_tags: bool) -> Any:
    class Loader(base):
        yaml_implicit_resolvers = _resolvers(base)
        yaml_constructors = _constructors(base, lenient_tags)

        repeated_keys: list[str]

        def flatten_mapping(self, node: Any) -> None:
            # Only the first time: merging with << puts keys beside those that override them.
            if not hasattr(node, "flattened"):
                node.flattened = True
                seen = set()
                for key, _value in node.value:
                    if isinstance(key, yaml.ScalarNode) and key.tag != _TAG + "merge":
                        if key.value in seen:
                            self.repeated_keys.append(limits.position(key.start_mark))
                        seen.add(key.value)
            super().flatten_mapping(node)

        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            if not isinstance(node, yaml.MappingNode):
                raise _refusal("a value does not fit its tag", node)
            # In Python, the keys `true` and `1` would be one key.
            for key, _value in node.value:
                if key.tag == _TAG + "bool":
                    key.value = json.dumps(self.yaml_constructors[key.tag](self, key))
                    key.tag = _TAG + "str"
            return super().construct_mapping(node, deep)

    return Loader


@functools.cache
def _with_repeated_anchors(loader: Any) -> Any:
    """YAML and kubectl let an anchor be defined again. Only the slower of PyYAML's composers can be taught that."""

    class Composer(yaml.composer.Composer):
        def compose_node(self: Any, parent: Any, index: Any) -> Any:
            event = self.peek_event()
            if not isinstance(event, yaml.AliasEvent):
                self.anchors.pop(event.anchor, None)
            elif event.anchor not in self.anchors:
                raise _refusal("an alias refers to no value of its document", event)
            return super().compose_node(parent, index)

    class Loader(Composer, loader):
        def __init__(self, stream: bytes) -> None:
            loader.__init__(self, stream)
            self.anchors = {}

    return Loader


def _resolvers(base: Any) -> dict[str, list[tuple[str, re.Pattern[str]]]]:
    """Leave `=`, timestamps and `22:30` as the text that was written."""
    resolvers: dict[str, list[tuple[str, re.Pattern[str]]]] = {}
    for first_character, pairs in base.yaml_implicit_resolvers.items():
        for tag, pattern in pairs:
            if tag in (_TAG + "int", _TAG + "float"):
                pattern = re.compile("(?!.*:)" + pattern.pattern, pattern.flags)
            if tag not in (_TAG + "timestamp", _TAG + "value"):
                resolvers.setdefault(first_character, []).append((tag, pattern))
    return resolvers


def _constructors(base: Any, lenient_tags: bool) -> dict[str | None, Constructor]:
    constructors: dict[str | None, Constructor] = dict(base.yaml_constructors)
    for name in ("bool", "int", "float"):
        constructors[_TAG + name] = _checked(constructors[_TAG + name], name)
    constructors[_TAG + "timestamp"] = base.construct_yaml_str
    for name in ("binary", "set"):
        constructors[_TAG + name] = _ignore_tag if lenient_tags else _refuse_tag_beyond_json
    constructors[None] = _ignore_tag if lenient_tags else _refuse_unknown_tag
    return constructors


def _checked(construct: Constructor, type_name: str) -> Constructor:
    def construct_or_refuse(loader: Any, node: Any) -> Any:
        try:
            return construct(loader, node)
        except (ValueError, LookupError):
            raise _refusal(f"a value is not a valid {type_name}; put it in quotes if it is text", node) from None

    return construct_or_refuse


def _ignore_tag(loader: Any, node: Any) -> Any:
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node)
    if isinstance(node, yaml.SequenceNode):
        return loader.construct_sequence(node)
    return node.value


def _refuse_tag_beyond_json(loader: Any, node: Any) -> None:
    raise _refusal("a value has a tag that has no form in JSON", node)


def _refuse_unknown_tag(loader: Any, node: Any) -> None:
    raise _refusal("could not determine a constructor for a tag; text that starts with ! needs quotes", node)


def _refusal(problem: str, node: Any) -> Exception:
    return ValueError(problem + limits.position(node.start_mark))
