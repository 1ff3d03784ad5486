"""What `src` may name: a file, a directory or a URL."""

from __future__ import annotations

import base64
import os
from http.client import HTTPException
from typing import Any
from urllib.parse import unquote, urlsplit

from ..._runtime.errors import CoreException
from .limits import MAX_BYTES, read_file
from .yaml_io import load_manifests

MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_DOWNLOAD_TIMEOUT = 70


def is_url(source: str) -> bool:
    return source.startswith(("http://", "https://", "ftp://"))


def manifest_files(directory: str, recursive: bool, suffixes: tuple[str, ...] = MANIFEST_SUFFIXES) -> list[str]:
    """List the manifests in order of name. Hidden entries are an editor's or a tool's, and are left out."""
    try:
        entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
    except OSError as error:
        raise CoreException(error) from error
    files = []
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            if recursive and not entry.is_symlink():
                files += manifest_files(entry.path, recursive, suffixes)
        elif entry.name.lower().endswith(suffixes):
            files.append(entry.path)
    return files


def load_source(source: str, recursive: bool) -> list[tuple[str, Any]]:
    """Return each document with the name of the file that it came from."""
    if is_url(source):
        return [(source, document) for document in load_manifests(download(source), source)]
    files = manifest_files(source, recursive) if os.path.isdir(source) else [source]
    return [(file, document) for file in files for document in load_manifests(read_file(file), file)]


def open_address(url: str, login: tuple[str, str] | None = None, **options: Any) -> Any:
    """Send a login, or the one inside the URL, without waiting to be asked for it, as kubectl and helm do."""
    from ansible.module_utils.urls import open_url  # Slow to import, and seldom needed.

    parts = urlsplit(url)
    if parts.username and parts.scheme != "ftp":
        login = login or (unquote(parts.username), unquote(parts.password or ""))
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    if login:
        basic = "Basic " + base64.b64encode(":".join(login).encode()).decode()
        options["headers"] = {**options.get("headers", {}), "Authorization": basic}
        # After a redirect, only the same host can ask for it.
        options.update(unredirected_headers=["Authorization"], url_username=login[0], url_password=login[1])
    return open_url(url, **options)


def download(url: str) -> bytes:
    try:
        with open_address(url, timeout=_DOWNLOAD_TIMEOUT) as response:
            data: bytes = response.read(MAX_BYTES + 1)
            # A sized read returns what there is, and half a manifest may well parse.
            if len(data) <= MAX_BYTES and getattr(response, "length", None):
                raise CoreException(f"{url}: the download broke off")
            return data
    except (OSError, ValueError, HTTPException) as error:
        raise CoreException(f"{url}: {error}") from error
