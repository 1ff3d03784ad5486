"""The token that helm would get from the kubeconfig's credential plugin, taken from the run's login."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..._runtime.data import dig
from ..._runtime.errors import CoreException
from ..._runtime.store import RunStore
from .kubeconfig.context import Context, select_context
from .kubeconfig.files import Entry, Kubeconfig, default_paths

if TYPE_CHECKING:
    from .credential_plugin import PluginStatus
    from .login import Login


class HelmToken:
    def __init__(self, login: Login) -> None:
        self._login = login
        self._status: PluginStatus | None = None

    def current(self) -> str | None:
        """Return None if the plugin answers with a certificate, which helm has to get for itself."""
        if self._status is None or self._status.expires <= time.time():
            self._status = self._login.status()
        return None if self._status.certificate else self._status.token

    def renew(self) -> bool:
        """After a refusal, return whether it may have been for the age of the token."""
        if self._status is None or not self._status.reused:
            return False
        self._status = self._login.status()
        return True


def helm_token(environment: Mapping[str, str], store: RunStore) -> HelmToken | None:
    """Return None unless a helm with this environment is sure to log in through a plugin whose answer is shared."""
    if environment.get("HELM_KUBETOKEN") or environment.get("HELM_KUBEAPISERVER"):
        return None
    try:
        kubeconfig = Kubeconfig.load(default_paths(environment))
        context = select_context(kubeconfig, environment.get("HELM_KUBECONTEXT") or kubeconfig.first_current_context)
    except CoreException:  # Helm words its own error.
        return None
    settings = {name for name, value in context.user.values.items() if value}
    if settings != {"exec"} or not str(context.cluster.values["server"]).startswith("https:"):
        return None
    from .login import Login

    login = Login(_as_run_by_helm(context), store)
    return HelmToken(login) if login.is_shared else None


def _as_run_by_helm(context: Context) -> Context:
    """Helm runs the plugin in the working directory. Only a relative command starts at the kubeconfig's."""
    plugin = context.user.values["exec"]
    if "/" in str(dig(plugin, "command")):
        plugin = {**plugin, "command": os.path.join(context.user.directory, plugin["command"])}
    return Context(context.cluster, Entry(context.user.name, {"exec": plugin}))
