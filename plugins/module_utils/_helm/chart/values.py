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
from ..._objects.input.sources import download
from ..._runtime.data import Object, deep_merge, dig, safe_as_yaml, same
from ..._runtime.errors import CoreException
from ..._runtime.files import write_private
from ..._runtime.masking.credentials import url_password
from ..._runtime.module import Module, Options, Params
from ..cli.binary import Helm
from ..cli.command import expand, flag_and_value, mask_urls

VALUES_OPTIONS: Options = {
    "release_values": {"type": "dict", "default": {}, "aliases": ["values"]},
    "values_files": {"type": "list", "elements": "str", "default": []},
    # No suboptions: playbooks give items with further keys, and with any type that helm has a flag for.
    "set_values": {"type": "list", "elements": "dict"},
}

KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class Values:
    """From the lowest precedence to the highest."""

    files: tuple[str, ...]
    given: Object = field(repr=False)
    set_flags: tuple[str, ...]
    sensitive: Object = field(repr=False)

    @classmethod
    def of(cls, params: Params) -> Values:
        return cls(
            files=tuple(params["values_files"] or ()),
            given=params["release_values"] or {},
            set_flags=tuple(word for item in params["set_values"] or () for word in set_flags(item)),
            sensitive=params.get("sensitive_values") or {},
        )

    def __bool__(self) -> bool:
        return bool(self.files or self.given or self.set_flags or self.sensitive)

    def flags(self, module: Module, helm: Helm, files_flag: str) -> list[str]:
        if "--set-json" in self.set_flags and not helm.supports("--set-json"):
            raise CoreException(
                "This module requires helm >= 3.10.0, to use set_values parameter with value type set to 'json'. "
                f"current version is {helm.version}"
            )
        for flag, text in zip(self.set_flags, self.set_flags[1:]):
            for found in SET_FILE.finditer(text) if flag == "--set-file" else ():
                if os.path.isfile(found["path"]):
                    _refuse_vaulted_file(read_file(found["path"]), found["path"])
        return [
            *(f"{files_flag}={_values_source(module, source)}" for source in self.files),
            *(private_values_flag(module, values) for values in (self.given, self.sensitive) if values),
            *self.set_flags,
        ]


# One assignment of `--set-file`.
SET_FILE = re.compile(r"(?P<key>(?:\\.|[^=,\\])+)=(?P<path>[^,]+)")
_VAULT_HEADER = b"$ANSIBLE_VAULT;"
_VAULT_TAG = re.compile(rb"^[^#\n]*!vault(?:-encrypted)?\s[^$]{0,200}\$ANSIBLE_VAULT;", re.MULTILINE)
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


def private_values_flag(module: Module, values: Mapping[str, Any]) -> str:
    return private_file_flag(module, encode(values))


def private_file_flag(module: Module, content: bytes) -> str:
    return f"-f={_as_list_item(write_private(module.tmpdir, content, '.yml'))}"


def set_flags(item: Mapping[str, Any]) -> list[str]:
    if item.get("value") is None:
        raise CoreException("Each item of set_values needs a value, such as {value: 'image.tag=v2'}")
    kind, text = item.get("value_type") or "raw", str(item["value"])
    if kind != "literal" and os.path.expandvars(text) != text:
        raise CoreException(
            f"The item of set_values for {text.partition('=')[0]} names a variable of the environment. "
            "Write {{ lookup('env', 'NAME') }} for the variable's value, or set value_type: literal to keep the text."
        )
    if kind != "raw":
        return flag_and_value(f"--set-{kind}", text)
    first, *more = _raw_words(text)
    return [*flag_and_value("--set", first), *more]


def set_file_flags(module: Module, path: KeyPath, text: str) -> list[str]:
    """Set a string with the precedence of `--set`, and keep it out of the arguments."""
    key = ".".join(re.sub(r"[.,=\[\\]", r"\\\g<0>", step) for step in path)
    return flag_and_value("--set-file", f"{key}={write_private(module.tmpdir, text.encode())}")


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
    if url_password(path):
        path = write_private(module.tmpdir, download(path), ".yml")
    if not os.path.isfile(path):
        return path
    raw = read_file(path)
    _refuse_vaulted_file(raw, mask_urls(source))
    refuse_vaulted_values(raw, mask_urls(source))
    encoding = json.detect_encoding(raw)
    if not encoding.startswith("utf-8"):
        # Helm 4 cannot read UTF-16.
        try:
            with open(path, encoding=encoding) as file:
                path = write_private(module.tmpdir, file.read().encode(), f"-{os.path.basename(path)}")
        except UnicodeError as error:
            raise CoreException(f"{source} is neither UTF-8 nor valid {encoding.upper()}") from error
    return _as_list_item(path)


def _refuse_vaulted_file(raw: bytes, name: str) -> None:
    if raw.startswith(_VAULT_HEADER):
        raise CoreException(
            f"{name} is encrypted with Ansible Vault, which helm cannot read. On the helm module, set "
            "remote_src: false to have it decrypted. Otherwise, pass its content with lookup('file')."
        )


def refuse_vaulted_values(raw: bytes, name: str) -> None:
    if _VAULT_TAG.search(raw):
        raise CoreException(
            f"{name} has a !vault value, which helm would deploy as ciphertext. Load the file with vars_files or "
            "include_vars, and pass the value in sensitive_values or release_values."
        )


def _as_list_item(path: str) -> str:
    """Quote a path for a flag that helm reads as comma-separated values."""
    if '"' not in path and "," not in path:
        return path
    escaped = path.replace('"', '""')
    return f'"{escaped}"'


def leaves(values: Object) -> Iterator[tuple[KeyPath, Any]]:
    """Yield each value that is not a mapping with keys. A list is one value."""
    for key, value in values.items():
        if value and isinstance(value, dict):
            yield from (((key, *path), leaf) for path, leaf in leaves(value))
        else:
            yield (key,), value


def null_paths(values: Object) -> list[KeyPath]:
    return [path for path, value in leaves(values) if value is None]


def differing_paths(left: Object, right: Object) -> list[KeyPath]:
    old, new = dict(leaves(left)), dict(leaves(right))
    return sorted(path for path in {*old, *new} if not (path in old and path in new and same(old[path], new[path])))


def with_value(values: Object, path: KeyPath, value: object) -> Object:
    for key in reversed(path[1:]):
        value = {key: value}
    return deep_merge(values, {path[0]: value})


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
