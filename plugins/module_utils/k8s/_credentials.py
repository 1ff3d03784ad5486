"""The ways to prove who is asking."""

from __future__ import annotations

import base64
import datetime
import json
import math
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from .._data import Object, dig, without_none
from .._errors import CoreException
from .._files import locked
from .._kubeconfig_file import read_kubeconfig, write_kubeconfig
from .._limits import read_file
from .._process import run_program
from .._secrets import kubeconfig_secrets, scrub
from ._kubeconfig import Context, Entry
from ._tls import Pem

# Long enough for a login in the browser.
_PLUGIN_TIMEOUT = 300
_TOKEN_FILE_LIFETIME = 60


@dataclass(frozen=True)
class Proof:
    authorization: str | None = field(default=None, repr=False)
    certificate: Pem | None = None
    key: Pem | None = None
    expires: float = math.inf


class Credentials:
    """A proof that is obtained when first needed, and again when it has expired or was refused."""

    def __init__(self, obtain: Callable[[], Proof]) -> None:
        self._obtain = obtain
        self._proof: Proof | None = None
        self._lock = threading.Lock()

    def current(self) -> Proof:
        with self._lock:
            if self._proof is None or self._proof.expires <= time.time():
                self._proof = self._obtain()
            return self._proof

    def renew(self, refused: Proof) -> bool:
        """Return whether there is now another proof to try."""
        with self._lock:
            if self._proof is refused:
                self._proof = self._obtain()
            return self._proof != refused


def bearer(token: object) -> str:
    return f"Bearer {str(token).strip()}"


def basic(user_and_password: str) -> str:
    return f"Basic {base64.b64encode(user_and_password.encode()).decode()}"


def kubeconfig_source(context: Context, persist: bool) -> Callable[[], Proof] | None:
    """Return how the context's user gets a token or a plugin's certificate, if it does."""
    user = context.user
    if user.values.get("token"):
        return lambda: Proof(bearer(user.values["token"]))
    if token_file := user.path("tokenFile"):
        return lambda: Proof(
            bearer(read_file(token_file).decode("utf-8-sig", "replace")),
            expires=time.time() + _TOKEN_FILE_LIFETIME,
        )
    if user.values.get("exec"):
        return lambda: _from_plugin(context)
    if user.values.get("auth-provider"):
        return lambda: _from_provider(user, persist)
    return None


def _from_plugin(context: Context) -> Proof:
    plugin = context.user.values["exec"]
    command = dig(plugin, "command")
    if not command:
        raise CoreException(f"the credential plugin of the user {context.user.name} has no command")
    environment = {str(dig(item, "name")): str(dig(item, "value")) for item in plugin.get("env") or []}
    environment["KUBERNETES_EXEC_INFO"] = json.dumps(_exec_info(plugin, context.cluster))
    argv = [str(word) for word in (command, *(plugin.get("args") or []))]
    try:
        done = run_program(argv, environment=environment, cwd=context.user.directory, timeout=_PLUGIN_TIMEOUT)
    except CoreException as error:
        hint = plugin.get("installHint") or ""
        raise CoreException(f"the credential plugin {command} failed: {error} {hint}".strip()) from error
    if done.rc:
        complaint = scrub(done.stderr.strip(), set(kubeconfig_secrets(plugin)))
        raise CoreException(f"the credential plugin {command} failed with exit code {done.rc}: {complaint}")
    try:
        return _plugin_proof(json.loads(done.stdout))
    except ValueError as error:
        raise CoreException(f"the credential plugin {command} printed no valid ExecCredential: {error}") from None


def _exec_info(plugin: Object, cluster: Entry) -> Object:
    spec: Object = {"interactive": False}
    if plugin.get("provideClusterInfo"):
        shared = ("server", "tls-server-name", "insecure-skip-tls-verify", "certificate-authority-data", "proxy-url")
        spec["cluster"] = without_none({key: cluster.values.get(key) for key in shared})
        if authority := cluster.path("certificate-authority"):
            spec["cluster"]["certificate-authority-data"] = base64.b64encode(read_file(authority)).decode()
        for extension in cluster.values.get("extensions") or []:
            if dig(extension, "name") == "client.authentication.k8s.io/exec":
                spec["cluster"]["config"] = extension.get("extension")
    return {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}


def _plugin_proof(answer: object) -> Proof:
    token, certificate, key, expiry = (
        dig(answer, "status", name)
        for name in ("token", "clientCertificateData", "clientKeyData", "expirationTimestamp")
    )
    if not token and not (certificate and key):
        raise ValueError("its status holds neither a token nor a certificate and key")
    expires = math.inf
    if expiry:
        expires = datetime.datetime.strptime(re.sub(r"\.\d+", "", str(expiry)), "%Y-%m-%dT%H:%M:%S%z").timestamp()
    certificate, key = (Pem(data=pem.encode()) if pem else None for pem in (certificate, key))
    return Proof(bearer(token) if token else None, certificate, key, expires)


def _from_provider(user: Entry, persist: bool) -> Proof:
    """Leave the legacy providers, oidc and gcp, to the kubernetes package. It refreshes `provider` in place."""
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
    return Proof(authorization)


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
