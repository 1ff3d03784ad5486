"""Certificates and keys, and the TLS context made from them."""

from __future__ import annotations

import base64
import contextlib
import os
import ssl
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ..._objects.input.limits import read_file
from ..._runtime import files
from ..._runtime.errors import CoreException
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
        return self.path or files.write_private(scratch(), self.data)

    def read(self) -> Pem:
        """Return it with the content that its file has now."""
        return replace(self, data=read_file(self.path)) if self.path else self


@dataclass(frozen=True)
class Trust:
    """Whose certificates are accepted. It holds all that this depends on, so that any process can make the context."""

    verify: bool
    authority: Pem | None = None
    # Where this task's environment has the public authorities.
    public_file: str | None = None
    public_directory: str | None = None

    @classmethod
    def of(cls, verify: bool, authority: Pem | None) -> Trust:
        if not verify:
            return cls(verify=False)
        public = ssl.get_default_verify_paths()
        with _loading_authority(authority):
            return cls(True, authority and authority.read(), public.cafile, os.getenv("SSL_CERT_DIR") or public.capath)

    def context(self, name: str | None, *, for_proxy: bool = False) -> ssl.SSLContext:
        """A server has its certificate from the cluster's authority, if there is one. A proxy may have a public one."""
        # Not create_default_context: from Python 3.13 its strict checks refuse the authorities of many older clusters.
        context = _NamedContext(ssl.PROTOCOL_TLS_CLIENT)
        context.peer_name = name
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        # As in Go, any given certificate ends a chain, whether or not it is a root.
        context.verify_flags |= _VERIFY_X509_PARTIAL_CHAIN
        if not self.verify:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
            return context
        if self.authority:
            with _loading_authority(self.authority):
                context.load_verify_locations(cadata=self.authority.data.decode("ascii", "ignore"))
        if for_proxy or not self.authority:
            self._add_public_authorities(context)
        return context

    def _add_public_authorities(self, context: ssl.SSLContext) -> None:
        if self.public_file or self.public_directory:
            with _loading_authority(self.public_file):
                context.load_verify_locations(self.public_file, self.public_directory)
        # Some Pythons, such as that of macOS, find no authorities but those of certifi.
        with contextlib.suppress(ImportError):
            import certifi

            context.load_verify_locations(certifi.where())


@dataclass(frozen=True)
class KeyPair:
    """A client certificate and its key, as their files were when the task read them."""

    certificate: Pem
    key: Pem

    @classmethod
    def of(cls, certificate: Pem, key: Pem | None) -> KeyPair:
        key = key or certificate
        with _loading_pair(certificate, key):
            return cls(certificate.read(), key.read())

    def load_into(self, context: ssl.SSLContext) -> None:
        with _loading_pair(self.certificate, self.key), _as_path(self.certificate) as chain, _as_path(self.key) as key:
            # Without a password, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(chain, key, password="")


class _NamedContext(ssl.SSLContext):
    """Knows whose certificate to expect: for an IP address, urllib3 1.26 passes no name on, and OpenSSL refuses."""

    peer_name: str | None = None

    def wrap_socket(self, *args: Any, **kwargs: Any) -> ssl.SSLSocket:
        kwargs["server_hostname"] = kwargs.get("server_hostname") or self.peer_name
        return super().wrap_socket(*args, **kwargs)

    def wrap_bio(self, *args: Any, **kwargs: Any) -> ssl.SSLObject:
        kwargs["server_hostname"] = kwargs.get("server_hostname") or self.peer_name
        return super().wrap_bio(*args, **kwargs)


@contextlib.contextmanager
def _as_path(pem: Pem) -> Iterator[str]:
    """OpenSSL loads a key only from a path. On Linux, that can be the path of a piece of memory."""
    if hasattr(os, "memfd_create") and os.path.isdir("/proc/self/fd"):
        with open(os.memfd_create("pem"), "wb", buffering=0) as memory:
            memory.write(pem.data)
            yield f"/proc/self/fd/{memory.fileno()}"
    else:
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(pem.data)
            yield file.name


def _loading_authority(authority: object) -> contextlib.AbstractContextManager[None]:
    return _loading(f"certificate verify failed: cannot load the certificate authority ({authority})")


def _loading_pair(certificate: Pem, key: Pem) -> contextlib.AbstractContextManager[None]:
    return _loading(f"cannot load the client certificate ({certificate}) and its key ({key})")


@contextlib.contextmanager
def _loading(prefix: str) -> Iterator[None]:
    try:
        yield
    except ssl.SSLError as error:
        cause = "they do not belong together" if "MISMATCH" in str(error) else "unencrypted PEM text is expected"
        raise CoreException(f"{prefix}: {cause}: {error}") from error
    except (CoreException, OSError, ValueError) as error:
        raise CoreException(f"{prefix}: {error}") from error
