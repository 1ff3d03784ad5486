"""What a task, and the environment, say about the cluster and the user."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ansible.module_utils.parsing.convert_bool import BOOLEANS_FALSE

from ..._objects.arg_specs import AUTH_ARG_SPEC
from ..._runtime.errors import CoreException
from ..._runtime.module import Options, Params, as_boolean
from .kubeconfig import split_paths

# What every member of the k8s action group accepts.
CONNECTION_OPTIONS: Options = {
    **AUTH_ARG_SPEC,
    "request_timeout": {"type": "float"},
    "retry_timeout": {"type": "float"},
    "use_context_namespace": {"type": "bool", "default": False},
}

_SECONDS = re.compile(r"\d+\.?\d*|\.\d+")


@dataclass(frozen=True, repr=False)
class ConnectionOptions:
    """None stands for an option that is not set."""

    kubeconfig: str | Mapping[str, Any] | None = None
    context: str | None = None
    host: str | None = None
    api_key: str | None = None
    username: str | None = None
    password: str | None = None
    validate_certs: bool | None = None
    ca_cert: str | None = None
    client_cert: str | None = None
    client_key: str | None = None
    proxy: str | None = None
    no_proxy: str | None = None
    proxy_headers: Mapping[str, str | None] = field(default_factory=dict)
    persist_config: bool | None = None
    impersonate_user: str | None = None
    impersonate_groups: list[str] | None = None
    request_timeout: float | None = None
    retry_timeout: float | None = None
    use_context_namespace: bool | None = None
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)
    # Only a variable of helm sets this.
    server_name: str | None = None
    # Whether helm or kubectl sends the requests. They take the kubeconfig's certificate authority even beside complete
    # options, and send no credentials over plain HTTP.
    is_for_program: bool = False

    @classmethod
    def of(
        cls, *sources: Params, defaults: Params | None = None, environment: Mapping[str, str] | None = None
    ) -> ConnectionOptions:
        """Take each option from the first source that has it, else from its K8S_AUTH variable, else from `defaults`."""
        environment = environment or os.environ
        values: dict[str, Any] = {"environment": environment}
        for name, option in CONNECTION_OPTIONS.items():
            spellings = (name, *option.get("aliases", ()))
            given = [source.get(spelling) for source in sources for spelling in spellings]
            candidates = (*given, _from_environment(environment, name, spellings), (defaults or {}).get(name))
            converted = (_converted(name, value) for value in candidates)
            values[name] = next((value for value in converted if value is not None), None)
        return cls(**values)

    def __post_init__(self) -> None:
        if self.kubeconfig and not isinstance(self.kubeconfig, (str, Mapping)):
            problem = f"a string or dict expected, but got {type(self.kubeconfig)} instead"
            raise CoreException(f"Error while reading kubeconfig parameter - {problem}")
        if self.request_timeout == 0:
            raise CoreException("request_timeout must be a positive number of seconds, not 0")

    @property
    def is_complete(self) -> bool:
        """Whether the options name both a server and a user."""
        has_user = self.api_key or (self.username and self.password) or (self.client_cert and self.client_key)
        return bool(self.host and has_user)

    @property
    def kubeconfig_paths(self) -> list[str]:
        """The files to read. There are none if the kubeconfig is given as a mapping."""
        if isinstance(self.kubeconfig, Mapping):
            return []
        if self.kubeconfig:
            return split_paths(os.path.expandvars(self.kubeconfig))
        home = self.environment.get("HOME") or "~"
        return split_paths(self.environment.get("KUBECONFIG") or os.path.join(home, ".kube", "config"))


def _from_environment(environment: Mapping[str, str], name: str, spellings: tuple[str, ...]) -> Any:
    option = CONNECTION_OPTIONS[name]
    if name == "use_context_namespace":
        return None
    if name == "proxy_headers":
        return {part: environment.get(f"K8S_AUTH_PROXY_HEADERS_{part.upper()}") for part in option["options"]}
    for spelling in spellings:
        text = environment.get(f"K8S_AUTH_{spelling.upper()}")
        if text and option["type"] == "bool":
            # Fewer words than Ansible knows: a variable that says `off` does not switch verification off.
            return text.lower() not in ("0", "false", "no")
        if text:
            return text
    return None


def _converted(name: str, value: Any) -> Any:
    """Lookups, inventories and variables give text where a module's options have been converted already."""
    kind = CONNECTION_OPTIONS[name]["type"]
    if name in ("kubeconfig", "api_key") and not value:
        return None  # As in kubectl, an empty one does not hide the variable, which may name another cluster or user.
    if kind == "float" and value is not None:
        return _as_seconds(name, value)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str):
        return value
    if kind == "bool":
        return _as_boolean(name, value)
    if kind == "list":
        return [item.strip() for item in value.split(",") if item.strip()]
    if kind == "path":
        return os.path.expanduser(value)
    return value


def _as_seconds(name: str, value: object) -> float:
    if not _SECONDS.fullmatch(str(value)):
        raise CoreException(f"{name} must be a positive number of seconds, not {value}")
    return float(str(value))


def _as_boolean(name: str, text: str) -> bool | None:
    if not text.strip():
        return None
    if name == "validate_certs":
        return text.lower().strip() not in BOOLEANS_FALSE  # Only a clear "no" switches verification off.
    return as_boolean(name, text)
