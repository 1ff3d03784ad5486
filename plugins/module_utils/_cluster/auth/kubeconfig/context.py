"""Finds the cluster, user and namespace of a kubeconfig's context.

The kubernetes package can do this too, but takes longer to import than most tasks take to run, ignores `as:`, goes on
without credentials when a plugin fails, and leaves decoded keys on disk.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from ...._objects.input.limits import read_file
from ...._runtime.errors import CoreException
from .files import Entry, Kubeconfig

_SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


@dataclass(frozen=True)
class Context:
    cluster: Entry = field(default_factory=Entry)
    user: Entry = field(default_factory=Entry)
    namespace: str | None = None


def select_context(kubeconfig: Kubeconfig, name: str | None) -> Context:
    """Return the named context, or else the current one."""
    name = name or kubeconfig.last_current_context
    if not name:
        raise CoreException("Invalid kube-config file. It sets no current-context, and no context was given.")
    context = _required(kubeconfig, "context", name).values
    cluster = _required(kubeconfig, "cluster", context.get("cluster"))
    if not cluster.values.get("server"):
        raise CoreException(f"Invalid kube-config file. The cluster {cluster.name} has no server.")
    # As for kubectl, a context without a known user is anonymous, or leaves the credentials to the options.
    user = kubeconfig.find("user", context.get("user")) or Entry()
    return Context(cluster, user, str(context["namespace"]) if context.get("namespace") else None)


def in_cluster_context() -> Context | None:
    """Return the service account of the pod that this runs in, if it does."""
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
    token, authority, namespace = (f"{_SERVICE_ACCOUNT}/{name}" for name in ("token", "ca.crt", "namespace"))
    if not (host and port and os.path.isfile(token) and os.path.isfile(authority)):
        return None
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return Context(
        Entry(values={"server": server, "certificate-authority": authority}),
        Entry(values={"tokenFile": token}),
        read_file(namespace).decode().strip() if os.path.isfile(namespace) else None,
    )


def _required(kubeconfig: Kubeconfig, kind: str, name: object) -> Entry:
    entry = kubeconfig.find(kind, name)
    if entry is None:
        raise CoreException(f"Invalid kube-config file. Expected object with name {name} in {kind}s list")
    return entry
