"""Renders the `template` option into documents."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from ansible import template as templating
from ansible.errors import AnsibleError

from ..module_utils import _yaml
from ..module_utils._errors import CoreException
from ..module_utils._limits import check_size, read_file

_DELIMITERS = ("variable_start_string", "variable_end_string", "block_start_string", "block_end_string")
_NEWLINES = {"\n": "\n", "\r": "\r", "\r\n": "\r\n", "\\n": "\n", "\\r": "\r", "\\r\\n": "\r\n"}
_OMITTED = re.compile("__omit_place_holder__[0-9a-f]+")


def render_documents(
    option: object, templar: Any, variables: Mapping[str, Any], locate: Callable[[str], tuple[str, str]]
) -> list[Any]:
    """`locate` turns a template's name into its path, and the path of its decrypted content."""
    documents = []
    for entry in map(_as_mapping, option if isinstance(option, list) else [option]):
        overrides = _overrides(entry)
        path, readable = locate(entry["path"])
        # An included file is looked for beside the template, then where the template module looks.
        roots = variables.get("ansible_search_path") or []
        search = [os.path.dirname(path), *(place for root in roots for place in (f"{root}/templates", root))]
        try:
            output = _render(templar, _text(path, readable), overrides, search, variables)
        except AnsibleError as error:
            raise CoreException(f"Failed to render template {path}: {error}") from error
        try:
            documents += _without_omitted(_yaml.load_all(output, f"{path}, as rendered"))
        except CoreException as error:
            raise CoreException(f"Failed to load resource definition: {error}") from error
    return documents


def _as_mapping(entry: object) -> Mapping[str, Any]:
    if isinstance(entry, str):
        return {"path": entry}
    if not isinstance(entry, Mapping):
        raise CoreException(
            f"Error while reading template file - a string or dict for template expected, but got {type(entry)} instead"
        )
    if not entry.get("path"):
        raise CoreException("Please specify path for template.")
    return entry


def _overrides(entry: Mapping[str, Any]) -> dict[str, Any]:
    newline = _NEWLINES.get(entry.get("newline_sequence") or "\n")
    if newline is None:
        raise CoreException("newline_sequence needs to be one of: \\n, \\r or \\r\\n")
    return {
        **{name: "".join(entry[name]) for name in _DELIMITERS if entry.get(name)},
        "trim_blocks": bool(entry.get("trim_blocks", True)),
        "lstrip_blocks": bool(entry.get("lstrip_blocks")),
        "newline_sequence": newline,
    }


def _text(path: str, readable: str) -> str:
    data = read_file(readable)
    check_size(data, f"Template {path}")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CoreException(f"Template {path} must be saved in the UTF-8 encoding: {error}") from None


def _render(templar: Any, text: str, overrides: dict[str, Any], search: list[str], variables: Mapping[str, Any]) -> str:
    settings = {"searchpath": search, "available_variables": variables}
    if hasattr(templating, "trust_as_template"):  # ansible-core 2.19 and later
        trusted = templating.trust_as_template(text)
        output = templar.copy_with_new_env(**settings).template(trusted, escape_backslashes=False, overrides=overrides)
    else:
        settings.update(
            environment_class=templating.AnsibleEnvironment, newline_sequence=overrides.pop("newline_sequence")
        )
        output = templar.copy_with_new_env(**settings).do_template(text, escape_backslashes=False, overrides=overrides)
    # A template that is one expression gives that value.
    return output if isinstance(output, str) else json.dumps(output, default=str)


def _without_omitted(value: Any) -> Any:
    def kept(item: object) -> bool:
        return not (isinstance(item, str) and _OMITTED.fullmatch(item))

    if isinstance(value, dict):
        return {key: _without_omitted(item) for key, item in value.items() if kept(item)}
    if isinstance(value, list):
        return [_without_omitted(item) for item in value if kept(item)]
    return value
