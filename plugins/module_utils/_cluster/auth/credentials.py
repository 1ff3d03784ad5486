"""Credentials: where they come from, and when they are obtained again."""

from __future__ import annotations

import base64
import json
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from ..._objects.input.limits import read_file
from ..._runtime import files
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.libraries import require
from ..._runtime.store import RunStore
from . import login
from .context import Context
from .kubeconfig import Entry, read_kubeconfig, write_kubeconfig
from .tls import Pem

_TOKEN_FILE_LIFETIME = 60


@dataclass(frozen=True)
class Credential:
    authorization: str | None = field(default=None, repr=False)
    certificate: Pem | None = None
    key: Pem | None = None
    expires: float = math.inf
    # Whether an earlier task has obtained it, so that a new one may be accepted where this one is refused.
    reused: bool = field(default=False, compare=False)


Source = Callable[[], Credential]


class CredentialCache:
    """Obtains a credential when it is first needed, and again when it has expired or was refused.

    With `initial`, the source is not asked until the server has refused that.
    """

    def __init__(self, source: Source, initial: Credential | None = None) -> None:
        self._source = source
        self._credential = initial
        self._lock = threading.Lock()

    def current(self) -> Credential:
        with self._lock:
            if self._credential is None or self._credential.expires <= time.time():
                self._credential = self._source()
            return self._credential

    def renew(self, refused: Credential) -> bool:
        """Return whether there is now another credential to try."""
        with self._lock:
            if self._credential is refused:
                self._credential = self._source()
            return self._credential != refused


def credentials_of(context: Context, store: RunStore | None, persist: bool) -> CredentialCache:
    user = context.user
    if token := user.values.get("token"):
        return CredentialCache(lambda: Credential(_bearer(token, "the token")))
    if token_file := user.path("tokenFile"):
        return CredentialCache(lambda: _from_token_file(token_file))
    if user.values.get("exec"):
        plugin = login.Login(context, store)
        # Like kubectl, try a client certificate without the plugin.
        has_certificate = context.uses_tls and Pem.from_entry(user, "client-certificate")
        return CredentialCache(lambda: _from_plugin(plugin), initial=Credential() if has_certificate else None)
    if user.values.get("auth-provider"):
        return CredentialCache(lambda: _from_provider(user, persist))
    name_and_password = login_in(context.server)
    if user.values.get("username"):
        name_and_password = f"{user.values['username']}:{user.values.get('password') or ''}"
    return CredentialCache(lambda: Credential(basic(name_and_password) if name_and_password else None))


def login_in(url: str) -> str | None:
    parts = urlsplit(url)
    return f"{unquote(parts.username)}:{unquote(parts.password or '')}" if parts.username else None


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _bearer(token: object, source: str) -> str:
    if not str(token).strip():
        raise CoreException(f"{source} is empty, so the request would be anonymous")
    return f"Bearer {str(token).strip()}"


def basic(user_and_password: str) -> str:
    return f"Basic {base64.b64encode(user_and_password.encode()).decode()}"


def _from_token_file(path: str) -> Credential:
    token = read_file(path).decode("utf-8-sig", "replace")
    return Credential(_bearer(token, f"the token file {path}"), expires=time.time() + _TOKEN_FILE_LIFETIME)


def _from_plugin(plugin: login.Login) -> Credential:
    status = plugin.status()
    return Credential(
        authorization=_bearer(status.token, "the plugin's token") if status.token else None,
        certificate=Pem(data=status.certificate.encode()) if status.certificate else None,
        key=Pem(data=status.key.encode()) if status.key else None,
        expires=status.expires,
        reused=status.reused,
    )


def _from_provider(user: Entry, persist: bool) -> Credential:
    """Leave the legacy providers, oidc and gcp, to the kubernetes package. It refreshes `provider` in place."""
    require("kubernetes", "24.2.0", reason="to use an auth-provider")
    from kubernetes.client import Configuration
    from kubernetes.config.kube_config import KubeConfigLoader

    provider = user.values["auth-provider"]
    before = json.dumps(provider, default=str)
    # With a plain-HTTP server the loader writes no certificate files. Nothing is sent there.
    config = {
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": {"server": "http://unused.invalid"}}],
        "users": [{"name": "only", "user": {"auth-provider": provider}}],
    }
    configuration = Configuration()
    try:
        KubeConfigLoader(config).load_and_set(configuration)
        authorization = dig(configuration.auth_settings(), "BearerToken", "value")
    except Exception as error:  # The providers let through whatever their own libraries raise.
        raise CoreException(f"the auth-provider of the user {user.name} failed: {error}") from error
    if not authorization:
        raise CoreException(f"the auth-provider of the user {user.name} gave no token")
    if persist and user.file and json.dumps(provider, default=str) != before:
        _save_provider(user.file, user.name, json.loads(json.dumps(provider, default=str)))
    return Credential(authorization)


def _save_provider(path: str, user: str, provider: Object) -> None:
    try:
        with files.locked(path):
            config = read_kubeconfig(path)
            for entry in config.get("users") or ():
                if entry.get("name") == user:
                    entry["user"]["auth-provider"] = provider
            write_kubeconfig(path, config)
    except OSError as error:
        raise CoreException(f"cannot save the refreshed token: {error}") from error
