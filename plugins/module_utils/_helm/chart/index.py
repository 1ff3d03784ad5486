"""Finds a chart's version, URL and digest in a repository's index, which helm would download and parse on every call.

This only saves work. Where an index cannot be fetched or has an unusual layout, there is no listing, and helm looks for
the chart itself.
"""

from __future__ import annotations

import contextlib
import json
import re
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlsplit

from ..._objects.input.limits import MAX_BYTES
from ..._objects.input.sources import open_address
from ..._runtime.data import Object
from ..._runtime.module import Module
from ..cli import repositories
from ..cli.binary import Helm
from ..cli.repositories import Memory

_TIMEOUT = 30
# The layout in which helm and the common repository servers write YAML. Text inside a value is indented further.
_ENTRIES = re.compile(r"^entries:\n(.*?)(?=\n[^\s#]|\Z)", re.MULTILINE | re.DOTALL)
_CHART = re.compile(r"\n  ([^\s#-].*):(?: \[\])?(?=\n|\Z)")
_SCALAR = r"""["']?([\w:/.+~%?&=@-]+)["']?(?=\n {0,4}\S|\n*\Z)"""
_VERSION = re.compile(rf"\n    version: {_SCALAR}")
_DIGEST = re.compile(rf"\n    digest: {_SCALAR}")
_URL = re.compile(rf"\n    urls:\n    - {_SCALAR}")


class Listing(NamedTuple):
    version: str
    url: str
    # The SHA-256 of the archive, if the index has it.
    digest: str


def find(module: Module, helm: Helm, repository: Object, name: str, wanted: str) -> Listing | None:
    """Return what helm would download for a version or a range. `repository` has the keys of helm's own list."""
    listings = [Listing(*row) for row in _charts_of(Memory.of(module), repository).get(name, ())]
    version: str | None = wanted
    if listings and all(listing.version != wanted for listing in listings):
        offered = _cached_by_helm(helm, repository["name"], name) if "name" in repository else listings
        version = _newest_in_range(module, helm, offered, wanted)
    found = {listing for listing in listings if listing.version == version}
    return found.pop() if len(found) == 1 else None


def parse(text: str) -> dict[str, list[Listing]]:
    """Return the listings of each chart of which every one could be read."""
    try:
        charts = _json_charts(text) if text.startswith("{") else _yaml_charts(text)
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}
    return {name: rows for name, rows in charts.items() if all(row.version and row.url for row in rows)}


def _json_charts(text: str) -> dict[str, list[Listing]]:
    return {
        name: [Listing(item["version"], item["urls"][0], item.get("digest") or "") for item in items]
        for name, items in json.loads(text)["entries"].items()
    }


def _yaml_charts(text: str) -> dict[str, list[Listing]]:
    _before, *parts = _CHART.split("\n" + _ENTRIES.findall(text)[0])
    charts = {}
    for name, section in zip(parts[::2], parts[1::2]):
        items = [f"\n    {item}" for item in section.split("\n  - ")[1:]]
        charts[name] = [Listing(_field(_VERSION, item), _field(_URL, item), _field(_DIGEST, item)) for item in items]
    return charts


def _field(pattern: re.Pattern[str], item: str) -> str:
    found = pattern.search(item)
    return found[1] if found else ""


def _cached_by_helm(helm: Helm, repository: str, name: str) -> list[Listing]:
    """In a repository that helm knows by name, a range means the versions of the last `helm repo update`."""
    try:
        text = Path(helm.settings["HELM_REPOSITORY_CACHE"], f"{repository}-index.yaml").read_text("utf-8", "replace")
    except OSError:
        return []
    return parse(text).get(name, [])


def _newest_in_range(module: Module, helm: Helm, listings: list[Listing], wanted: str) -> str | None:
    helm = repositories.with_listed_chart(module, helm, {}, {each.version: each.url for each in listings})
    call = helm.attempt("search", "repo", f"--version={wanted}", "--output=json")
    rows = json.loads(call.stdout) if not call.rc and call.stdout.startswith("[") else []
    return str(rows[0]["version"]) if rows else None


def _charts_of(memory: Memory, repository: Object) -> dict[str, list[Any]]:
    # The key has the credentials, so that no task gets an answer that was given to another user.
    key = ["helm index", sorted(repository.items())]
    with memory.store.locked(key):
        known: Object = memory.store.get(key) or {"series": None, "conditions": {}}
        if known["series"] != memory.series:
            known = {**_refreshed(repository, known), "series": memory.series}
            memory.store.put(key, known)
    charts: dict[str, list[Any]] = known["charts"]
    return charts


def _refreshed(repository: Object, known: Object) -> Object:
    try:
        with _open_index(repository, known["conditions"]) as response:
            data = response.read(MAX_BYTES + 1)
            if len(data) <= MAX_BYTES and not getattr(response, "length", None):
                return {"charts": parse(data.decode(errors="replace")), "conditions": _conditions(response.headers)}
    except HTTPError as error:
        if error.code == 304:
            return known
    except (OSError, ValueError, EOFError, HTTPException):
        pass
    return {"charts": {}, "conditions": {}}


def _open_index(repository: Object, conditions: dict[str, str]) -> Any:
    url = urlsplit(repository["url"])
    return open_address(
        url._replace(path=f"{url.path.rstrip('/')}/index.yaml").geturl(),
        (repository["username"], repository.get("password") or "") if repository.get("username") else None,
        headers={"Accept-Encoding": "gzip", **conditions},
        use_netrc=False,
        validate_certs=not repository.get("insecure_skip_tls_verify"),
        ca_path=repository.get("caFile") or None,
        client_cert=repository.get("certFile") or None,
        client_key=repository.get("keyFile") or None,
        timeout=_TIMEOUT,
    )


def _conditions(headers: Any) -> dict[str, str]:
    """Return the headers with which to ask whether the index has changed."""
    modified = headers["Last-Modified"]
    with contextlib.suppress(TypeError, ValueError):
        # A second edit within the same second would keep that time, and some servers make their ETag of it.
        if parsedate_to_datetime(headers["Date"]) <= parsedate_to_datetime(modified):
            return {}
    if headers["ETag"]:
        return {"If-None-Match": headers["ETag"]}
    return {"If-Modified-Since": modified} if modified and headers["Date"] else {}
