"""Credentials: where they come from, and when they are obtained again."""

from __future__ import annotations

import base64
import json
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from ..._objects.input.limits import read_file
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.files import locked
from ..._runtime.libraries import require
from ..._runtime.store import RunStore
from .kubeconfig.context import Context
from .kubeconfig.files import Entry, read_kubeconfig, write_kubeconfig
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


def bearer(token: object) -> str:
    return f"Bearer {str(token).strip()}"


def basic(user_and_password: str) -> str:
    return f"Basic {base64.b64encode(user_and_password.encode()).decode()}"


def from_token(token: object) -> Credential:
    return Credential(bearer(token))


def from_login(user_and_password: str | None) -> Credential:
    return Credential(basic(user_and_password)) if user_and_password else Credential()


def from_token_file(path: str) -> Credential:
    token = read_file(path).decode("utf-8-sig", "replace")
    return Credential(bearer(token), expires=time.time() + _TOKEN_FILE_LIFETIME)


def plugin_source(context: Context, store: RunStore | None) -> Source:
    from .login import Login

    login = Login(context, store)

    def from_plugin() -> Credential:
        status = login.status()
        return Credential(
            authorization=bearer(status.token) if status.token else None,
            certificate=Pem(data=status.certificate.encode()) if status.certificate else None,
            key=Pem(data=status.key.encode()) if status.key else None,
            expires=status.expires,
            reused=status.reused,
        )

    return from_plugin


def from_optional_plugin(plugin: Source, fallback: Credential, warn: Callable[[str], None]) -> Credential:
    try:
        return plugin()
    except CoreException as error:
        warn(f"Going on without its credentials, since {error}")
        return fallback


def from_provider(user: Entry, persist: bool) -> Credential:
    """Leave the legacy providers, oidc and gcp, to the kubernetes package. It refreshes `provider` in place."""
    require("kubernetes", reason="to use an auth-provider")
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
        with locked(path):
            config = read_kubeconfig(path)
            for entry in config.get("users") or ():
                if entry.get("name") == user:
                    entry["user"]["auth-provider"] = provider
            write_kubeconfig(path, config)
    except OSError as error:
        raise CoreException(f"cannot save the refreshed token: {error}") from error
