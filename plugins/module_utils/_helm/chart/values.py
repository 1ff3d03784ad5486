"""Hands a task's values to helm with the types and the text that the user gave, and compares values."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._objects.input.limits import read_file
from ..._runtime.data import Object, deep_merge, dig, safe_as_yaml, same
from ..._runtime.errors import CoreException
from ..._runtime.files import write_private
from ..._runtime.masking.credentials import connection_secrets, strings_in, url_password
from ..._runtime.module import Module, Options
from ..cli.binary import Helm
from ..cli.command import expand, flag_and_value

VALUES_OPTIONS: Options = {
    "release_values": {"type": "dict", "default": {}, "aliases": ["values"]},
    "values_files": {"type": "list", "elements": "str", "default": []},
    # No suboptions: playbooks give items with further keys, and with any type that helm has a flag for.
    "set_values": {"type": "list", "elements": "dict"},
}

KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class ValuesOptions:
    values_files: list[str] | None
    release_values: Object | None = field(repr=False)
    set_values: list[Object] | None


# A YAML key of over 1024 characters needs a question mark before it.
_LONG_KEY = re.compile(r'^(?="(?:[^"\\\n]|\\.){128,}": )', re.MULTILINE)


def to_json(data: object) -> str:
    try:
        return json.dumps(data, ensure_ascii=False, allow_nan=False, indent=0)
    except ValueError:
        raise CoreException("A value for helm is infinite or not a number; quote it to pass it as text") from None


def encode(data: object) -> bytes:
    """Write JSON that helm, which reads it as YAML, gets back as the same data."""
    text = _LONG_KEY.sub("? ", safe_as_yaml(to_json(data)))
    try:
        return f"{text}\n".encode()
    except UnicodeError:
        raise CoreException("A value for helm holds bytes that are not UTF-8 text; encode it as base64") from None


def chart_secrets(params: Mapping[str, Any]) -> Iterator[str]:
    yield from connection_secrets(params)
    for source in strings_in(params.get("values_files")):
        yield from url_password(source)


def value_flags(module: Module, helm: Helm, options: ValuesOptions, files_flag: str) -> list[str]:
    """Return the flags for all of a task's values, from the lowest precedence to the highest."""
    words = [f"{files_flag}={_values_source(module, source)}" for source in options.values_files or ()]
    if options.release_values:
        words.append(private_values_flag(module, options.release_values))
    for item in options.set_values or ():
        if item.get("value_type") == "json" and not helm.is_at_least("3.10.0"):
            raise CoreException(
                "This module requires helm >= 3.10.0, to use set_values parameter with value type set to 'json'. "
                f"current version is {helm.version}"
            )
        words += set_flags(item)
    return words


def private_values_flag(module: Module, values: Mapping[str, Any]) -> str:
    return private_file_flag(module, encode(values))


def private_file_flag(module: Module, content: bytes) -> str:
    return f"-f={_as_list_item(write_private(module.tmpdir, content, '.yml'))}"


def set_flags(item: Mapping[str, Any]) -> list[str]:
    if item.get("value") is None:
        raise CoreException("Each item of set_values needs a value, such as {value: 'image.tag=v2'}")
    kind, text = item.get("value_type") or "raw", str(item["value"])
    if kind != "raw":
        return flag_and_value(f"--set-{kind}", expand(text))
    first, *more = map(expand, _raw_words(text))
    return [*flag_and_value("--set", first), *more]


def _raw_words(text: str) -> list[str]:
    """Read the item as a shell would only where it was evidently written for one."""
    try:
        words = shlex.split(text)
    except ValueError:
        return [text]
    if not words:
        return [text]
    if len(words) > 1:
        has_further_flags = words[1].startswith("-")
        return words if has_further_flags else [text]
    is_quoted = '"' in text or "'" in text or "\\\\" in text
    if is_quoted or "\\" not in text:
        return words
    # A single backslash is helm's own escape, as in `example\.com/key=1`.
    return [text.strip("\r\n")]


def _values_source(module: Module, source: str) -> str:
    path = expand(source)
    if not os.path.isfile(path):
        return path
    raw = read_file(path)
    encoding = json.detect_encoding(raw)
    if not encoding.startswith("utf-8"):
        # Helm 4 cannot read UTF-16.
        try:
            with open(path, encoding=encoding) as file:
                path = write_private(module.tmpdir, file.read().encode(), f"-{os.path.basename(path)}")
        except UnicodeError as error:
            raise CoreException(f"{source} is neither UTF-8 nor valid {encoding.upper()}") from error
    return _as_list_item(path)


def _as_list_item(path: str) -> str:
    """Quote a path for a flag that helm reads as comma-separated values."""
    if '"' not in path and "," not in path:
        return path
    escaped = path.replace('"', '""')
    return f'"{escaped}"'


def null_paths(values: Object) -> Iterator[KeyPath]:
    for key, value in values.items():
        if value is None:
            yield (key,)
        elif isinstance(value, dict):
            yield from ((key, *path) for path in null_paths(value))


def has_path(values: Object, path: KeyPath) -> bool:
    parent = dig(values, *path[:-1])
    return isinstance(parent, dict) and path[-1] in parent


def without_nulls(values: Object) -> Object:
    """Return the values without their nulls, and without the mappings that are then empty."""
    kept = {}
    for key, value in values.items():
        if isinstance(value, dict):
            value = without_nulls(value)
        if value is not None and value != {}:
            kept[key] = value
    return kept


def not_overridden(values: Object, overrides: Object) -> Object:
    """Return the part of `values` that remains when `overrides` is laid over it."""
    kept = {}
    for key, value in values.items():
        if key not in overrides:
            kept[key] = value
        elif isinstance(value, dict) and isinstance(overrides[key], dict):
            kept[key] = not_overridden(value, overrides[key])
    return kept


def same_in_effect(defaults: Object, other_defaults: Object, values: Object) -> bool:
    """Compare two sets of default values where `values` does not override them."""
    return same(without_nulls(deep_merge(defaults, values)), without_nulls(deep_merge(other_defaults, values)))


def nulls_without_default(values: Object, stored_defaults: Object, shipped_defaults: Object) -> list[KeyPath]:
    """Return the nulls among a release's values whose default the chart ships, but the release no longer has."""
    return [
        path for path in null_paths(values) if has_path(shipped_defaults, path) and not has_path(stored_defaults, path)
    ]
