"""`diff_format: yaml`: both sides of a diff as the text that `kubectl diff` compares."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterable
from typing import Any

from .._runtime.data import Object
from .._runtime.libraries import require
from .._runtime.masking.secret_objects import LAST_APPLIED, mask_secret
from .hidden_fields import hide_fields

_NOISE = (
    "status",
    "metadata.managedFields",
    "metadata.resourceVersion",
    "metadata.generation",
    f"metadata.annotations[{LAST_APPLIED}]",
)
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def yaml_sides(before: Object, after: Object, hidden_fields: Iterable[str], masked: bool) -> Object:
    """Return `before` and `after` as text. An object that does not exist is the empty text."""
    hidden = (*hidden_fields, *_NOISE)
    before, after = hide_fields(before, hidden), hide_fields(after, hidden)
    if masked:
        before, after = mask_secret(before, after)
    return {"before": _text(before), "after": _text(after)}


def _text(data: Object) -> str:
    require("pyyaml")
    import yaml

    return yaml.dump(data, Dumper=_dumper(), allow_unicode=True, width=math.inf) if data else ""


@functools.cache
def _dumper() -> Any:
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: object) -> bool:
            return True

        def choose_scalar_style(self: Any) -> Any:
            # PyYAML would put a file on one quoted line for as little as a tab, or a space at the end of a line.
            text = self.event.value
            if "\n" in text and not self.simple_key_context and not _CONTROL_CHARACTER.search(text):
                return "|"
            return super().choose_scalar_style()

    return Dumper
