"""Hands a connection on to the next task of the same process, as under Mitogen and for the items of a loop."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from typing import Any

from ..auth.connection import Connection
from ..auth.credentials import Credential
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


def recent_or_new_pool(connection: Connection, credential: Credential, scratch: Scratch) -> Any:
    """Return the last pool if a new one would be just like it. A pool holds no token: each request has its own."""
    global _recent
    try:
        key = _key(connection, credential)
    except (OSError, ValueError):
        # Loading the file will say what is wrong with it, if it is needed at all.
        return new_pool(connection, credential, scratch)
    recent, now = _recent, time.monotonic()
    if recent.key == key and now - recent.handed_out < LONGEST_IDLE_SECONDS:
        pool = recent.pool
    else:
        pool = new_pool(connection, credential, scratch)
    _recent = _Recent(key, pool, now)
    return pool


def _key(connection: Connection, credential: Credential) -> object:
    pems = connection.authority, connection.certificate, connection.key, credential.certificate, credential.key
    return (
        os.getpid(),  # A fork must not share its parent's sockets.
        connection.host,
        connection.server_name,
        connection.verify,
        connection.proxy,
        dict(connection.proxy_headers),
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
