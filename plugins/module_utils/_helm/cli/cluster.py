"""Connects to the cluster that helm uses, as the user that helm is.

The k8s modules choose by other rules: they read more K8S_AUTH_* variables and none of helm's, prefer a pod's service
account to a kubeconfig, and take the last current-context of several files. So only helm's environment counts here.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from urllib.request import getproxies_environment

from ..._cluster.auth.kubeconfig.context import Context, in_cluster_context, select_context
from ..._cluster.auth.kubeconfig.files import Entry, Kubeconfig, default_paths
from ..._cluster.auth.options import CONNECTION_OPTIONS
from ..._cluster.auth.settings import Settings, settings_in_context
from ..._cluster.client.api import Api
from ..._runtime.data import Object, without_none
from ..._runtime.errors import CoreException
from ..._runtime.libraries import require
from ..._runtime.module import Module
from ..._runtime.store import RunStore
from .binary import Helm

# What helm takes for true in a variable.
_TRUE = ("1", "t", "T", "true", "True", "TRUE")
# Go programs never reach these through a proxy from the environment.
_LOOPBACK = "localhost,127.0.0.0/8,::1"


def environment_of(helm: Helm) -> dict[str, str]:
    return {name: value for name, value in {**os.environ, **helm.environment}.items() if value}


def connect_as(helm: Helm, module: Module) -> Api:
    require("urllib3", "1.26", reason="for drift, upgrade_crds and recover_pending_after")
    try:
        settings = helms_settings(environment_of(helm))
    except (CoreException, ValueError) as error:
        raise CoreException(f"Could not connect to the cluster that helm uses: {error}") from error
    return Api.open(settings, lambda: module.tmpdir, module.warn, bool(module.check_mode))


def helms_settings(environment: Mapping[str, str]) -> Settings:
    context = _context(environment)
    cluster = _overridden(context.cluster, _cluster_overrides(environment))
    user = _overridden(context.user, _user_overrides(environment))
    uses_tls = not str(cluster.values["server"]).startswith("http://")
    if not uses_tls:
        # Helm sends no credentials over plain HTTP. It still impersonates.
        user = Entry(values={key: value for key, value in user.values.items() if key.startswith("as")})
    if user.values.get("token") and user.values.get("tokenFile"):
        raise CoreException("the user has both a token and a tokenFile, and helm's versions differ in which they send")

    options: Object = {**dict.fromkeys(CONNECTION_OPTIONS), "proxy_headers": {}}
    proxies = getproxies_environment()
    if not cluster.values.get("proxy-url"):
        options["proxy"] = proxies.get("https" if uses_tls else "http")
        options["no_proxy"] = f"{proxies.get('no', '')},{_LOOPBACK}" if options["proxy"] else "*"
    return settings_in_context(options, Context(cluster, user), RunStore.from_environment(), lambda warning: None)


def _context(environment: Mapping[str, str]) -> Context:
    kubeconfig = Kubeconfig.load(default_paths(environment))
    if name := environment.get("HELM_KUBECONTEXT") or kubeconfig.first_current_context:
        return select_context(kubeconfig, name)
    if "HELM_KUBEAPISERVER" in environment:
        return Context()
    if own := in_cluster_context():
        # With a token of its own, helm does not read that of the service account.
        return replace(own, user=Entry()) if "HELM_KUBETOKEN" in environment else own
    raise CoreException("no kubeconfig sets a current-context, and neither context nor host was given")


def _overridden(entry: Entry, overrides: Object) -> Entry:
    """An override of None removes the setting."""
    return replace(entry, values=without_none({**entry.values, **overrides}))


def _cluster_overrides(environment: Mapping[str, str]) -> Object:
    overrides: Object = {}
    if server := environment.get("HELM_KUBEAPISERVER"):
        overrides.update({"server": server, "tls-server-name": None})
    if server_name := environment.get("HELM_KUBETLS_SERVER_NAME"):
        overrides["tls-server-name"] = server_name
    authority = environment.get("HELM_KUBECAFILE")
    is_insecure = environment.get("HELM_KUBEINSECURE_SKIP_TLS_VERIFY") in _TRUE
    if authority or is_insecure:
        overrides["certificate-authority"] = os.path.abspath(authority) if authority else None
        overrides["certificate-authority-data"] = None
        overrides["insecure-skip-tls-verify"] = is_insecure
    return overrides


def _user_overrides(environment: Mapping[str, str]) -> Object:
    groups = [group for group in environment.get("HELM_KUBEASGROUPS", "").strip(", ").split(",") if group]
    return without_none(
        {
            "token": environment.get("HELM_KUBETOKEN"),
            "as": environment.get("HELM_KUBEASUSER"),
            "as-groups": groups or None,
        }
    )
