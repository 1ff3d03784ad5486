"""The options of k8s_metadata, checked, and the patch that they mean for an object."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._runtime.data import Object, dig
from .._runtime.errors import CoreException

_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_KEY = re.compile(rf"((?=[^/]{{1,253}}/){_DNS_LABEL}(\.{_DNS_LABEL})*/)?{_NAME}")
_LABEL_VALUE = re.compile(f"({_NAME})?")
_NAME_RULE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at both ends"


@dataclass(frozen=True)
class Edit:
    # None removes the key.
    labels: dict[str, str | None]
    annotations: dict[str, str | None]
    finalizers_to_remove: tuple[str, ...]

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> Edit:
        finalizers = tuple(params["remove_finalizers"] or ())
        for name in finalizers:
            if not (name and name.strip()) or "*" in name:
                raise CoreException(f"remove_finalizers takes the full name of each finalizer, not {name!r}")
        return cls(_entries("labels", params["labels"]), _entries("annotations", params["annotations"]), finalizers)

    def metadata_patch(self, live: Object) -> Object:
        """Return what has to change in the object's metadata, in the form of a JSON merge patch."""
        patch: Object = {}
        for field, wanted in (("labels", self.labels), ("annotations", self.annotations)):
            present = dig(live, "metadata", field) or {}
            if differing := {key: value for key, value in wanted.items() if present.get(key) != value}:
                patch[field] = differing
        if is_being_deleted(live) and self.named_finalizers(live, "metadata"):
            patch["finalizers"] = self.other_finalizers(live, "metadata")
        return patch

    def named_finalizers(self, live: Object, part: str) -> list[str]:
        return [name for name in dig(live, part, "finalizers") or () if name in self.finalizers_to_remove]

    def other_finalizers(self, live: Object, part: str) -> list[str]:
        return [name for name in dig(live, part, "finalizers") or () if name not in self.finalizers_to_remove]


def is_being_deleted(live: Object) -> bool:
    return bool(dig(live, "metadata", "deletionTimestamp"))


def _entries(option: str, given: Mapping[Any, object] | None) -> dict[str, str | None]:
    entries = {str(key): _text(f"{option}: the value of {key}", value) for key, value in (given or {}).items()}
    for key, value in entries.items():
        # The server allows capitals in the prefix of an annotation's key.
        if not _KEY.fullmatch(key.lower() if option == "annotations" else key):
            raise CoreException(
                f"{option}: {key!r} is not a valid key. After an optional prefix such as example.com/, "
                f"it has {_NAME_RULE}"
            )
        if option == "labels" and not _LABEL_VALUE.fullmatch(value or ""):
            raise CoreException(f"labels: {value!r} is not a valid value for {key}. It has {_NAME_RULE}")
    return entries


def _text(subject: str, value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, (bool, int)):
        return json.dumps(value)
    if isinstance(value, float):
        raise CoreException(f"{subject} must be in quotes, because YAML reads both 1.1 and 1.10 as the same number")
    raise CoreException(f"{subject} must be text, a whole number, a boolean or null")
