#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_registry_auth
short_description: Log in to or out of an OCI registry with Helm
description:
  - Runs C(helm registry login) or C(helm registry logout) on the host that runs the task.
  - The task is changed if the registry's entry in helm's configuration has changed. If a credential store keeps the
    password, the module cannot see that entry, and the task is always changed.
requirements:
  - helm >= 3.8.0
extends_documentation_fragment:
  - kubernetes.core.attributes
attributes:
  check_mode:
    details: The registry is not contacted, so the password is not verified.
options:
  binary_path:
    description: The path of the helm program. By default, helm is looked for on E(PATH).
    type: path
  host:
    description: The registry's host name, with its port if it has one.
    type: str
    required: true
    aliases: [registry_url]
  state:
    description: V(present) logs in, and V(absent) logs out.
    type: str
    default: present
    choices: [present, absent]
  username:
    description: The user name to log in with. It requires O(password).
    type: str
    aliases: [repo_username]
  password:
    description: The password or token. Helm reads it from standard input, and stores it in its own configuration.
    type: str
    aliases: [repo_password]
  ca_file:
    description: The path of the CA certificates that verify the registry.
    type: path
  cert_file:
    description: The path of a client certificate to present to the registry.
    type: path
  key_file:
    description: The path of the private key for O(cert_file).
    type: path
  insecure:
    description: Whether to skip verifying the registry's certificate.
    type: bool
    default: false
  plain_http:
    description:
      - Whether to reach the registry over plain HTTP. With a helm older than 3.18.0, the task warns and ignores it.
    type: bool
    default: false
seealso:
  - module: kubernetes.core.helm
  - module: kubernetes.core.helm_pull
  - module: kubernetes.core.helm_repository
"""

EXAMPLES = r"""
- name: Log in
  kubernetes.core.helm_registry_auth:
    host: registry.example.com
    username: deploy
    password: "{{ registry_token }}"
"""

RETURN = r"""
command:
  description: The helm command line, which holds no password.
  returned: always
  type: str
stdout:
  description: What helm printed on standard output.
  returned: unless in check mode
  type: str
stderr:
  description: What helm printed on standard error.
  returned: unless in check mode
  type: str
stdout_lines:
  description: The lines of RV(stdout).
  returned: with RV(stdout)
  type: list
  elements: str
stderr_lines:
  description: The lines of RV(stderr).
  returned: with RV(stderr)
  type: list
  elements: str
failed:
  description: Whether the task failed.
  returned: always
  type: bool
"""

import base64
import json
from dataclasses import dataclass, field
from typing import Any

from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.binary import BINARY_OPTIONS, Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.command import (
    PlainOptions,
    joined,
    operands_first,
    refuse_empty,
    switch,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.versions import MINIMUM_VERSIONS
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import dig
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **BINARY_OPTIONS,
        "host": {"type": "str", "required": True, "aliases": ["registry_url"]},
        "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
        "username": {"type": "str", "aliases": ["repo_username"]},
        "password": {"type": "str", "no_log": True, "aliases": ["repo_password"]},
        "ca_file": {"type": "path"},
        "cert_file": {"type": "path"},
        "key_file": {"type": "path"},
        "insecure": {"type": "bool", "default": False},
        "plain_http": {"type": "bool", "default": False},
    },
    required_together=[("username", "password")],
)

_DOCKER_HUB = {"index.docker.io": "docker.io", "registry-1.docker.io": "docker.io"}


@dataclass(frozen=True)
class RegistryOptions(PlainOptions):
    binary_path: str | None
    host: str
    state: str
    username: str | None
    password: str | None = field(repr=False)
    ca_file: str | None
    cert_file: str | None
    key_file: str | None
    insecure: bool
    plain_http: bool


def run(module: Module) -> Result:
    options = RegistryOptions.of(module.params)
    refuse_empty("host", options.host)
    helm = Helm(options.binary_path)
    helm.require_supported(MINIMUM_VERSIONS["registry"])
    configuration = helm.settings["HELM_REGISTRY_CONFIG"]
    if options.state == "present":
        return _log_in(module, helm, options, configuration)
    return _log_out(module, helm, options.host, configuration)


def _log_in(module: Module, helm: Helm, options: RegistryOptions, configuration: str) -> Result:
    words = ["registry", "login", *operands_first(_login_flags(module, helm, options), options.host)]
    before = _stored_logins(configuration, options.host)
    if module.check_mode:
        is_stored = before is not None and _encoded_login(options) in before
        return {"changed": not is_stored, "command": helm.planned(*words).command}
    call = helm.run(*words, stdin=options.password or "")
    after = _stored_logins(configuration, options.host)
    # A login that the file does not show went to a credential store, where a change cannot be seen.
    return {"changed": not after or before != after, **call.fields}


def _log_out(module: Module, helm: Helm, host: str, configuration: str) -> Result:
    words = ["registry", "logout", *operands_first([], host)]
    before = _stored_logins(configuration, host)
    if module.check_mode:
        return {"changed": before is None or bool(before), "command": helm.planned(*words).command}
    call = helm.attempt(*words)
    if call.rc and "Error: not logged in" in call.stderr:
        return {"changed": False, **call.fields}
    helm.checked(call)
    after = _stored_logins(configuration, host)
    return {"changed": after is None or before != after, **call.fields}


def _login_flags(module: Module, helm: Helm, options: RegistryOptions) -> list[str]:
    flags = [
        *joined("--username", options.username),
        *switch("--password-stdin", options.password),
        *switch("--insecure", options.insecure),
        *joined("--key-file", options.key_file),
        *joined("--cert-file", options.cert_file),
        *joined("--ca-file", options.ca_file),
    ]
    if options.plain_http:
        if warning := helm.too_old_for("plain_http option"):
            module.warn(warning)
        else:
            flags.append("--plain-http")
    return flags


def _encoded_login(options: RegistryOptions) -> str:
    return base64.b64encode(f"{options.username}:{options.password}".rstrip("\r\n").encode()).decode()


def _stored_logins(path: str, host: str) -> list[str] | None:
    """Return what helm's configuration holds for the host, or None if it is unreadable or uses a credential store."""
    try:
        with open(path, "rb") as file:
            configuration = json.loads(file.read() or "{}")
    except FileNotFoundError:
        return []
    except (OSError, ValueError):
        return None

    def entries(section: str) -> list[Any]:
        return [entry for key, entry in (dig(configuration, section) or {}).items() if _host(key) == _host(host)]

    if dig(configuration, "credsStore") or entries("credHelpers"):
        return None
    return sorted(str(dig(entry, "identitytoken") or dig(entry, "auth")) for entry in entries("auths"))


def _host(address: str) -> str:
    name = address.rpartition("://")[2].partition("/")[0]
    return _DOCKER_HUB.get(name, name)


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
