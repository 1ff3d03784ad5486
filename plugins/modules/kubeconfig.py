#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: kubeconfig
short_description: Create and edit kubeconfig files
description:
  - Adds, changes and removes the clusters, users and contexts of a kubeconfig file. No cluster is contacted.
  - The file is replaced in one step, under a lock, so tasks that edit it at the same time lose none of their changes.
    A new file gets the mode C(0600). An existing one keeps its mode, owner, symbolic links and unknown keys, but not
    its comments. A file that can be written but not replaced, such as another owner's, is written in place.
  - Entries are not validated. Keys other than those listed here are written as given.
author: kubernetes.core contributors (!UNKNOWN)
requirements:
  - python >= 3.9
  - PyYAML >= 5.1
options:
  path:
    description: The file to read. A missing or empty one counts as a kubeconfig with no entries.
    type: str
    required: true
  dest:
    description:
      - The file to write, by default O(path). Its directory must exist.
      - What another file held before is replaced, not merged.
      - If O(path) does not exist and this file has entries that the task does not name, the task fails, because a
        mistyped O(path) would erase them. To start from nothing on purpose, set O(path=/dev/null).
    type: str
  clusters:
    description: Changes to the clusters. New entries go to the end.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name by which the entry is matched. An entry without one is ignored.
        type: str
      behavior:
        description: What to do with an entry of this name. Where there is none, all but V(remove) add it.
        type: str
        default: merge
        choices:
          merge:
            - Lay the given settings over the existing ones, at every depth. Lists are replaced.
            - A setting removes those that kubectl refuses beside it. For example, C(certificate-authority) removes
              C(certificate-authority-data), and C(token) removes C(username) and C(password).
          replace: Put the given entry in its place.
          keep: Leave it as it is.
          remove: Delete it.
      cluster:
        description: The settings of the cluster.
        type: dict
        suboptions:
          server:
            description: The URL of the API server.
            type: str
          certificate-authority:
            description: A file with the authorities that may sign the server's certificate.
            type: str
          certificate-authority-data:
            description: Those authorities themselves, in base64.
            type: str
          insecure-skip-tls-verify:
            description: Whether any certificate of the server is accepted.
            type: bool
          tls-server-name:
            description: The name to expect in the server's certificate.
            type: str
          proxy-url:
            description: A proxy that leads to the server.
            type: str
  users:
    description: Changes to the users. New entries go to the end.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name by which the entry is matched. An entry without one is ignored.
        type: str
      behavior:
        description: As O(clusters[].behavior).
        type: str
        default: merge
        choices: [merge, replace, keep, remove]
      user:
        description: The user's credentials, which are masked in logs and results.
        type: dict
        suboptions:
          token:
            description: A bearer token.
            type: str
          username:
            description: The name for HTTP Basic authentication.
            type: str
          password:
            description: The password for HTTP Basic authentication.
            type: str
          client-certificate:
            description: A file with the certificate to present.
            type: str
          client-certificate-data:
            description: That certificate itself, in base64.
            type: str
          client-key:
            description: A file with the certificate's key.
            type: str
          client-key-data:
            description: That key itself, in base64.
            type: str
          exec:
            description: A program that prints credentials.
            type: dict
          auth-provider:
            description: A built-in source of tokens, such as C(oidc).
            type: dict
  contexts:
    description: Changes to the contexts. New entries go to the end.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name by which the entry is matched. An entry without one is ignored.
        type: str
      behavior:
        description: As O(clusters[].behavior).
        type: str
        default: merge
        choices: [merge, replace, keep, remove]
      context:
        description: What the context joins.
        type: dict
        suboptions:
          cluster:
            description: The name of a cluster.
            type: str
          user:
            description: The name of a user.
            type: str
          namespace:
            description: The namespace for commands that name none.
            type: str
  current_context:
    description: The context to make the current one. It is not checked, nor cleared when its context is removed.
    type: str
  preferences:
    description: Preferences that replace the existing ones, unless they are empty.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Add a cluster and switch to it
  kubernetes.core.kubeconfig:
    path: ~/.kube/config
    clusters:
      - name: staging
        cluster:
          server: https://staging.example.com:6443
          certificate-authority: /etc/ssl/staging-ca.crt
    users:
      - name: deployer
        user:
          token: "{{ deployer_token }}"
    contexts:
      - name: staging
        context: {cluster: staging, user: deployer, namespace: shop}
    current_context: staging

