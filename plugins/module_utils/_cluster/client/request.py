"""A request as data. Users' text becomes part of a URL or a header here, and nowhere else."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from ..._runtime.data import as_text, safe_as_yaml
from .errors import RequestError

JSON = "application/json"
METADATA_ONLY = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,{JSON}"
METADATA_ONLY_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"
JSON_PATCH = "application/json-patch+json"
MERGE_PATCH = "application/merge-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


@dataclass(frozen=True)
class Request:
    method: str
    path: tuple[str, ...]
    # None is left out, and a list repeats its key.
    query: Mapping[str, Any] = field(default_factory=dict)
    body: object = None
    content_type: str = JSON
    accept: str = JSON
    # Whether carrying it out twice does no more than carrying it out once.
    repeatable: bool = True
    # Replaces the body once an attempt may have been carried out.
    resent_body: object = None

    @property
    def target(self) -> str:
        path = "".join(f"/{_segment(segment)}" for segment in self.path)
        query = {key: _query_value(value) for key, value in self.query.items() if value is not None}
        encoded = urlencode(query, doseq=True)
        return f"{path}?{encoded}" if encoded else path


@dataclass(frozen=True)
class Message:
    """A request as it goes over the wire, without the identity."""

    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    repeatable: bool = True
    resent_body: bytes | None = None
    stream: bool = False
    # A watch is silent for as long as nothing happens, so only a deadline bounds it.
    endless: bool = False


def _query_value(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def is_path_segment(name: str) -> bool:
    return name not in ("", ".", "..") and "/" not in name and "%" not in name


def _segment(name: str) -> str:
    if not is_path_segment(name):
        raise RequestError(f"invalid name {name!r}: a name may not be empty, '.' or '..', nor contain '/' or '%'")
    return quote(name, safe=":@", errors="surrogatepass")


def header_value(name: str, value: str) -> str:
    """Return the value as http.client must be given it in order to send it as UTF-8."""
    if _CONTROL_CHARACTER.search(value):
        raise RequestError(f"the value for the {name} header contains a line break or another control character")
    return value.encode().decode("latin-1")


def encode_body(body: object) -> bytes | None:
    if body is None:
        return None
    try:
        text = json.dumps(body, separators=(",", ":"), ensure_ascii=False, allow_nan=False, default=as_text)
        return safe_as_yaml(text).encode()
    except UnicodeError:
        raise RequestError("the object holds bytes that are not UTF-8 text; encode them as base64") from None
    except (TypeError, ValueError) as error:
        raise RequestError(f"the object has no form in JSON: {error}") from None
