"""Certificates and keys, and the TLS context made from them."""

from __future__ import annotations

import base64
import contextlib
import os
import ssl
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .._errors import CoreException
from .._files import write_private
from ._kubeconfig import Entry

# Returns a private directory, or None for the system's temporary one.
Scratch = Callable[[], "str | None"]


@dataclass(frozen=True)
class Pem:
    """PEM text, in a file or in memory."""

    path: str | None = None
    data: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, entry: Entry, key: str) -> Pem | None:
        if entry.values.get(f"{key}-data"):
            try:
                return cls(data=base64.b64decode(str(entry.values[f"{key}-data"])))
            except ValueError as error:
                raise CoreException(f"{key}-data of {entry.name} is not base64: {error}") from None
        return cls(entry.path(key)) if entry.path(key) else None

    def __str__(self) -> str:
        return self.path or "data in the kubeconfig"

    def as_file(self, scratch: Scratch) -> str:
        return self.path or write_private(scratch(), self.data)

    @contextlib.contextmanager
    def briefly_as_file(self, scratch: Scratch) -> Iterator[str]:
        """OpenSSL loads a key only from a path. On Linux, that can be the path of a piece of memory."""
        if self.path:
            yield self.path
        elif hasattr(os, "memfd_create") and os.path.isdir("/proc/self/fd"):
            with open(os.memfd_create("pem"), "wb", buffering=0) as memory:
                memory.write(self.data)
                yield f"/proc/self/fd/{memory.fileno()}"
        else:
            with tempfile.NamedTemporaryFile(dir=scratch(), buffering=0) as file:
                file.write(self.data)
                yield file.name


def tls_context(
    verify: bool, authority: Pem | None, certificate: Pem | None, key: Pem | None, scratch: Scratch
) -> ssl.SSLContext:
    # Not create_default_context: from Python 3.13 its strict checks refuse the authorities of many older clusters.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif authority:
        with _loading(f"certificate verify failed: cannot load the certificate authority ({authority})"):
            context.load_verify_locations(authority.path, cadata=authority.data.decode("ascii", "ignore") or None)
    else:
        import certifi  # Versions of the kubernetes package trust either this list or the system's.

        context.load_default_certs()
        context.load_verify_locations(certifi.where())
    if certificate:
        key = key or certificate
        with contextlib.ExitStack() as stack:
            stack.enter_context(_loading(f"cannot load the client certificate ({certificate}) and its key ({key})"))
            files = [stack.enter_context(pem.briefly_as_file(scratch)) for pem in (certificate, key)]
            # Without a password, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(files[0], files[1], password="")
    return context


@contextlib.contextmanager
def _loading(complaint: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise CoreException(f"{complaint}: {error}") from error
