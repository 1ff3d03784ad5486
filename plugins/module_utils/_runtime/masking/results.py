"""Keeps the values of the Secrets in a task's result out of what Ansible prints."""

from __future__ import annotations

import base64
import contextlib
import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ..data import Object, dig
from .credentials import register_secrets, scrub, scrub_messages, strings_in
from .secret_objects import LAST_APPLIED, is_secret, without_secret_values

# The key with which a module tells the action that Ansible must not print the result.
HOLDS_SECRETS = "_kubernetes_core_holds_secrets"
# The environment variable in which the action tells a module to treat secrets otherwise than by default.
TREATMENT = "_KUBERNETES_CORE_SECRETS"
SHOW = "show"
MASK_ALWAYS = "mask"

# Ansible redacts a registered value wherever it occurs, for the rest of the run. A shorter one would garble the output.
_SHORTEST_REGISTERED = 8
_SHORTEST_IN_TEXT = 4
# JSON and YAML write these characters as they are, and break no line between them.
_PRINTED_VERBATIM = re.compile(r"[\w+/=.,:;@%!#$*^~?|()-]+", re.ASCII)


def guarded(result: Object, declared: Collection[str], treatment: str | None) -> Object:
    """Return the result as it may leave the module. `declared` are secrets that it may hold outside a Secret."""
    if result.get("failed"):
        result = scrub_messages(result, findable(declared))
    if treatment == SHOW:
        return result
    values = {*secret_values(result), *_plain_and_encoded(declared)} - {""}
    if not values or redact_in_output(values):
        return result
    if result.get("failed") or treatment == MASK_ALWAYS:
        return _masked(result, declared)
    return {**result, HOLDS_SECRETS: True}


def redact_in_output(values: Collection[str]) -> bool:
    """Have Ansible redact these values, and what they encode. Return whether it will find every one of them."""
    if register_secrets is None:
        return False
    register_secrets(value for value in (*values, *_decoded(values)) if len(value.strip()) >= _SHORTEST_REGISTERED)
    return all(len(value) >= _SHORTEST_REGISTERED and _PRINTED_VERBATIM.fullmatch(value) for value in values)


def secret_values(data: object) -> Iterator[str]:
    """Yield the values of the Secrets and issued tokens in a result, as they are written there."""
    if isinstance(data, list):
        for item in data:
            yield from secret_values(item)
    elif not isinstance(data, dict):
        return
    elif is_secret(data):
        for version in (data, _last_applied(data)):
            yield from strings_in([dig(version, "data"), dig(version, "stringData")])
    elif data.get("kind") == "TokenRequest":
        yield from strings_in(dig(data, "status", "token"))
    elif "kind" in data and "metadata" in data:
        yield from secret_values(data.get("items"))
    else:
        yield from secret_values([value for key, value in data.items() if key not in ("diff", "invocation")])


def _masked(result: Object, declared: Collection[str]) -> Object:
    # A diff is masked by whoever makes it. There, a value such as "postgres" is more often a name than a secret.
    data = {key: value for key, value in without_secret_values(result).items() if key != "diff"}
    return {**result, **scrub(data, findable(declared))}


def findable(declared: Iterable[str]) -> set[str]:
    """Return the forms in which a secret stands in text. A manifest indents the lines of a long value."""
    forms = set()
    for value in _plain_and_encoded(declared):
        forms |= {value, json.dumps(value)[1:-1], value.replace("'", "''"), *map(str.strip, value.splitlines())}
    return {form for form in forms if len(form) >= _SHORTEST_IN_TEXT}


def _plain_and_encoded(values: Iterable[str]) -> Iterator[str]:
    for value in values:
        yield value
        yield base64.b64encode(value.encode(errors="replace")).decode()


def _decoded(values: Iterable[str]) -> Iterator[str]:
    for value in values:
        with contextlib.suppress(ValueError):
            yield base64.b64decode(value, validate=True).decode()


def _last_applied(secret: Object) -> Any:
    annotation = dig(secret, "metadata", "annotations", LAST_APPLIED)
    try:
        return json.loads(annotation)
    except (TypeError, ValueError):
        return {"data": annotation}
