"""Hands a task's values to helm with the types and the text that the user gave."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from .._data import safe_as_yaml
from .._errors import CoreException
from .._files import write_private
from .._limits import read_file
from .._module import Module, Options
from .._secrets import connection_secrets, strings_in, url_password
from .binary import Helm
from .command import expand, spaced

VALUES_OPTIONS: Options = {
    "release_values": {"type": "dict", "default": {}, "aliases": ["values"]},
    "values_files": {"type": "list", "elements": "str", "default": []},
    # No suboptions: playbooks give items with further keys, and with any type that helm has a flag for.
    "set_values": {"type": "list", "elements": "dict"},
}

# A YAML key of over 1024 characters needs a question mark before it.
_LONG_KEY = re.compile(r'^(?="(?:[^"\\\n]|\\.){128,}": )', re.MULTILINE)


def encode(data: object) -> bytes:
    """Write JSON that helm reads back as the same data."""
    try:
        text = json.dumps(data, ensure_ascii=False, allow_nan=False, indent=0)
        return (_LONG_KEY.sub("? ", safe_as_yaml(text)) + "\n").encode()
    except UnicodeError:
        raise CoreException("A value for helm holds bytes that are not UTF-8 text; encode it as base64") from None
    except ValueError:
        raise CoreException("A value for helm is infinite or not a number; quote it to pass it as text") from None


def chart_secrets(params: Mapping[str, Any]) -> Iterator[str]:
    yield from connection_secrets(params)
    for source in strings_in(params.get("values_files")):
        yield from url_password(source)


def value_flags(module: Module, helm: Helm, files_flag: str) -> list[str]:
    """Return the flags for all of a task's values, from the lowest precedence to the highest."""
    params = module.params
    words = [f"{files_flag}={_values_source(module, source)}" for source in params["values_files"] or ()]
    if params["release_values"]:
        words.append(private_values_flag(module, params["release_values"]))
    for item in params["set_values"] or ():
        if item.get("value_type") == "json" and not helm.is_at_least("3.10.0"):
            raise CoreException(
                "This module requires helm >= 3.10.0, to use set_values parameter with value type set to 'json'. "
                f"current version is {helm.version}"
            )
        words += set_flags(item)
    return words


def private_values_flag(module: Module, values: Mapping[str, Any]) -> str:
    return f"-f={_as_list_item(write_private(module.tmpdir, encode(values), '.yml'))}"


def set_flags(item: Mapping[str, Any]) -> list[str]:
    if item.get("value") is None:
        raise CoreException("Each item of set_values needs a value, such as {value: 'image.tag=v2'}")
    kind, text = item.get("value_type") or "raw", str(item["value"])
    if kind != "raw":
        return spaced(f"--set-{kind}", expand(text))
    first, *more = map(expand, _raw_words(text))
    return [*spaced("--set", first), *more]


def _raw_words(text: str) -> list[str]:
    """Read the item as a shell would only where it was evidently written for one."""
    try:
        words = shlex.split(text)
    except ValueError:
        return [text]
    if len(words) == 1:
        return words if re.search(r"""["']|\\\\""", text) or "\\" not in text else [text.strip("\r\n")]
    return words if words and words[1].startswith("-") else [text]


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
    return '"{}"'.format(path.replace('"', '""')) if re.search('[",]', path) else path
