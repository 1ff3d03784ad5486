"""Tells helm how to reach the cluster, through its environment alone."""

from __future__ import annotations

import functools
import os
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ansible.module_utils.common.parameters import env_fallback

from ..._cluster.auth.kubeconfig.files import Kubeconfig, default_paths, join_paths, split_paths
from ..._runtime.data import Object, without_none
from ..._runtime.errors import CoreException
from ..._runtime.files import write_private
from ..._runtime.module import Module, Options
from ..._runtime.store import RunStore
from ..chart.values import encode
from .binary import BINARY_OPTIONS, Call, Helm
from .command import Word, expand, read_options

if TYPE_CHECKING:
    from ..._cluster.auth.helm_token import HelmToken

CONNECTION_OPTIONS: Options = {
    **BINARY_OPTIONS,
    "kubeconfig": {"type": "raw", "aliases": ["kubeconfig_path"], "fallback": (env_fallback, ["K8S_AUTH_KUBECONFIG"])},
    "context": {"type": "str", "aliases": ["kube_context"], "fallback": (env_fallback, ["K8S_AUTH_CONTEXT"])},
    "host": {"type": "str", "fallback": (env_fallback, ["K8S_AUTH_HOST"])},
    "api_key": {"type": "str", "no_log": True, "fallback": (env_fallback, ["K8S_AUTH_API_KEY"])},
    "ca_cert": {"type": "path", "aliases": ["ssl_ca_cert"], "fallback": (env_fallback, ["K8S_AUTH_SSL_CA_CERT"])},
    "validate_certs": {
        "type": "bool",
        "default": True,
        "aliases": ["verify_ssl"],
        "fallback": (env_fallback, ["K8S_AUTH_VERIFY_SSL"]),
    },
}
CONNECTION_EXCLUSIVE = [("context", "ca_cert")]

_READING_COMMANDS = ("get", "history", "list", "status")
_REFUSAL = re.compile("unauthorized|forbidden|provide credentials|must be logged in", re.IGNORECASE)


@dataclass(frozen=True)
class ConnectionOptions:
    binary_path: str | None
    kubeconfig: object = field(repr=False)
    context: str | None
    host: str | None
    api_key: str | None = field(repr=False)
    ca_cert: str | None
    validate_certs: bool


class _HelmWithLogin(Helm):
    """Gives the run's token to calls that only read. A call that writes may outlast it, and so runs the plugin."""

    def attempt(self, *words: Word, stdin: str = "") -> Call:
        token = self._token if _only_reads(words) else None
        if token is None:
            return super().attempt(*words, stdin=stdin)
        call = self._attempt_with(token.current(), words, stdin)
        if call.rc and _REFUSAL.search(call.stderr) and token.renew():
            return self._attempt_with(token.current(), words, stdin)
        return call

    def _attempt_with(self, token: str | None, words: tuple[Word, ...], stdin: str) -> Call:
        plain = self.environment
        self.environment = {**plain, "HELM_KUBETOKEN": token} if token else plain
        try:
            return super().attempt(*words, stdin=stdin)
        finally:
            self.environment = plain

    @functools.cached_property
    def _token(self) -> HelmToken | None:
        store = RunStore.from_environment()
        if store is None:
            return None
        from ..._cluster.auth.helm_token import helm_token

        return helm_token({**os.environ, **self.environment}, store)


def _only_reads(words: tuple[Word, ...]) -> bool:
    return words[0] in _READING_COMMANDS or "--dry-run=server" in words


def connect(module: Module, namespace: str | None = None) -> Helm:
    options = read_options(ConnectionOptions, module.params)
    helm = _HelmWithLogin(options.binary_path)
    variables = {
        "HELM_NAMESPACE": namespace,
        "HELM_KUBECONTEXT": options.context,
        "HELM_KUBEAPISERVER": options.host,
        "HELM_KUBETOKEN": options.api_key,
        "HELM_KUBECAFILE": options.ca_cert,
    }
    environment = {name: value for name, value in variables.items() if value}
    if not options.validate_certs:
        environment["HELM_KUBEINSECURE_SKIP_TLS_VERIFY"] = "true"
    paths = _kubeconfig_paths(module, options.kubeconfig)
    if settings := _settings_for_old_helm(helm, options):
        paths = [write_private(module.tmpdir, encode(_kubeconfig_with(settings, paths)))]
    if paths:
        environment["KUBECONFIG"] = join_paths(paths)
    helm.environment = environment
    return helm


def _kubeconfig_paths(module: Module, kubeconfig: object) -> list[str]:
    if not kubeconfig:
        return []
    if isinstance(kubeconfig, dict):
        return [write_private(module.tmpdir, encode(kubeconfig))]
    if not isinstance(kubeconfig, str):
        raise CoreException(f"kubeconfig must be a path or a dictionary, not {type(kubeconfig).__name__}")
    paths = [os.path.abspath(expand(part)) for part in split_paths(kubeconfig)]
    # Helm would pass over missing files in silence, and try whatever cluster it finds by default.
    if not any(map(os.path.exists, paths)):
        raise CoreException(f"Could not read the kubeconfig: No such file or directory: {join_paths(paths)}")
    return paths


def _settings_for_old_helm(helm: Helm, options: ConnectionOptions) -> Object:
    """Return the cluster settings that this helm takes only from a kubeconfig. None removes a setting."""
    settings: Object
    if not options.validate_certs and not helm.is_at_least("3.10.0"):
        settings = {"insecure-skip-tls-verify": True, "certificate-authority": None}
    elif options.ca_cert and not helm.is_at_least("3.5.0"):
        settings = {"certificate-authority": os.path.abspath(options.ca_cert)}
    else:
        return {}
    settings["certificate-authority-data"] = None
    if options.host:
        settings["server"] = options.host
    return settings


def _kubeconfig_with(settings: Object, paths: list[str]) -> Object:
    """Return the files as one kubeconfig, in which every cluster has these settings."""
    merged: Object = {"apiVersion": "v1", "kind": "Config"}
    if not paths and "server" in settings:
        merged["clusters"] = [{"name": "generated", "cluster": without_none(settings)}]
        merged["contexts"] = [{"name": "generated", "context": {"cluster": "generated"}}]
        return {**merged, "current-context": "generated"}
    kubeconfig = Kubeconfig.load(paths or default_paths(os.environ))
    for kind in ("cluster", "user", "context"):
        overrides = settings if kind == "cluster" else {}
        merged[f"{kind}s"] = [
            {"name": entry.name, kind: without_none({**entry.with_absolute_paths(), **overrides})}
            for entry in kubeconfig.entries(kind)
        ]
    return {**merged, "current-context": kubeconfig.first_current_context or ""}
