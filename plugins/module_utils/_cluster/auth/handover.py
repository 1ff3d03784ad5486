"""Hands the chosen cluster and user to helm and kubectl, so that they do not choose for themselves."""

from __future__ import annotations

import json
import os
from urllib.parse import quote, urlsplit

from ..._runtime.data import Object, safe_as_yaml, without_none
from ..._runtime.errors import CoreException
from ..._runtime.files import write_private
from .context import Context
from .kubeconfig import join_paths
from .options import ConnectionOptions
from .proxy import choose_proxy, variable

_OWN_NAME = "kubernetes.core"


def program_environment(context: Context, options: ConnectionOptions, directory: str) -> dict[str, str]:
    """Write the context to a private kubeconfig in `directory`, and return the variables that lead to it.

    The user's own files are not listed beside it, because in Helm 3.9 the last file wins. Impersonation by option is
    left to the program's flags.
    """
    if not context.uses_tls and (options.api_key or options.password):
        raise CoreException(
            "helm and kubectl send no credentials to an http:// server, and so would not act as the given user. "
            "Use the server's https:// address, or leave the token or password out."
        )
    user = context.user
    name = context.name or options.context or _OWN_NAME
    users = [{"name": _OWN_NAME, "user": user.with_absolute_paths()}]
    chosen = {"cluster": _OWN_NAME, "user": _OWN_NAME, "namespace": context.namespace}
    user_files = []
    if user.values.get("auth-provider") and user.file:
        # The program saves a refreshed token to the file that defines the user, and the old one may then be void.
        name, users, user_files = _OWN_NAME, [], [os.path.abspath(user.file)]
        chosen["user"] = user.name
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "contexts": [{"name": name, "context": without_none(chosen)}],
        "clusters": [{"name": _OWN_NAME, "cluster": _cluster(context, options)}],
        "users": users,
    }
    path = write_private(directory, safe_as_yaml(json.dumps(config, ensure_ascii=False, default=str)).encode())
    environment = {"KUBECONFIG": join_paths([path, *user_files]), "HELM_KUBECONTEXT": name}
    if options.no_proxy:
        environment["NO_PROXY"] = f"{options.no_proxy},{variable('no_proxy', options.environment)}"
    return environment


def _cluster(context: Context, options: ConnectionOptions) -> Object:
    cluster = {**context.cluster.with_absolute_paths(), "proxy-url": _proxy_url(context, options)}
    if cluster.get("insecure-skip-tls-verify"):
        # The programs refuse a certificate authority that they are not to use.
        cluster.update({"certificate-authority": None, "certificate-authority-data": None})
    return without_none(cluster)


def _proxy_url(context: Context, options: ConnectionOptions) -> str | None:
    """The programs find a proxy of the environment themselves."""
    given = context.cluster.values.get("proxy-url")
    login = options.proxy_headers.get("proxy_basic_auth")
    proxy = choose_proxy(context.server, given, options.no_proxy) if given or login else None
    if proxy is None:
        return None
    url = urlsplit(proxy.replace("socks5h://", "socks5://"))
    if login:
        url = url._replace(netloc=f"{quote(login, safe=':')}@{url.netloc.rpartition('@')[2]}")
    return url.geturl()
