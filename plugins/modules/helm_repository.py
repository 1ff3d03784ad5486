#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_repository
short_description: Add or remove a chart repository
description:
  - Manages an entry in helm's list of chart repositories on the host that runs the task.
  - If the task gives credentials or TLS settings that differ from those of an existing entry, the entry is updated. If
    the entry has another URL, the task fails unless O(force_update=true).
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
  - kubernetes.core.attributes.helm_group
attributes:
  check_mode:
    details: The repository is not contacted. On the controller, later M(kubernetes.core.helm) tasks can use its charts.
options:
  repo_name:
    description: The name of the repository, as it is used in a chart reference of the form C(repository/name).
    type: str
    required: true
    aliases: [name]
  repo_url:
    description: The URL of the repository. It is required when O(repo_state=present).
    type: str
    aliases: [url]
  repo_state:
    description: Whether the repository should be in helm's list.
    type: str
    default: present
    choices: [present, absent]
    aliases: [state]
  repo_username:
    description: The user name for basic authentication. It requires O(repo_password).
    type: str
    aliases: [username]
  repo_password:
    description: The password for basic authentication. Helm stores it in its own configuration.
    type: str
    aliases: [password]
  pass_credentials:
    description: Whether to send the credentials to another host too, when the repository's index points there.
    type: bool
    default: false
  insecure_skip_tls_verify:
    description: Whether to skip verifying the repository's certificate.
    type: bool
    default: false
    aliases: [skip_tls_certs_check]
  force_update:
    description:
      - Whether to write the entry every time, even over an entry with another URL. The task is then always changed.
    type: bool
    default: false
    aliases: [force]
seealso:
  - module: kubernetes.core.helm
  - module: kubernetes.core.helm_pull
  - module: kubernetes.core.helm_registry_auth
"""

EXAMPLES = r"""
- name: Add a private repository
  kubernetes.core.helm_repository:
    name: internal
    url: https://charts.example.com
    username: deploy
    password: "{{ charts_password }}"
"""

RETURN = r"""
command:
  description: The helm command line, with any password masked.
  returned: when helm added or removed the entry, or failed
  type: str
stdout:
  description: What helm printed on standard output.
  returned: when helm added or removed the entry, or failed
  type: str
stderr:
  description: What helm printed on standard error.
  returned: when helm added or removed the entry, or failed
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
repo_name:
  description: The name that was given.
  returned: when nothing had to change
  type: str
repo_url:
  description: The URL that was given, without trailing slashes.
  returned: when nothing had to change
  type: str
msg:
  description: The reason why the task failed.
  returned: failure
  type: str
"""

from dataclasses import dataclass, field

from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli import repositories
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.binary import Call, Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.command import (
    PlainOptions,
    joined,
    operands_first,
    refuse_empty,
    switch,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.connection import connected_spec
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.credentials import url_password
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, execute

SPEC = connected_spec(
    {
        "repo_name": {"type": "str", "required": True, "aliases": ["name"]},
        "repo_url": {"type": "str", "aliases": ["url"]},
        "repo_state": {"type": "str", "default": "present", "choices": ["present", "absent"], "aliases": ["state"]},
        "repo_username": {"type": "str", "aliases": ["username"]},
        "repo_password": {"type": "str", "no_log": True, "aliases": ["password"]},
        "pass_credentials": {"type": "bool", "default": False, "no_log": False},
        "insecure_skip_tls_verify": {"type": "bool", "default": False, "aliases": ["skip_tls_certs_check"]},
        "force_update": {"type": "bool", "default": False, "aliases": ["force"]},
    },
    required_together=[("repo_username", "repo_password")],
    required_if=[("repo_state", "present", ["repo_url"])],
)


@dataclass(frozen=True)
class RepositoryOptions(PlainOptions):
    binary_path: str | None
    repo_name: str
    repo_url: str | None
    repo_state: str
    repo_username: str | None
    repo_password: str | None = field(repr=False)
    pass_credentials: bool
    insecure_skip_tls_verify: bool
    force_update: bool


def run(module: Module) -> Result:
    options = RepositoryOptions.of(module.params)
    helm = Helm(options.binary_path)
    name = options.repo_name
    url = options.repo_url and options.repo_url.rstrip("/")
    known_url = _known_urls(helm).get(name)
    unchanged: Result = {"changed": False}
    if not module.check_mode:
        unchanged.update(repo_name=name, repo_url=url)

    if options.repo_state == "absent":
        if known_url is None:
            return unchanged
        if module.check_mode:
            return {"changed": True}
        return {"changed": True, **helm.run("repo", "rm", *operands_first([], name)).fields}

    refuse_empty("repo_name", name)
    entry, overwrite = _settings(options), options.force_update
    if known_url is not None and not overwrite:
        if known_url.rstrip("/") != url:
            raise CoreException(f"Repository already have a repository named {name}")
        stored = repositories.stored_entries(helm).get(name) if entry else None
        if stored is None or all(str(stored.get(key)) == str(value) for key, value in entry.items()):
            return unchanged
        entry, overwrite = {**stored, **entry}, True
    entry.update(name=name, url=url)
    if module.check_mode:
        repositories.plan_entry(entry)
        return {"changed": True}
    return {"changed": True, **_add(module, helm, entry, overwrite).fields}


def _known_urls(helm: Helm) -> dict[str, str]:
    call = helm.attempt("repo", "list", "--output=json")
    if call.rc and "no repositories to show" in call.stderr:
        return {}
    return {row["name"]: row["url"] for row in helm.parsed(call) or ()}


def _settings(options: RepositoryOptions) -> Object:
    """Return what the task sets, by the keys of helm's repositories file."""
    settings = {
        "username": options.repo_username,
        # As helm reads it from standard input.
        "password": (options.repo_password or "").rstrip("\r\n"),
        "pass_credentials_all": options.pass_credentials,
        "insecure_skip_tls_verify": options.insecure_skip_tls_verify,
    }
    return {key: value for key, value in settings.items() if value}


def _add(module: Module, helm: Helm, entry: Object, overwrite: bool) -> Call:
    if url_password(entry["url"]) or (entry.get("password") and not helm.supports("repo add --password-stdin")):
        return repositories.store_entry(module, helm, entry)
    words = [
        *joined("--username", entry.get("username")),
        *switch("--pass-credentials", entry.get("pass_credentials_all")),
        *switch("--insecure-skip-tls-verify", entry.get("insecure_skip_tls_verify")),
        *joined("--ca-file", entry.get("caFile")),
        *joined("--cert-file", entry.get("certFile")),
        *joined("--key-file", entry.get("keyFile")),
        *switch("--force-update", overwrite),
        *switch("--password-stdin", entry.get("username")),
    ]
    password = str(entry.get("password", ""))
    return helm.run("repo", "add", *operands_first(words, entry["name"], entry["url"]), stdin=password)


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
