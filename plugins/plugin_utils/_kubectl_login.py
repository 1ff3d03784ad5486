"""Hands kubectl a token or password without putting it among its arguments, which every local user can read."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from ..module_utils._data import Object, dig
from ..module_utils.k8s._kubeconfig import Configs, Entry, in_cluster_context, read_files

_REPLACED = ("token", "tokenFile", "username", "password", "exec", "auth-provider")
_PATHS = ("client-certificate", "client-key")


def login_overlay(paths: Sequence[str], login: Mapping[str, str], has_server: bool) -> Object:
    """Return a kubeconfig that, listed before `paths`, gives the login to whichever user kubectl picks.

    kubectl takes a user whole from the first file that has it, so certificates and `as` are carried over.
    """
    configs = existing_configs(paths)
    # A context without a user, or no context, makes kubectl look for the empty name.
    named = [dig(entry, "context", "user") for file, config in configs for entry in config.get("contexts") or []]
    users: dict[str, Object] = {str(name or ""): {} for name in ("", *named)}
    for file, config in reversed(configs):
        for entry in config.get("users") or []:
            users[str(dig(entry, "name") or "")] = _kept(Entry(values=dig(entry, "user") or {}, file=file))
    overlay: Object = {"users": [{"name": name, "user": {**user, **login}} for name, user in users.items()]}
    # Left to find the cluster that it runs in, kubectl would take the pod's own token too.
    if not configs and not has_server and (own := in_cluster_context()):
        overlay["clusters"] = [{"name": "own", "cluster": own.cluster.values}]
        overlay["contexts"] = [{"name": "own", "context": {"cluster": "own", "namespace": own.namespace}}]
        overlay["current-context"] = "own"
    return {"apiVersion": "v1", "kind": "Config", **overlay}


def existing_configs(paths: Sequence[str]) -> Configs:
    """As kubectl does with a list, pass over the files that are missing or empty."""
    filled = [path for path in map(os.path.expanduser, paths) if os.path.isfile(path) and os.path.getsize(path)]
    return read_files(os.pathsep.join(filled)) if filled else []


def default_paths(environment: Mapping[str, str]) -> list[str]:
    home = environment.get("HOME") or os.path.expanduser("~")
    return (environment.get("KUBECONFIG") or os.path.join(home, ".kube", "config")).split(os.pathsep)


def _kept(user: Entry) -> Object:
    kept = {key: value for key, value in user.values.items() if key not in _REPLACED}
    return {**kept, **{key: user.path(key) for key in _PATHS if kept.get(key)}}
