"""Reads a rendered document as helm does before it sends it to the server.

Go reads `y`, `0o644`, `08` and `1e3` as a boolean and as numbers, where the k8s modules keep the text. Comparing a
release with the cluster needs the very values that helm sent.
"""

from __future__ import annotations

import base64
import json
import math
import re
from collections.abc import Iterator
from typing import Any

from ..._runtime.data import Object
from ..._runtime.errors import CoreException

try:
    import yaml
except ImportError:  # The Helm modules require PyYAML, and report its absence first.
    pass

_WORDS = {
    **dict.fromkeys(["y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"], True),
    **dict.fromkeys(["n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"], False),
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
}
_NUMBER_START = re.compile(r"[-+0-9]|\.[0-9]")
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*|0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+)")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_TAG = "tag:yaml.org,2002:"
_TAGS_OF_PLAIN_VALUES = {_TAG + name for name in ("bool", "int", "float", "null")}


def read(text: str, label: str) -> Any:
    """Return the first document, or None. An error does not quote the text, which may be a Secret's."""
    try:
        events = iter(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                return _node(next(events), events, {})
    except (yaml.YAMLError, ValueError, KeyError, TypeError):
        raise CoreException(f"Could not parse the YAML of {label}") from None
    return None


def _node(event: Any, events: Iterator[Any], anchors: Object) -> Any:
    if isinstance(event, yaml.AliasEvent):
        return anchors[str(event.anchor)]
    if isinstance(event, yaml.ScalarEvent):
        value = _scalar(event)
    else:
        children = []
        while not isinstance(child := next(events), yaml.CollectionEndEvent):
            children.append(_node(child, events, anchors))
        value = children if isinstance(event, yaml.SequenceStartEvent) else _mapping(children)
    if event.anchor:
        anchors[event.anchor] = value
    return value


def _mapping(keys_and_values: list[Any]) -> Object:
    mapping: Object = {}
    for key, value in zip(keys_and_values[::2], keys_and_values[1::2]):
        if key == "<<" and isinstance(value, (dict, list)):
            # Unlike the YAML specification says, a merge overrides the keys that stand before it.
            for merged in reversed(value if isinstance(value, list) else [value]):
                mapping.update(merged)
        else:
            mapping[key if isinstance(key, str) else json.dumps(key)] = value
    return mapping


def _scalar(event: Any) -> Any:
    if event.tag == _TAG + "binary":
        return base64.b64decode(event.value).decode(errors="replace")
    is_plain = event.implicit[0] or event.tag in _TAGS_OF_PLAIN_VALUES
    return _plain_value(event.value) if is_plain else event.value


def _plain_value(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if not _NUMBER_START.match(text):
        return text
    digits = text.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # Go writes a whole number into JSON without a fraction.
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text
