"""Reads and writes one kubeconfig file."""

from __future__ import annotations

import json
import os

from . import _yaml
from ._data import Object
from ._errors import CoreException
from ._files import replace_content
from ._limits import read_file


def read_kubeconfig(path: str) -> Object:
    """A file that is missing or empty holds an empty mapping."""
    # As YAML whatever its name, since kubectl writes YAML to any file.
    documents = _yaml.load_all(read_file(path), repr(path)) if os.path.exists(path) else []
    if len(documents) > 1 or not all(isinstance(document, dict) for document in documents):
        raise CoreException(f"{path} does not hold exactly one mapping")
    config: Object = documents[0] if documents else {}
    return config


def write_kubeconfig(path: str, config: Object) -> None:
    text = json.dumps(config, indent=2) + "\n" if path.lower().endswith(".json") else _yaml.dump(config)
    replace_content(path, text.encode())
