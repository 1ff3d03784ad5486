"""The suffix that `append_hash` gives a name. Stored names depend on every detail here."""

from __future__ import annotations

import hashlib
import json
import re

from .._runtime.data import Object, dig
from .string_data import as_stored

HASHED_KINDS = ("ConfigMap", "Secret")

# Without vowels and their look-alikes, no suffix spells a word.
_LETTERS = str.maketrans("013ae", "ghkmt")


def _name_field(definition: Object) -> str:
    return "name" if dig(definition, "metadata", "name") else "generateName"


def hashed_name(definition: Object) -> str:
    """Return the name, or else the generateName, followed by the hash."""
    field = _name_field(definition)
    name = dig(definition, "metadata", field) or ""
    stored = as_stored(definition)
    content = {"data": _sorted(stored.get("data", "")), "kind": definition["kind"], field: name}
    if stored.get("binaryData"):
        content["binaryData"] = _sorted(stored["binaryData"])
    if definition["kind"] == "Secret":
        content["type"] = definition.get("type", "")
    return _suffixed(name, json.dumps(content, separators=(",", ":")))


def with_hashed_name(document: Object) -> Object:
    """Any other kind than a ConfigMap or Secret keeps its name."""
    field = _name_field(document)
    if document["apiVersion"] != "v1" or document["kind"] not in HASHED_KINDS or not document["metadata"].get(field):
        return document
    return {**document, "metadata": {**document["metadata"], field: hashed_name(document)}}


def kubectl_hashed_name(definition: Object) -> str:
    """Return the name that `kubectl create --append-hash` gives, which counts binary values too."""
    name = definition["metadata"]["name"]
    content = {"kind": definition["kind"], "name": name, "data": definition.get("data", {})}
    if definition["kind"] == "Secret":
        content["type"] = definition.get("type", "")
    elif "binaryData" in definition:
        content["binaryData"] = definition["binaryData"]
    return _suffixed(name, go_json(_sorted(content)))


def go_json(value: object) -> str:
    """Return the very text that Go, and so kubectl, writes."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return re.sub("[<>&\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _sorted(value: object) -> object:
    return json.loads(json.dumps(value, sort_keys=True))


def _suffixed(name: str, content: str) -> str:
    return f"{name}-{hashlib.sha256(content.encode()).hexdigest()[:10].translate(_LETTERS)}"
