"""Reads YAML and JSON into plain JSON data within limits, and writes YAML.

An error gives the label and a position. It never quotes the input, which may hold secrets.
"""

from __future__ import annotations

import contextlib
import functools
import json
import math
import re
from collections.abc import Iterator
from typing import Any

from ..._runtime.data import Object, dig, whole_if_possible
from ..._runtime.errors import CoreException
from ..._runtime.libraries import require
from . import limits
from .yaml_values import Builder, JoinedDocuments, position

try:
    import yaml
except ImportError:  # Reported by `require` on first use.
    pass

_JSON_START = re.compile(r"[ \t\r\n]*[{\[]")
_JSON_SPACE = re.compile(r"[ \t\r\n]*")
# The parts of PyYAML's messages that quote the input.
_QUOTED_INPUT = re.compile(r""", but (found|got) .*|(?<=character) ['"].*['"]|(?<=handle) ['"].*| 0x\w\w""")
_NEARBY = 1000
_COMMON_MISTAKES = (
    ("^```", "remove the fence that Markdown puts around code"),
    (r"(^|[ \t])/[/*]", "a comment must begin with #, and not with a slash"),
    ("\xa0", "replace the no-break spaces with ordinary ones"),
    (r"^ *\t", "indent with spaces, and not with tabs"),
)
_CONTROL_CHARACTER = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"
# A block of lines would not be read back with these: a return, a byte order mark, a tab in place of indentation.
_LOST_IN_A_BLOCK = "[\r\ufeff\ufffe\uffff]|^\n*\t"


def load_file(path: str) -> list[Any]:
    return load_all(limits.read_file(path), path)


def load_all(data: bytes | str, label: str, lenient_tags: bool = False) -> list[Any]:
    """Return the documents that are not empty. With `lenient_tags`, an unknown tag is ignored, as Go ignores it."""
    return _plain(_documents(data, label, as_go=False, lenient_tags=lenient_tags))


def load_manifests(data: bytes | str, label: str) -> list[Any]:
    """Like `load_all`, but refuse manifests that have run together, of which only the last would count."""
    documents = _documents(data, label, as_go=False, lenient_tags=False)
    for document in documents:
        if isinstance(document, JoinedDocuments):
            raise CoreException(f"{label}: {document.repeated}. Put a line with --- between two documents.")
        items = dig(document, "items") if str(dig(document, "kind")).endswith("List") else document
        for item in items if isinstance(items, list) else ():
            if isinstance(item, JoinedDocuments):
                raise CoreException(f"{label}: {item.repeated}. Begin each item of the list with a dash.")
    return _plain(documents)


def load_as_go(data: bytes | str, label: str) -> list[Any]:
    """Return the very values that helm sends for this text."""
    return _plain(_documents(data, label, as_go=True, lenient_tags=True))


def dump(data: object, for_diff: bool = False) -> str:
    """`for_diff` sorts the keys, and shows a file line by line even if it would not be read back exactly."""
    require("pyyaml")
    return yaml.dump(data, Dumper=_dumper(for_diff), sort_keys=for_diff, allow_unicode=True, width=math.inf)


def _plain(documents: list[Any]) -> list[Any]:
    """The round trip joins surrogate pairs, and leaves only plain mappings."""
    return [document for document in json.loads(json.dumps(documents)) if document is not None]


def _documents(data: bytes | str, label: str, as_go: bool, lenient_tags: bool) -> list[Any]:
    limits.check_size(data, label)
    raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    try:
        # Files joined with `cat` keep their byte order marks, which a parser takes for text.
        text = raw.decode(json.detect_encoding(raw)).replace("\n\ufeff", "\n")
        # As for kubectl, the content decides. JSON with a comment or a trailing comma is still YAML.
        if _JSON_START.match(text) and limits.json_depth(text) <= limits.MAX_DEPTH:
            with contextlib.suppress(ValueError):
                return list(_json_documents(text))
        return _yaml_documents(text, as_go, lenient_tags)
    except UnicodeDecodeError as error:
        raise CoreException(f"{label}: {_wrong_encoding(error.reason, error.start)}") from None
    except ValueError as error:
        raise CoreException(f"{label}: {error}") from None


def _wrong_encoding(reason: str, offset: int) -> str:
    return f"{reason} at byte {offset}; the text must be UTF-8 or UTF-16"


def _json_documents(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(object_pairs_hook=_json_mapping, parse_float=whole_if_possible)
    offset = 0
    while (space := _JSON_SPACE.match(text, offset)) and space.end() < len(text):
        document, offset = decoder.raw_decode(text, space.end())
        yield document


def _json_mapping(pairs: list[tuple[str, Any]]) -> Object:
    mapping: Object = {}
    for key, value in pairs:
        if key in mapping:
            mapping = JoinedDocuments.if_repeated(mapping, key)
        mapping[key] = value
    return mapping


def _yaml_documents(text: str, as_go: bool, lenient_tags: bool) -> list[Any]:
    require("pyyaml")

    def parsed_by(loader: Any) -> list[Any]:
        return list(Builder(yaml.parse(text, loader), as_go, lenient_tags).documents())

    try:
        try:
            return parsed_by(getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        except yaml.scanner.ScannerError as error:
            # JSON writes characters above U+FFFF as surrogate pairs, which only the slower parser accepts.
            if "Unicode character escape" not in str(error.problem):
                raise
            return parsed_by(yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise ValueError(_syntax_problem(error, text) + position(error.problem_mark)) from None
    except yaml.reader.ReaderError as error:
        raise ValueError(_wrong_encoding(error.reason, error.position)) from None


def _syntax_problem(error: Any, text: str) -> str:
    if "nesting depth" in str(error.problem):  # libyaml has looked ahead, and met its own limit.
        return limits.TOO_DEEP
    problem = f"{_QUOTED_INPUT.sub('', str(error.problem))} {error.context or ''}".strip()
    offset = error.problem_mark.index if error.problem_mark else 0
    # The parser may notice a mistake a few lines late.
    lines_before = text[max(offset - _NEARBY, 0) : offset].split("\n")[-3:]
    nearby = "\n".join(lines_before) + text[offset : offset + _NEARBY].partition("\n")[0]
    advice = [advice for pattern, advice in _COMMON_MISTAKES if re.search(pattern, nearby, re.MULTILINE)]
    return "; ".join([problem, *advice[:1]])


@functools.cache
def _dumper(for_diff: bool) -> Any:
    needs_escape = re.compile(_CONTROL_CHARACTER if for_diff else f"{_CONTROL_CHARACTER}|{_LOST_IN_A_BLOCK}")

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: object) -> bool:
            return True

        def choose_scalar_style(self: Any) -> Any:
            text = self.event.value
            if needs_escape.search(text):
                return '"'
            # PyYAML would put a file on one quoted line for as little as a tab, or a space at the end of a line.
            if "\n" in text and not self.simple_key_context:
                return "|"
            return super().choose_scalar_style()

    # Quote the text that only Go programs take for a boolean or a number, such as `y` and `1e3`.
    dumper: Any = Dumper
    dumper.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("[yYnN]$"), list("yYnN"))
    number = re.compile(r"[-+]?_*(0[box][\da-f_]+|(\.\d[\d_]*|\d[\d_]*(\.[\d_]*)?)(e[-+]?[\d_]+)?)$", re.IGNORECASE)
    dumper.add_implicit_resolver("tag:yaml.org,2002:float", number, list("-+.0123456789"))
    return dumper
