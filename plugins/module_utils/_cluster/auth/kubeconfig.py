"""Kubeconfig files: where they are, and what they hold."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..._objects.input import yaml_io
from ..._objects.input.limits import read_file
from ..._runtime import files
from ..._runtime.data import Object, dig, without_none
from ..._runtime.errors import CoreException

_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


@dataclass(frozen=True)
class Entry:
    """A cluster, user or context, with the file that defines it."""

    name: str = ""
    values: Object = field(default_factory=dict, repr=False)
    file: str | None = None

    def edited(self, settings: Object) -> Entry:
        """Return the entry with these settings. None removes one."""
        return replace(self, values=without_none({**self.values, **settings}))

    @property
    def directory(self) -> str:
        return os.path.dirname(os.path.abspath(self.file)) if self.file else os.getcwd()

    def path(self, key: str) -> str | None:
        """Return the file that a setting names. A relative path starts at the kubeconfig's directory."""
        return os.path.join(self.directory, str(self.values[key])) if self.values.get(key) else None

    def with_absolute_paths(self) -> Object:
        """Return the settings in a form that can be written to a file elsewhere."""
        values = {**self.values, **{key: self.path(key) for key in _PATH_KEYS if self.values.get(key)}}
        # A command without a slash is looked for on PATH.
        if "/" in (command := str(dig(values, "exec", "command"))):
            values["exec"] = {**values["exec"], "command": os.path.join(self.directory, command)}
        return values


@dataclass(frozen=True, repr=False)
class Kubeconfig:
    """A list of kubeconfig files, parsed. Where several define a name, the first counts."""

    # By path. None stands for a mapping that was given in place of a file.
    contents: Mapping[str | None, Mapping[str, Any]]

    @classmethod
    def load(cls, paths: Iterable[str]) -> Kubeconfig:
        """As kubectl does, pass over the files that are missing or empty."""
        return cls({path: content for path in paths if (content := read_kubeconfig(path))})

    @property
    def current_context(self) -> str | None:
        names = (content.get("current-context") for content in self.contents.values())
        return next((str(name) for name in names if name), None)

    def find(self, kind: str, name: object) -> Entry | None:
        """`kind` is cluster, user or context."""
        for file, content in self.contents.items():
            items = content.get(f"{kind}s") or []
            if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
                raise CoreException(f"Invalid kube-config file. {kind}s must be a list of mappings.")
            named = [item.get(kind) or {} for item in items if as_text(item.get("name")) == as_text(name)]
            if not named:
                continue
            if not isinstance(named[0], dict):
                raise CoreException(f"Invalid kube-config file. The {kind} {name} must be a mapping.")
            if any(other != named[0] for other in named):
                raise CoreException(f"Invalid kube-config file. It has two different {kind}s named {name}.")
            return Entry(as_text(name), named[0], file)
        return None


def as_text(value: object) -> str:
    """As in client-go, null is the empty string. Digits are a number or text, depending on who wrote them."""
    return "" if value is None else str(value)


def split_paths(joined: str) -> list[str]:
    """Split a list in the form of $KUBECONFIG, and expand `~`."""
    return [os.path.expanduser(path) for path in joined.split(os.pathsep) if path]


def join_paths(paths: Iterable[str]) -> str:
    return os.pathsep.join(paths)


def read_kubeconfig(path: str) -> Object:
    """A file that is missing or empty holds an empty mapping."""
    # As YAML whatever its name, since kubectl writes YAML to any file.
    documents = yaml_io.load_all(read_file(path), repr(path)) if os.path.exists(path) else []
    if len(documents) > 1 or not all(isinstance(document, dict) for document in documents):
        raise CoreException(f"{path} does not hold exactly one mapping")
    config: Object = documents[0] if documents else {}
    return config


def write_kubeconfig(path: str, config: Object) -> None:
    text = json.dumps(config, indent=2) + "\n" if path.lower().endswith(".json") else yaml_io.dump(config)
    files.replace_content(path, text.encode())
