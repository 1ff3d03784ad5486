"""Runs helm on the cluster, and as the user, that the k8s modules would choose."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ansible.module_utils.common.parameters import env_fallback

from ..._cluster.auth.connection import Connection
from ..._cluster.auth.context import NoCluster, UnknownContext, choose_context
from ..._cluster.auth.credentials import Credential
from ..._cluster.auth.handover import program_environment
from ..._cluster.auth.options import ConnectionOptions
from ..._cluster.client.api import Api
from ..._runtime.errors import CoreException
from ..._runtime.module import Module, Options, Spec
from .binary import BINARY_OPTIONS, Call, Helm
from .command import Word, refuse_empty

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

# Helm's own variables. They count where neither the option nor its K8S_AUTH variable is set.
_VARIABLES = {
    "context": "HELM_KUBECONTEXT",
    "host": "HELM_KUBEAPISERVER",
    "api_key": "HELM_KUBETOKEN",
    "ca_cert": "HELM_KUBECAFILE",
    "impersonate_user": "HELM_KUBEASUSER",
    "impersonate_groups": "HELM_KUBEASGROUPS",
}
_INSECURE = "HELM_KUBEINSECURE_SKIP_TLS_VERIFY"
# What helm takes for true in a variable.
_TRUE = ("1", "t", "T", "true", "True", "TRUE")

_READING_COMMANDS = ("get", "history", "list", "status")
_REFUSAL = re.compile("unauthorized|forbidden|provide credentials|must be logged in", re.IGNORECASE)


def connected_spec(options: Options, mutually_exclusive: Sequence[Sequence[str]] = (), **rest: Any) -> Spec:
    """Return the spec of a module that has the connection options beside its own."""
    return Spec({**CONNECTION_OPTIONS, **options}, [("context", "ca_cert"), *mutually_exclusive], **rest)


class ConnectedHelm(Helm):
    def __init__(self, binary_path: str | None, options: ConnectionOptions, namespace: str | None, tmpdir: str) -> None:
        super().__init__(binary_path)
        self.environment = _helm_variables(options, namespace)
        self._connection: Connection | None = None
        self._logs_in = False
        try:
            context = choose_context(options)
        except NoCluster:
            return  # The program may be a wrapper with a kubeconfig of its own, as that of MicroK8s is.
        self._connection = Connection.to(context, options)
        self._logs_in = bool(context.user.values.get("exec")) and not self._connection.certificate
        self.environment.update(program_environment(context, options, tmpdir))
        if options.host:
            self.environment[_VARIABLES["host"]] = context.server

    @classmethod
    def of(cls, module: Module, namespace: str | None = None) -> ConnectedHelm:
        refuse_empty("release_namespace", namespace)
        defaults = {option: os.environ.get(variable) or None for option, variable in _VARIABLES.items()}
        given = {name: module.params[name] for name in CONNECTION_OPTIONS}
        for name in ("context", "host"):
            # Ansible's fallback turns an empty variable into an empty option, which would be refused.
            if given[name] == os.environ.get(f"K8S_AUTH_{name.upper()}"):
                given[name] = None
        options = ConnectionOptions.of(given, defaults=defaults)
        # True is this option's default, so it leaves the matter to the kubeconfig.
        is_insecure = not options.validate_certs or os.environ.get(_INSECURE) in _TRUE
        options = replace(
            options,
            validate_certs=False if is_insecure else None,
            server_name=os.environ.get("HELM_KUBETLS_SERVER_NAME") or None,
            is_for_program=True,
        )
        try:
            return cls(given["binary_path"], options, namespace, module.tmpdir)
        except UnknownContext as error:
            # Playbooks look for helm's own words in `stderr`.
            context = f'context "{options.context}"' if options.context else "the current context"
            raise CoreException(error, command="", stdout="", stderr=f"Error: {context} does not exist\n") from error
        except ValueError as error:
            raise CoreException(f"Invalid connection settings: {error}") from error

    @property
    def connection(self) -> Connection:
        """For the requests that the module sends itself."""
        if self._connection is None:
            raise CoreException("Could not connect to the cluster that helm uses: no kubeconfig was found")
        return self._connection

    def api(self, module: Module) -> Api:
        return Api.open(self.connection, lambda: module.tmpdir, module.warn, bool(module.check_mode))

    def attempt(self, *words: Word, stdin: str = "") -> Call:
        """Calls that only read share one login. A call that writes may outlast a token, and so runs the plugin."""
        if not self._logs_in or not (words[0] in _READING_COMMANDS or "--dry-run=server" in words):
            return super().attempt(*words, stdin=stdin)
        credentials = self.connection.credentials
        credential = credentials.current()
        call = self._attempt_with(credential, words, stdin)
        if call.rc and credential.reused and _REFUSAL.search(call.stderr) and credentials.renew(credential):
            return self._attempt_with(credentials.current(), words, stdin)
        return call

    def _attempt_with(self, credential: Credential, words: tuple[Word, ...], stdin: str) -> Call:
        helm: Helm = self
        # A plugin's certificate cannot be passed on, so helm asks for it again.
        if credential.authorization and not credential.certificate:
            helm = self.with_environment(HELM_KUBETOKEN=credential.authorization.removeprefix("Bearer "))
        return Helm.attempt(helm, *words, stdin=stdin)


def _helm_variables(options: ConnectionOptions, namespace: str | None) -> dict[str, str]:
    """These repeat the options, so that they replace inherited variables and reach through a wrapper script."""
    values = {option: getattr(options, option) for option in _VARIABLES}
    values["impersonate_groups"] = ",".join(options.impersonate_groups or ())
    environment = {_VARIABLES[option]: value for option, value in values.items() if value}
    if namespace:
        environment["HELM_NAMESPACE"] = namespace
    if options.validate_certs is False:
        # Helm refuses a certificate authority that it is not to use.
        environment.update({_INSECURE: "true", _VARIABLES["ca_cert"]: ""})
    return environment
