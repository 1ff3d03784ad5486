"""The host variables that make the kubectl connection reach the cluster that an inventory listed, as the same user."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from typing import Any

from ansible import template

from ..module_utils._cluster.auth.context import Context
from ..module_utils._cluster.auth.credentials import without_login
from ..module_utils._cluster.auth.options import ConnectionOptions
from ..module_utils._runtime.data import Object, dig
from ..module_utils._runtime.masking.credentials import url_password
from ._plain import is_vaulted_text

_VARIABLES = {
    "kubeconfig": "ansible_kubectl_kubeconfig",
    "context": "ansible_kubectl_context",
    "host": "ansible_kubectl_host",
    "username": "ansible_kubectl_username",
    "validate_certs": "ansible_kubectl_validate_certs",
    "ca_cert": "ansible_kubectl_ca_cert",
    "client_cert": "ansible_kubectl_client_cert",
    "client_key": "ansible_kubectl_client_key",
}
_SECRET_VARIABLES = {"api_key": "ansible_kubectl_api_key", "password": "ansible_kubectl_password"}
# From ansible-core 2.19, text is a template only if it is marked as one. Before, it is unless it is marked.
_mark_template = getattr(template, "trust_as_template", None)


def connection_variables(options: ConnectionOptions, context: Context, source: Mapping[str, Any]) -> Object:
    """`source` is the inventory's file as it was read. What the connection finds in the environment is left there."""
    values = {name: getattr(options, name) for name in _VARIABLES}
    # The pods stay in the cluster that listed them, even if the current context changes during the run.
    values["context"] = context.name or None
    if options.host:
        values["host"] = without_login(context.server)
    if options.is_complete:
        values["kubeconfig"] = os.devnull
    variables = {_VARIABLES[name]: as_data(value) for name, value in values.items() if value is not None}
    variables["ansible_connection"] = "kubernetes.core.kubectl"
    if isinstance(values["kubeconfig"], Mapping):
        variables["ansible_kubectl_kubeconfig"] = _deferred(source, "kubeconfig")
    for name, variable in _SECRET_VARIABLES.items():
        if source.get(name):
            variables[variable] = _deferred(source, name)
    if proxy_variables := _proxy_variables(options, source):
        variables["ansible_kubectl_local_env_vars"] = proxy_variables
    # The connection reads the K8S_AUTH variables itself.
    impersonation = [f"--as={options.impersonate_user}"] if source.get("impersonate_user") else []
    if source.get("impersonate_groups"):
        impersonation += [f"--as-group={group}" for group in options.impersonate_groups or ()]
    if impersonation:
        variables["ansible_kubectl_extra_args"] = as_data(shlex.join(impersonation))
    return variables


def as_data(value: Any) -> Any:
    """Keep Ansible from rendering text such as a pod's annotation, which would run its author's code here."""
    if _mark_template is not None:
        return value
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(value)


def _proxy_variables(options: ConnectionOptions, source: Mapping[str, Any]) -> Object:
    """A password is not stored, but read again from where it was given."""
    variables = {}
    if source.get("proxy"):
        has_password = url_password(options.proxy)
        variables["K8S_AUTH_PROXY"] = _deferred(source, "proxy") if has_password else as_data(options.proxy)
    if source.get("no_proxy"):
        variables["K8S_AUTH_NO_PROXY"] = as_data(options.no_proxy)
    if dig(source, "proxy_headers", "proxy_basic_auth"):
        variables["K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH"] = _deferred(source, "proxy_headers", "proxy_basic_auth")
    return variables


def _deferred(source: Mapping[str, Any], *keys: str) -> object:
    """Return a value that a listing of the inventory does not show: the vaulted one, or how to read the plain one."""
    if _is_vaulted(value := dig(source, *keys)):
        return value
    return _expression(f"(lookup('ansible.builtin.file', inventory_file) | from_yaml).{'.'.join(keys)}")


def _is_vaulted(value: object) -> bool:
    if isinstance(value, Mapping):
        return any(map(_is_vaulted, value.values()))
    if isinstance(value, list):
        return any(map(_is_vaulted, value))
    return is_vaulted_text(value)


def _expression(code: str) -> object:
    text = "{{ " + code + " }}"
    return _mark_template(text) if _mark_template is not None else text
