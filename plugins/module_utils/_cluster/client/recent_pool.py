"""Hands a connection on to the next task of the same process, as under Mitogen and for the items of a loop."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from typing import Any

from ..auth.credentials import Credential
from ..auth.settings import Settings
from ..auth.tls import Pem, Scratch
from .pool import new_pool

# A load balancer may drop a connection that is idle for longer, without telling either end.
LONGEST_IDLE_SECONDS = 2


@dataclass(frozen=True)
class _Recent:
    key: object
    pool: Any
    handed_out: float


_recent = _Recent(None, None, 0)


def recent_or_new_pool(settings: Settings, credential: Credential, server_name: str | None, scratch: Scratch) -> Any:
    """Return the last pool if a new one would be just like it. A pool holds no token: each request has its own."""
    global _recent
    try:
        key = _key(settings, credential, server_name)
    except (OSError, ValueError):
        # Loading the file will say what is wrong with it, if it is needed at all.
        return new_pool(settings, credential, server_name, scratch)
    recent, now = _recent, time.monotonic()
    if recent.key == key and now - recent.handed_out < LONGEST_IDLE_SECONDS:
        pool = recent.pool
    else:
        pool = new_pool(settings, credential, server_name, scratch)
    _recent = _Recent(key, pool, now)
    return pool


def _key(settings: Settings, credential: Credential, server_name: str | None) -> object:
    pems = settings.authority, settings.certificate, settings.key, credential.certificate, credential.key
    return (
        os.getpid(),  # A fork must not share its parent's sockets.
        settings.host,
        server_name,
        settings.verify,
        settings.proxy,
        dict(settings.proxy_headers),
        [_state(pem) for pem in pems],
        os.environ.get("SSL_CERT_FILE"),
        os.environ.get("SSL_CERT_DIR"),
    )


def _state(pem: Pem | None) -> object:
    """An earlier task may have written another certificate to the same path."""
    if pem is None or pem.path is None:
        return pem
    status = os.stat(pem.path)
    return status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns
