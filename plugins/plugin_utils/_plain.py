"""From the controller's values to the plain data that a module would receive."""

from __future__ import annotations

import datetime
import json
from collections.abc import Mapping
from typing import Any


def as_plain_data(value: object) -> Any:
    """This also takes Ansible's trust from the strings, so that none is rendered again when a result echoes it."""
    return json.loads(json.dumps(value, default=_as_json))


def is_vaulted_text(value: object) -> bool:
    return type(value).__name__ in ("AnsibleVaultEncryptedUnicode", "EncryptedString")  # Before and from core 2.19.


def _as_json(value: object) -> object:
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if is_vaulted_text(value):
        return str(value)
    raise TypeError(f"a {type(value).__name__} has no form in JSON")
