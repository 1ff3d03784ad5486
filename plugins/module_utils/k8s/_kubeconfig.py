"""Finds the cluster, user and namespace of a kubeconfig's context.

The kubernetes package can do this too, but takes longer to import than most tasks take to run, ignores `as:`, goes on
without credentials when a plugin fails, and leaves decoded keys on disk.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Optional

from .._data import Object
from .._errors import CoreException
from .._kubeconfig_file import read_kubeconfig
from .._limits import read_file

_SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"

# Each with the file that it came from.
Configs = list[tuple[Optional[str], Object]]


@dataclass(frozen=True)
class Entry:
    """A cluster, user or context, with the file that defines it."""

    name: str = ""
    values: Object = field(default_factory=dict, repr=False)
    file: str | None = None

    @property
    def directory(self) -> str:
        return os.path.dirname(os.path.abspath(self.file)) if self.file else os.getcwd()

    def path(self, key: str) -> str | None:
        return os.path.join(self.directory, str(self.values[key])) if self.values.get(key) else None


@dataclass(frozen=True)
class Context:
    cluster: Entry = Entry()
    user: Entry = Entry()
    namespace: str | None = None


def load_context(kubeconfig: str | Mapping[str, Any] | None, name: str | None) -> Context:
    configs: Configs = [(None, dict(kubeconfig))] if isinstance(kubeconfig, Mapping) else read_files(kubeconfig)
    current = [config["current-context"] for file, config in configs if config.get("current-context")]
    if not name and not current:
        raise CoreException("Invalid kube-config file. It sets no current-context, and no context was given.")
    context = _named(configs, "context", name or current[-1]).values
    cluster = _named(configs, "cluster", context.get("cluster"))
    if not cluster.values.get("server"):
        raise CoreException(f"Invalid kube-config file. The cluster {cluster.name} has no server.")
    # As for kubectl, a context without a known user is anonymous, or leaves the credentials to the options.
    user = _find(configs, "user", context.get("user")) or Entry()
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


def read_files(paths: str | None) -> Configs:
    paths = paths or os.environ.get("KUBECONFIG") or "~/.kube/config"
    expanded = map(os.path.expanduser, paths.split(os.pathsep))
    configs: Configs = [(path, config) for path in expanded if (config := read_kubeconfig(path))]
    if not configs:
        raise CoreException(f"Invalid kube-config file. No configuration found in {paths}.")
    return configs


def _find(configs: Configs, section: str, name: object) -> Entry | None:
    for file, config in configs:
        entries = config.get(f"{section}s") or []
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise CoreException(f"Invalid kube-config file. {section}s must be a list of mappings.")
        for entry in entries:
            if str(entry.get("name")) == str(name):
                values = entry.get(section) or {}
                if not isinstance(values, dict):
                    raise CoreException(f"Invalid kube-config file. The {section} {name} must be a mapping.")
                return Entry(str(name), values, file)
    return None


def _named(configs: Configs, section: str, name: object) -> Entry:
    entry = _find(configs, section, name)
    if entry is None:
        raise CoreException(f"Invalid kube-config file. Expected object with name {name} in {section}s list")
    return entry
