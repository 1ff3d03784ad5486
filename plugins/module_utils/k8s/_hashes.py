"""The suffix that `append_hash` gives a name. Stored names depend on every detail here."""

from __future__ import annotations

import hashlib
import json

from .._data import Object, dig

HASHED_KINDS = ("ConfigMap", "Secret")

# Without vowels and their look-alikes, no suffix spells a word.
_LETTERS = str.maketrans("013ae", "ghkmt")


def name_field(definition: Object) -> str:
    return "name" if dig(definition, "metadata", "name") else "generateName"


def hashed_name(definition: Object) -> str:
    """Return the name, or else the generateName, followed by the hash."""
    field = name_field(definition)
    name = dig(definition, "metadata", field) or ""
    data = json.loads(json.dumps(definition.get("data", ""), sort_keys=True))
    content = {"data": data, "kind": definition["kind"], field: name}
    if definition["kind"] == "Secret":
        content["type"] = definition.get("type", "")
    digest = hashlib.sha256(json.dumps(content, separators=(",", ":")).encode()).hexdigest()
    return f"{name}-{digest[:10].translate(_LETTERS)}"
