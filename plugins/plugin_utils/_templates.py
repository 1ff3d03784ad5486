"""Renders the `template` option into documents."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ansible import template as templating
from ansible.errors import AnsibleError

from ..module_utils._objects.input import yaml_io
from ..module_utils._objects.input.limits import check_size, read_file
from ..module_utils._objects.input.sources import MANIFEST_SUFFIXES, manifest_files
from ..module_utils._runtime.errors import CoreException
from ._controller_files import ControllerFiles
from ._plain import as_plain_data

_DELIMITERS = ("variable_start_string", "variable_end_string", "block_start_string", "block_end_string")
_NEWLINES = {"\n": "\n", "\r": "\r", "\r\n": "\r\n", "\\n": "\n", "\\r": "\r", "\\r\\n": "\r\n"}
_OMITTED = re.compile("__omit_place_holder__[0-9a-f]+")


@dataclass(frozen=True)
class Template:
    # The item of the option, with the path as it was given.
    entry: Mapping[str, Any]
    path: str
    from_directory: bool


def find_templates(option: object, files: ControllerFiles, recursive: bool) -> list[Template]:
    templates = []
    for entry in map(_as_mapping, option if isinstance(option, list) else [option]):
        path = files.find(entry["path"], "templates")
        if not os.path.isdir(path):
            templates.append(Template(entry, path, from_directory=False))
            continue
        for found in manifest_files(path, recursive, (*MANIFEST_SUFFIXES, ".j2")):
            given = os.path.join(entry["path"], os.path.relpath(found, path))
            templates.append(Template({**entry, "path": given}, found, from_directory=True))
    return templates


def render_documents(
    templates: list[Template],
    templar: Any,
    variables: Mapping[str, Any],
    files: ControllerFiles,
) -> list[Any]:
    documents = []
    for template in templates:
        entry, path = template.entry, template.path
        overrides = _overrides(entry)
        text = _text(path, files.decrypted(path))
        # `ansible_managed`, `template_path` and the like. The playbook's own variables of those names win.
        available = {**templating.generate_ansible_template_vars(entry["path"], path), **variables}
        try:
            output = _render(templar, text, overrides, _include_directories(path, variables), available)
        except AnsibleError as error:
            raise CoreException(f"Failed to render template {path}: {error}") from error
        try:
            documents += _without_omitted(yaml_io.load_manifests(output, f"{path}, as rendered"))
        except CoreException as error:
            raise CoreException(f"Failed to load resource definition: {error}") from error
    return documents


def _include_directories(path: str, variables: Mapping[str, Any]) -> list[str]:
    """An included file is looked for beside the template, then where the template module looks."""
    directories = [os.path.dirname(path)]
    for root in variables.get("ansible_search_path") or ():
        directories += [os.path.join(root, "templates"), root]
    return directories


def _as_mapping(entry: object) -> Mapping[str, Any]:
    if isinstance(entry, str):
        entry = {"path": entry}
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
    if not isinstance(output, str):  # A template that is one expression gives that value.
        return json.dumps(output, default=str)
    # Before 2.19, output that used a fact or a result is of a subclass of str, which the YAML parser refuses.
    return str(as_plain_data(output))


def _without_omitted(value: Any) -> Any:
    def kept(item: object) -> bool:
        return not (isinstance(item, str) and _OMITTED.fullmatch(item))

    if isinstance(value, dict):
        return {key: _without_omitted(item) for key, item in value.items() if kept(item)}
    if isinstance(value, list):
        return [_without_omitted(item) for item in value if kept(item)]
    return value
