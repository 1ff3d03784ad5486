"""Hands kubectl a token or password without putting it among its arguments, which every local user can read."""

from __future__ import annotations

from collections.abc import Mapping

from ..module_utils._cluster.auth.kubeconfig.context import in_cluster_context
from ..module_utils._cluster.auth.kubeconfig.files import Kubeconfig
from ..module_utils._runtime.data import Object

_REPLACED_BY_LOGIN = ("token", "tokenFile", "username", "password", "exec", "auth-provider")


def login_overlay(kubeconfig: Kubeconfig, login: Mapping[str, str], has_server: bool) -> Object:
    """Return a kubeconfig that, listed before the given one, adds the login to whichever user kubectl picks.

    kubectl takes a user whole from the first file that has it, so certificates and `as` are carried over.
    """
    # A context without a user, or no context, makes kubectl look for the empty name.
    users: dict[str, Object] = {"": {}}
    for context in kubeconfig.entries("context"):
        users[str(context.values.get("user") or "")] = {}
    for user in kubeconfig.entries("user"):
        settings = user.with_absolute_paths()
        users[user.name] = {key: value for key, value in settings.items() if key not in _REPLACED_BY_LOGIN}
    overlay: Object = {"users": [{"name": name, "user": {**kept, **login}} for name, kept in users.items()]}
    # Left to find the cluster that it runs in, kubectl would take the pod's own token too.
    if kubeconfig.is_empty and not has_server and (own := in_cluster_context()):
        overlay["clusters"] = [{"name": "own", "cluster": own.cluster.values}]
        overlay["contexts"] = [{"name": "own", "context": {"cluster": "own", "namespace": own.namespace}}]
        overlay["current-context"] = "own"
    return {"apiVersion": "v1", "kind": "Config", **overlay}