- name: Write a copy without the administrator
  kubernetes.core.kubeconfig:
    path: ~/.kube/config
    dest: /srv/ci/kubeconfig
    users:
      - name: admin
        behavior: remove
"""

RETURN = r"""
kubeconfig:
  description: The whole resulting kubeconfig, with its credentials masked.
  returned: success
  type: dict
dest:
  description: The file that holds it.
  returned: success
  type: str
msg:
  description: Whether the file was updated.
  returned: always
  type: str
"""

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ansible_collections.kubernetes.core.plugins.module_utils._data import Object, same
from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._files import locked
from ansible_collections.kubernetes.core.plugins.module_utils._kubeconfig.edit import (
    SECTIONS,
    conflicting_keys,
    edited,
    unmentioned_entries,
)
from ansible_collections.kubernetes.core.plugins.module_utils._kubeconfig.files import read_kubeconfig, write_kubeconfig
from ansible_collections.kubernetes.core.plugins.module_utils._libraries import require
from ansible_collections.kubernetes.core.plugins.module_utils._masking.credentials import kubeconfig_secrets, scrub
from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute


def _given_secrets(params: Mapping[str, Any]) -> Iterator[str]:
    """Arguments that failed validation may have any name, and may still be text."""
    for name, value in params.items():
        items = value if isinstance(value, list) else [value]
        for item in items:
            if name in SECTIONS and isinstance(item, str):
                yield item
            else:
                yield from kubeconfig_secrets({name: item})


# The entries have no suboptions here, because any key must pass through.
SPEC = Spec(
    {
        "path": {"type": "str", "required": True},
        "dest": {"type": "str"},
        **{section: {"type": "list", "elements": "dict", "default": []} for section in SECTIONS},
        "current_context": {"type": "str"},
        "preferences": {"type": "dict", "default": {}},
    },
    more_secrets=_given_secrets,
)


def run(module: Module) -> Result:
    require("pyyaml")
    params = module.params
    if not params["path"]:
        raise CoreException("path is empty")
    path, dest = os.path.expanduser(params["path"]), os.path.expanduser(params["dest"] or params["path"])
    lock = contextlib.nullcontext() if module.check_mode else locked(dest)
    try:
        with lock:
            config, changed = _update(path, dest, params, module.check_mode)
    except OSError as error:
        raise CoreException(f"Failed to write kubeconfig: {error}") from error
    for conflict in conflicting_keys(config, params):
        module.warn(f"{conflict}, which kubectl refuses. Give only one of them.")
    return {
        "changed": changed,
        "kubeconfig": _masked(config),
        "dest": dest,
        "msg": "Kubeconfig file has been updated." if changed else "Kubeconfig file is already up to date.",
    }


def _masked(config: Object) -> Object:
    """Mask each credential only in the user or cluster that holds it: a password can also be part of a name."""

    def masked_fields(mapping: Any) -> Any:
        if not isinstance(mapping, dict):
            return mapping
        return {key: scrub(value, set(kubeconfig_secrets({key: value}))) for key, value in mapping.items()}

    sections = {name: config[name] for name in SECTIONS if isinstance(config.get(name), list)}
    masked_sections = {name: [masked_fields(entry) for entry in entries] for name, entries in sections.items()}
    return {**masked_fields(config), **masked_sections}


def _update(path: str, dest: str, changes: Mapping[str, Any], check_mode: bool) -> tuple[Object, bool]:
    existing = _load(path, "Failed to load existing kubeconfig")
    for section in SECTIONS:
        if not isinstance(existing.get(section) or [], list):
            raise CoreException(f"Failed to load existing kubeconfig: {section} in {path} is not a list")
    config = edited(existing, changes)
    previous = existing if dest == path else _load(dest, "Failed to read destination file")
    if not os.path.exists(path):
        _refuse_to_erase(path, dest, list(unmentioned_entries(previous, changes)))
    changed = not same(config, previous)
    if changed and not check_mode:
        write_kubeconfig(dest, config)
    return config, changed


def _refuse_to_erase(path: str, dest: str, entries: list[str]) -> None:
    if entries:
        raise CoreException(
            f"Failed to load existing kubeconfig: {path} does not exist, so writing {dest} would erase its "
            f"{', '.join(entries)}. Correct path, or set it to /dev/null to start from an empty kubeconfig."
        )


def _load(path: str, prefix: str) -> Object:
    try:
        return read_kubeconfig(path)
    except CoreException as error:
        raise CoreException(f"{prefix}: {error}") from error


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
