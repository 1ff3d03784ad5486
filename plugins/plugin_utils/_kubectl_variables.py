"""The host variables that make the kubectl connection reach the cluster that an inventory listed, as the same user."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from typing import Any

from ansible import template

from ..module_utils._cluster.auth.kubeconfig.files import Kubeconfig, default_paths, split_paths
from ..module_utils._cluster.auth.settings import Settings, given_options, is_complete
from ..module_utils._runtime.data import Object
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


def with_fixed_context(given: Object) -> Object:
    """Add the environment, and settle the kubeconfig and context, on which the modules and kubectl may disagree."""
    options = given_options(given)
    if is_complete(options):
        return {**options, "kubeconfig": os.devnull, "context": None}
    if options["context"] or isinstance(options["kubeconfig"], Mapping):
        return options
    paths = split_paths(str(options["kubeconfig"])) if options["kubeconfig"] else default_paths(os.environ)
    return {**options, "context": Kubeconfig.load(paths).first_current_context}


def connection_variables(options: Object, source: Mapping[str, Any], settings: Settings) -> Object:
    """`source` is the inventory's file as it was read. What the connection finds in the environment is left there."""
    variables = {variable: as_data(options[name]) for name, variable in _VARIABLES.items() if options[name] is not None}
    variables["ansible_connection"] = "kubernetes.core.kubectl"
    if options["host"]:
        variables["ansible_kubectl_host"] = as_data(settings.host)
    if isinstance(options["kubeconfig"], Mapping):
        variables["ansible_kubectl_kubeconfig"] = _deferred(source, "kubeconfig")
    for name, variable in _SECRET_VARIABLES.items():
        if source.get(name):
            variables[variable] = _deferred(source, name)
    if options["proxy"] and settings.proxy:
        proxy = _proxy_value(source, settings.proxy)
        variables["ansible_kubectl_local_env_vars"] = {"HTTPS_PROXY": proxy, "HTTP_PROXY": proxy}
    impersonation = [f"--as={options['impersonate_user']}"] if options["impersonate_user"] else []
    impersonation += [f"--as-group={group}" for group in options["impersonate_groups"] or []]
    if impersonation:
        variables["ansible_kubectl_extra_args"] = as_data(shlex.join(impersonation))
    return variables


def as_data(value: Any) -> Any:
    """Keep Ansible from rendering text such as a pod's annotation, which would run its author's code here."""
    if _mark_template is not None:
        return value
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(value)


def _proxy_value(source: Mapping[str, Any], proxy: str) -> object:
    """A URL with a password is not stored, but read again from where it was given."""
    if not url_password(proxy):
        return as_data(proxy)
    if source.get("proxy"):
        return _deferred(source, "proxy")
    return _expression("lookup('env', 'K8S_AUTH_PROXY')")


def _deferred(source: Mapping[str, Any], name: str) -> object:
    """Return a value that a listing of the inventory does not show: the vaulted one, or how to read the plain one."""
    if _is_vaulted(source[name]):
        return source[name]
    return _expression(f"(lookup('ansible.builtin.file', inventory_file) | from_yaml).{name}")


def _is_vaulted(value: object) -> bool:
    if isinstance(value, Mapping):
        return any(map(_is_vaulted, value.values()))
    if isinstance(value, list):
        return any(map(_is_vaulted, value))
    return is_vaulted_text(value)


def _expression(code: str) -> object:
    text = "{{ " + code + " }}"
    return _mark_template(text) if _mark_template is not None else text
