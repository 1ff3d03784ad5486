"""Keeps `sensitive_values`, and the values of a release's Secrets, out of what a task shows."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import re
import string
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.masking.credentials import MASK
from ..._runtime.module import Module
from ..chart.values import KeyPath, has_path, leaves, with_value
from .manifests import differences, documents, parse, secret_data
from .stored import Release

# One label for each key of `sensitive_values`, so that later tasks know which of the stored values to hide.
_LABEL_PREFIX = "sensitive.kubernetes.core/"
# A shorter text is masked only where it is a word of its own.
_SHORTEST_PART = 4
_DECOY_CHARACTERS = str.maketrans(
    string.ascii_letters + string.digits, string.ascii_letters[::-1].swapcase() + string.digits[::-1]
)
_SECRET_KIND = re.compile(r"kind\W{1,12}Secret")


def labels(sensitive: Object, plain: Object, stored: Release | None) -> list[str]:
    """Return the arguments of `--labels`. Helm keeps earlier labels unless they are set to null."""
    wanted = {_label(path) for path, _value in leaves(sensitive)}
    outdated = {_label(path) for path, _value in leaves(plain)}.intersection(stored.labels if stored else ()) - wanted
    return sorted([*(f"{name}=true" for name in wanted), *(f"{name}=null" for name in outdated)])


def _label(path: KeyPath) -> str:
    return _LABEL_PREFIX + hashlib.sha256(json.dumps(path).encode()).hexdigest()[:16]


def sensitive_part(release: Release | None, sensitive: Object | None = None) -> Object:
    """Return the release's values that were given as sensitive, or whose keys are in `sensitive`."""
    if release is None:
        return {}
    paths = [path for path, _value in leaves(release.values) if _label(path) in release.labels]
    paths += [path for path, _value in leaves(sensitive or {}) if has_path(release.values, path)]
    part: Object = {}
    for path in paths:
        part = with_value(part, path, dig(release.values, *path))
    return part


def sensitive_texts(release: Release | None, sensitive: Object | None = None) -> set[str]:
    return set(texts_in(sensitive_part(release, sensitive)))


def shown_values(release: Release, sensitive: Object | None = None) -> Object:
    shown = release.values
    for path, _value in leaves(sensitive_part(release, sensitive)):
        shown = with_value(shown, path, MASK)
    return shown


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif value not in (None, "") and not isinstance(value, bool):
        yield str(value)


def decoy(value: Any) -> Any:
    """Return other values of the same shape."""
    if isinstance(value, dict):
        return {key: decoy(item) for key, item in value.items()}
    if isinstance(value, list):
        return [decoy(item) for item in value]
    if isinstance(value, str):
        return value.translate(_DECOY_CHARACTERS)
    return value + 1 if isinstance(value, (int, float)) and not isinstance(value, bool) else value


def derived_texts(rendered: str, with_decoys: str) -> set[str]:
    """Return the lines that templates have made of sensitive values, in whatever way, outside Secrets."""
    texts: set[str] = set()
    for decoyed, real in differences(with_decoys, rendered, ""):
        if real and not secret_data(real.content):
            # Without a counterpart, the object's identity still has to show.
            kept = decoyed.content if decoyed else {"kept": [*real.identity, real.content.get("apiVersion")]}
            texts |= _lines(real.content) - _lines(kept)
    return texts


def _lines(content: Object) -> set[str]:
    return {line.strip() for text in texts_in(content) for line in text.splitlines()} - {""}


class Concealer:
    """Masks texts wherever they stand. One that only the old or the new revision has says so, which shows a change."""

    def __init__(self, before: Iterable[str] = (), after: Iterable[str] = ()) -> None:
        old, new = _spellings(before), _spellings(after)
        self._masks = dict.fromkeys(old | new, MASK)
        if old and new:
            self._masks.update(dict.fromkeys(old - new, f"{MASK} (before)"))
            self._masks.update(dict.fromkeys(new - old, f"{MASK} (after)"))
        longest_first = sorted(self._masks, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_as_pattern, longest_first)))

    def __call__(self, value: Any) -> Any:
        if not self._masks:
            return value
        if isinstance(value, dict):
            return {self(key): self(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self(item) for item in value]
        if isinstance(value, str):
            return self._pattern.sub(lambda found: self._masks[found[0]], value)
        return self._masks.get(str(value), value)


def _as_pattern(text: str) -> str:
    return re.escape(text) if len(text) >= _SHORTEST_PART else rf"(?<![\w.]){re.escape(text)}(?![\w.])"


def _spellings(texts: Iterable[str]) -> set[str]:
    forms = set()
    for text in texts:
        raw = text.encode(errors="replace")
        as_json = json.dumps(text, ensure_ascii=False)[1:-1]
        as_go_json = re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", as_json)
        forms |= {text, as_json, as_go_json, text.replace("'", "''"), quote(raw, safe=""), quote_plus(raw)}
        if len(text) >= _SHORTEST_PART:
            forms |= {text.upper(), text.lower()}
        forms |= {base64.b64encode(raw).decode(), *_inside_base64(raw)}
        # A template indents the lines of a long value.
        forms |= {line.strip() for line in text.splitlines() if len(line.strip()) >= _SHORTEST_PART}
    return forms


def _inside_base64(raw: bytes) -> Iterator[str]:
    """Yield what stands for these bytes in the encoding of a longer text, such as `user:password`."""
    for start in range(3):
        whole_groups = raw[start : len(raw) - (len(raw) - start) % 3]
        if len(whole_groups) >= _SHORTEST_PART:
            yield base64.b64encode(whole_groups).decode()


def secret_values(*manifests: str) -> set[str]:
    values: set[str] = set()
    for text in (text for manifest in manifests for text in documents(manifest) if _SECRET_KIND.search(text)):
        # `helm template` also prints what no server would accept.
        with contextlib.suppress(CoreException):
            values.update(value for each in parse([text]) for value in texts_in(secret_data(each.content)))
    return values


def declare_secrets(module: Module, returned: object, values: Iterable[str]) -> None:
    """Keep a result out of Ansible's output if it returns one of these values. The registered result stays whole."""
    texts = set(texts_in(returned))
    whole = "\n".join(texts)
    for value in values:
        if value in texts or any(len(form) >= _SHORTEST_PART and form in whole for form in _spellings([value])):
            module.result_secrets.add(value)
