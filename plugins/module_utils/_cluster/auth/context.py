"""Chooses the cluster and the user, by the rules of client-go. Every module and plugin takes them from here.

The kubernetes package has other rules, takes longer to import than most tasks take to run, ignores `as:`, goes on
without credentials when a plugin fails, and leaves decoded keys on disk.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from ..._objects.input.limits import read_file
from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from .kubeconfig import Entry, Kubeconfig, join_paths
from .options import ConnectionOptions

_SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_CERTIFICATE = ("client-certificate", "client-certificate-data")
# The settings that make an Authorization header. Of those that a user has, the first counts.
_AUTHORIZATIONS = ("tokenFile", "token", "exec", "auth-provider", "username")
_CREDENTIALS = (*_CERTIFICATE, *_AUTHORIZATIONS, "password", "client-key", "client-key-data")


class NoCluster(CoreException):
    """Neither the options, nor a kubeconfig, nor a pod say where a cluster is."""


class UnknownContext(CoreException):
    pass


@dataclass(frozen=True)
class Context:
    name: str = ""
    cluster: Entry = field(default_factory=Entry)
    user: Entry = field(default_factory=Entry)
    namespace: str | None = None

    @property
    def server(self) -> str:
        return str(self.cluster.values.get("server") or "")

    @property
    def uses_tls(self) -> bool:
        return not self.server.lower().startswith("http://")


def choose_context(options: ConnectionOptions) -> Context:
    """Return the kubeconfig's context with the options laid over it. Its user has at most one Authorization."""
    stored = _stored_context(options)
    context = replace(stored, cluster=_cluster(stored.cluster, options))
    user = stored.user
    if options.api_key or options.is_complete:
        user = Entry()
    elif not context.uses_tls and (stored.uses_tls or options.is_for_program):
        # Credentials that are meant for a server with TLS do not travel in the clear.
        user = user.edited(dict.fromkeys(_CREDENTIALS))
    return replace(context, user=_with_one_authorization(user.edited(_user_settings(options))))


def _stored_context(options: ConnectionOptions) -> Context:
    # A variable that turned out empty must not send the task to whichever cluster is the current one.
    if options.host == "":
        raise CoreException("host is empty. Give it a value, or leave it out to take the kubeconfig's server.")
    if options.is_complete and not options.is_for_program:
        return Context()
    if options.context == "" and not options.is_complete:
        raise CoreException("context is empty. Give it a value, or leave it out to take the current context.")
    kubeconfig = _kubeconfig(options)
    name = options.context or kubeconfig.current_context
    if name and kubeconfig.contents:
        return _named_context(kubeconfig, name, needs_cluster=not options.host)
    if not name and not options.kubeconfig and (own := _context_of_pod(options.environment)):
        return own
    if options.host and (not name or options.is_complete):
        return Context()
    if kubeconfig.contents:
        raise CoreException("Invalid kube-config file. It sets no current-context, and no context was given.")
    message = f"Invalid kube-config file. No configuration found in {join_paths(options.kubeconfig_paths)}."
    raise CoreException(message) if options.kubeconfig else NoCluster(message)


def _kubeconfig(options: ConnectionOptions) -> Kubeconfig:
    if isinstance(options.kubeconfig, Mapping):
        return Kubeconfig({None: options.kubeconfig})
    paths = options.kubeconfig_paths
    if options.kubeconfig and not any(map(os.path.exists, paths)):
        raise CoreException(f"Invalid kube-config file. No such file or directory: {join_paths(paths)}")
    return Kubeconfig.load(paths)


def _named_context(kubeconfig: Kubeconfig, name: str, needs_cluster: bool) -> Context:
    context = kubeconfig.find("context", name)
    if context is None:
        raise UnknownContext(_missing("context", name))
    cluster = kubeconfig.find("cluster", context.values.get("cluster"))
    if cluster is None and needs_cluster:
        raise CoreException(_missing("cluster", context.values.get("cluster")))
    # A context without a known user is anonymous, or leaves the credentials to the options.
    user = kubeconfig.find("user", context.values.get("user"))
    namespace = context.values.get("namespace")
    return Context(str(name), cluster or Entry(), user or Entry(), str(namespace) if namespace else None)


def _missing(kind: str, name: object) -> str:
    return f"Invalid kube-config file. Expected object with name {name} in {kind}s list"


def _context_of_pod(environment: Mapping[str, str]) -> Context | None:
    """Return the service account of the pod that this runs in, if it does."""
    host, port = environment.get("KUBERNETES_SERVICE_HOST"), environment.get("KUBERNETES_SERVICE_PORT")
    token, authority, namespace_file = (f"{_SERVICE_ACCOUNT}/{name}" for name in ("token", "ca.crt", "namespace"))
    if not (host and port and os.path.isfile(token) and os.path.isfile(authority)):
        return None
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    namespace = environment.get("POD_NAMESPACE")
    if not namespace and os.path.isfile(namespace_file):
        namespace = read_file(namespace_file).decode().strip()
    return Context(
        cluster=Entry(values={"server": server, "certificate-authority": authority}),
        user=Entry(values={"tokenFile": token}),
        namespace=namespace,
    )


def _cluster(stored: Entry, options: ConnectionOptions) -> Entry:
    server = options.host or stored.values.get("server")
    if not server:
        raise CoreException(f"Invalid kube-config file. The cluster {stored.name} has no server.")
    settings: Object = {"server": _address(str(server))}
    if options.host or options.server_name:
        settings["tls-server-name"] = options.server_name
    settings["insecure-skip-tls-verify"] = None if _verifies(stored, options) else True
    settings.update(_file_setting("certificate-authority", options.ca_cert or None))
    if options.proxy:
        settings["proxy-url"] = options.proxy
    return stored.edited(settings)


def _address(server: str) -> str:
    address = server.strip().rstrip("/")
    url = urlsplit(address if "://" in address else f"https://{address}")
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise CoreException("the server's address must be an http or https URL")
    return url.geturl()


def _verifies(stored: Entry, options: ConnectionOptions) -> bool:
    if options.validate_certs is not None:
        return options.validate_certs
    return bool(options.ca_cert) or str(stored.values.get("insecure-skip-tls-verify")).lower() != "true"


def _user_settings(options: ConnectionOptions) -> Object:
    texts = {"token": options.api_key, "username": options.username, "password": options.password}
    return {
        **{key: text for key, text in texts.items() if text},
        **_file_setting("client-certificate", options.client_cert),
        **_file_setting("client-key", options.client_key),
    }


def _file_setting(key: str, path: str | None) -> Object:
    """A path replaces the kubeconfig's file or data. An empty one only removes them."""
    if path is None:
        return {}
    return {key: os.path.abspath(path) if path else None, f"{key}-data": None}


def _with_one_authorization(user: Entry) -> Entry:
    present = [key for key in _AUTHORIZATIONS if user.values.get(key)]
    # A token beside a token file stands in for it while the file cannot be read.
    if present[:2] == ["tokenFile", "token"] and not _has_content(user.path("tokenFile")):
        return _with_one_authorization(user.edited({"tokenFile": None}))
    unused = dict.fromkeys(present[1:])
    if present[:1] != ["username"] or any(map(user.values.get, _CERTIFICATE)):
        unused.update(username=None, password=None)
    return user.edited(unused)


def _has_content(path: str | None) -> bool:
    try:
        return bool(path and read_file(path).strip())
    except CoreException:
        return False
