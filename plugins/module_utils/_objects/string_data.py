"""A Secret's `stringData`, which the server moves into `data` and never returns."""

from __future__ import annotations

import base64

from .._runtime.data import Object, dig
from .._runtime.masking.secret_objects import is_secret


def as_stored(document: Object) -> Object:
    """Move a Secret's `stringData` into `data`. A malformed Secret stays as it is, for the server to refuse."""
    if not is_secret(document) or "stringData" not in document:
        return document
    data, texts = document.get("data") or {}, document["stringData"] or {}
    if not (isinstance(data, dict) and isinstance(texts, dict)):
        return document
    if not all(text is None or isinstance(text, str) for text in texts.values()):
        return document
    stored = {key: value for key, value in document.items() if key != "stringData"}
    if texts:
        stored["data"] = {**data, **{key: _encoded(text) for key, text in texts.items()}}
    return stored


def dropped_keys(document: Object, live: Object, manager: str) -> list[str]:
    """Return the keys that only this manager has applied, as `stringData`, and that its document no longer has."""
    if not is_secret(live):
        return []
    ours: set[str] = set()
    kept = {*(document.get("data") or ()), *(document.get("stringData") or ())}
    for entry in live["metadata"].get("managedFields") or ():
        if entry.get("manager") == manager and entry.get("operation") == "Apply":
            ours.update(_managed_keys(entry, "stringData"))
        else:
            kept.update(_managed_keys(entry, "stringData"), _managed_keys(entry, "data"))
    return [key for key in live.get("data") or () if key in ours and key not in kept]


def _managed_keys(entry: Object, field: str) -> list[str]:
    return [name.removeprefix("f:") for name in dig(entry, "fieldsV1", f"f:{field}") or ()]


def _encoded(text: str | None) -> str | None:
    return text and base64.b64encode(text.encode(errors="surrogatepass")).decode()
