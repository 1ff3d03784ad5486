"""Certificates and keys, and the TLS context made from them."""

from __future__ import annotations

import base64
import contextlib
import os
import ssl
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..._runtime.errors import CoreException
from ..._runtime.files import write_private
from .kubeconfig import Entry

# Returns a private directory, or None for the system's temporary one.
Scratch = Callable[[], "str | None"]

# The ssl module has a name for it only from Python 3.10.
_VERIFY_X509_PARTIAL_CHAIN = 0x80000


@dataclass(frozen=True)
class Pem:
    """PEM text, in a file or in memory."""

    path: str | None = None
    data: bytes = field(default=b"", repr=False)

    @classmethod
    def from_entry(cls, entry: Entry, key: str) -> Pem | None:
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


class _NamedContext(ssl.SSLContext):
    """Knows whose certificate to expect: for an IP address, urllib3 1.26 passes no name on, and OpenSSL refuses."""

    peer_name: str | None = None

    def wrap_socket(self, *args: Any, **kwargs: Any) -> ssl.SSLSocket:
        kwargs["server_hostname"] = kwargs.get("server_hostname") or self.peer_name
        return super().wrap_socket(*args, **kwargs)

    def wrap_bio(self, *args: Any, **kwargs: Any) -> ssl.SSLObject:
        kwargs["server_hostname"] = kwargs.get("server_hostname") or self.peer_name
        return super().wrap_bio(*args, **kwargs)


def server_context(name: str | None, verify: bool, authority: Pem | None) -> ssl.SSLContext:
    """Trust the cluster's authority alone, or the public ones if it has none."""
    context = _new_context(name, verify)
    if verify and authority:
        _trust(context, authority)
    elif verify:
        _trust_public_authorities(context)
    return context


def proxy_context(name: str | None, verify: bool, authority: Pem | None) -> ssl.SSLContext:
    """An https:// proxy may have its certificate from the cluster's authority, or from a public one."""
    context = server_context(name, verify, authority)
    if verify and authority:
        _trust_public_authorities(context)
    return context


def load_client_certificate(context: ssl.SSLContext, certificate: Pem, key: Pem | None, scratch: Scratch) -> None:
    key = key or certificate
    with contextlib.ExitStack() as stack:
        stack.enter_context(_loading(f"cannot load the client certificate ({certificate}) and its key ({key})"))
        certificate_file = stack.enter_context(certificate.briefly_as_file(scratch))
        key_file = stack.enter_context(key.briefly_as_file(scratch))
        # Without a password, OpenSSL would ask for one on the terminal.
        context.load_cert_chain(certificate_file, key_file, password="")


def _new_context(name: str | None, verify: bool) -> ssl.SSLContext:
    # Not create_default_context: from Python 3.13 its strict checks refuse the authorities of many older clusters.
    context = _NamedContext(ssl.PROTOCOL_TLS_CLIENT)
    context.peer_name = name
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    # As in Go, any given certificate ends a chain, whether or not it is a root.
    context.verify_flags |= _VERIFY_X509_PARTIAL_CHAIN
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def _trust(context: ssl.SSLContext, authority: Pem) -> None:
    with _loading(f"certificate verify failed: cannot load the certificate authority ({authority})"):
        context.load_verify_locations(authority.path, cadata=authority.data.decode("ascii", "ignore") or None)


def _trust_public_authorities(context: ssl.SSLContext) -> None:
    """Some Pythons, such as that of macOS, find no authorities but those of certifi."""
    context.load_default_certs()
    with contextlib.suppress(ImportError):
        import certifi

        context.load_verify_locations(certifi.where())


@contextlib.contextmanager
def _loading(prefix: str) -> Iterator[None]:
    try:
        yield
    except ssl.SSLError as error:
        cause = "they do not belong together" if "MISMATCH" in str(error) else "unencrypted PEM text is expected"
        raise CoreException(f"{prefix}: {cause}: {error}") from error
    except (OSError, ValueError) as error:
        raise CoreException(f"{prefix}: {error}") from error
