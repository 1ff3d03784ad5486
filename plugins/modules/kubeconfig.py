#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: kubeconfig
short_description: Create and edit kubeconfig files
description:
  - Adds, changes and removes the clusters, users and contexts of a kubeconfig file. The module does not contact any
    cluster.
  - The file is replaced atomically and under a lock, so tasks that edit it at the same time do not lose each other's
    changes. If the file is writable but cannot be replaced, for example because it belongs to another user, it is
    written in place.
  - A new file gets the mode C(0600). An existing file keeps its mode, its owner and any keys that this module does not
    know, and a symbolic link to it stays a link. Comments are lost.
  - The settings of an entry have the keys of a kubeconfig file, and are written as they are given.
requirements:
  - python >= 3.9
  - PyYAML >= 5.1
extends_documentation_fragment:
  - kubernetes.core.attributes
options:
  path:
    description: The kubeconfig file to read. A missing or empty file counts as a kubeconfig without entries.
    type: str
    required: true
  dest:
    description:
      - The file to write. The default is O(path). Its directory must exist.
      - If this is not the same file as O(path), its previous content is replaced, not merged.
      - Relative paths of certificates and keys are copied unchanged, and clients look for them beside this file.
      - The task fails if O(path) does not exist and this file has entries that the task does not name, because a typo
        in O(path) would erase them. To start from an empty kubeconfig on purpose, set O(path=/dev/null).
    type: str
  clusters:
    description: The clusters to add, change or remove. New entries are appended to the list.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name of the entry to add, change or remove. Every item needs one.
        type: str
      behavior:
        description:
          - What to do if the file already has an entry of this name. If it has none, every choice except V(remove) adds
            the entry.
        type: str
        default: merge
        choices:
          merge:
            - Merge the given settings into the existing entry, recursively. Lists are replaced.
            - Existing settings that kubectl does not accept together with a given one are removed. For example,
              C(certificate-authority) removes C(certificate-authority-data), and C(token) removes C(username) and
              C(password).
          replace: Replace the existing entry with the given one.
          keep: Leave the existing entry unchanged.
          remove: Remove the entry.
      cluster:
        description: The settings of the cluster.
        type: dict
        suboptions:
          server:
            description: The URL of the API server.
            type: str
          certificate-authority:
            description: The path of a file with the CA certificates that verify the API server.
            type: str
          certificate-authority-data:
            description: The CA certificates that verify the API server, in PEM format and encoded in base64.
            type: str
          insecure-skip-tls-verify:
            description: Whether clients skip the verification of the API server's certificate.
            type: bool
          tls-server-name:
            description: The host name that the API server's certificate must be valid for.
            type: str
          proxy-url:
            description: The URL of a proxy through which clients reach the API server.
            type: str
  users:
    description: The users to add, change or remove. New entries are appended to the list.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name of the entry to add, change or remove. Every item needs one.
        type: str
      behavior:
        description: What to do if the file already has a user of this name. See O(clusters[].behavior).
        type: str
        default: merge
        choices: [merge, replace, keep, remove]
      user:
        description: The credentials of the user. They are masked in logs and results.
        type: dict
        suboptions:
          token:
            description: A bearer token.
            type: str
          username:
            description: The user name for HTTP Basic authentication.
            type: str
          password:
            description: The password for HTTP Basic authentication.
            type: str
          client-certificate:
            description: The path of the client certificate.
            type: str
          client-certificate-data:
            description: The client certificate, in PEM format and encoded in base64.
            type: str
          client-key:
            description: The path of the client certificate's private key.
            type: str
          client-key-data:
            description: The private key of the client certificate, in PEM format and encoded in base64.
            type: str
          exec:
            description: The settings of a credential plugin, such as C(aws eks get-token).
            type: dict
          auth-provider:
            description: The settings of a legacy authentication provider, such as C(oidc).
            type: dict
  contexts:
    description: The contexts to add, change or remove. New entries are appended to the list.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name of the entry to add, change or remove. Every item needs one.
        type: str
      behavior:
        description: What to do if the file already has a context of this name. See O(clusters[].behavior).
        type: str
        default: merge
        choices: [merge, replace, keep, remove]
      context:
        description: The cluster, user and namespace of the context.
        type: dict
        suboptions:
          cluster:
            description: The name of a cluster.
            type: str
          user:
            description: The name of a user.
            type: str
          namespace:
            description: The default namespace of the context.
            type: str
  current_context:
    description:
      - The name to store as C(current-context).
      - The module does not check that this context exists. Removing the current context does not clear
        C(current-context).
    type: str
  preferences:
    description: The C(preferences) of the kubeconfig. They replace the existing ones, unless this dictionary is empty.
    type: dict
    default: {}
seealso:
  - module: kubernetes.core.k8s_cluster_info
  - module: kubernetes.core.k8s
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
  description: The path of the resulting file.
  returned: success
  type: str
msg:
  description: A message that says whether the file was updated.
  returned: always
  type: str
"""

import contextlib
import difflib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.kubeconfig import (
    read_kubeconfig,
    write_kubeconfig,
)
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object, deep_merge, dig, same
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.files import locked
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.libraries import require
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.credentials import (
    kubeconfig_secrets,
    scrub,
)
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import (
    Module,
    Params,
    Result,
    Spec,
    execute,
)

# Each list of a kubeconfig, and the key under which its entries hold their settings.
SECTIONS = {"clusters": "cluster", "users": "user", "contexts": "context"}
_BEHAVIORS = ("merge", "replace", "keep", "remove")

# kubectl refuses an entry that sets both keys of one of these pairs.
_EXCLUSIVE_KEYS = (
    ("certificate-authority", "certificate-authority-data"),
    ("certificate-authority", "insecure-skip-tls-verify"),
    ("certificate-authority-data", "insecure-skip-tls-verify"),
    ("client-certificate", "client-certificate-data"),
    ("client-key", "client-key-data"),
    ("token", "username"),
    ("token", "password"),
    ("tokenFile", "username"),
    ("tokenFile", "password"),
    ("exec", "auth-provider"),
)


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


@dataclass(frozen=True, repr=False)
class Edits:
    path: str
    dest: str
    # The items of each section, each with a name and a behavior.
    sections: Mapping[str, list[Object]]
    current_context: str | None
    preferences: Object | None

    @classmethod
    def of(cls, params: Params) -> Edits:
        if not params["path"]:
            raise CoreException("path is empty")
        if params.get("dest") == "":
            raise CoreException("dest is empty. Give it a value, or leave it out to edit the file that path names.")
        return cls(
            path=os.path.expanduser(params["path"]),
            dest=os.path.expanduser(params.get("dest") or params["path"]),
            sections={section: [_checked(item, section) for item in params.get(section) or []] for section in SECTIONS},
            current_context=params.get("current_context"),
            preferences=params.get("preferences"),
        )

    def applied_to(self, config: Object) -> Object:
        preferences = self.preferences or config.get("preferences") or {}
        result = {"apiVersion": "v1", "kind": "Config", "preferences": preferences}
        for section, kind in SECTIONS.items():
            result[section] = _edited_entries(config.get(section) or [], self.sections[section], kind)
        result["current-context"] = self.current_context or config.get("current-context") or ""
        unknown = {key: value for key, value in config.items() if key not in result}
        return {**result, **unknown}

    def entries_of(self, config: Object, *, named: bool) -> Iterator[tuple[str, Any]]:
        """Yield the kind and the entry of those that an edit names, or of those that none does."""
        for section, kind in SECTIONS.items():
            names = {_name(item) for item in self.sections[section]}
            if isinstance(config.get(section), list):
                yield from ((kind, entry) for entry in config[section] if (_name(entry) in names) == named)


def _checked(item: Object, section: str) -> Object:
    kind = SECTIONS[section]
    if item.get("name") in (None, ""):
        raise CoreException(f"An item of {section} has no name. Give it the name of the {kind} to edit.")
    # Other keys are stored, so a misspelt `remove` would keep the entry.
    for key in item:
        if key != "behavior" and difflib.get_close_matches(str(key).lower(), ["behavior"], cutoff=0.8):
            raise CoreException(f"The {kind} {item['name']} has the key {key}. Write it as behavior.")
    behavior = item.get("behavior") or "merge"
    if behavior not in _BEHAVIORS:
        choices = ", ".join(_BEHAVIORS)
        raise CoreException(f"The behavior of the {kind} {item['name']} must be one of {choices}, not {behavior}")
    return {**item, "behavior": behavior}


def run(module: Module) -> Result:
    require("pyyaml")
    edits = Edits.of(module.params)
    lock = contextlib.nullcontext() if module.check_mode else locked(edits.dest)
    try:
        with lock:
            config, changed = _update(edits, module.check_mode)
    except OSError as error:
        raise CoreException(f"Failed to write kubeconfig: {error}") from error
    for kind, entry in edits.entries_of(config, named=True):
        for first, second in _EXCLUSIVE_KEYS:
            if dig(entry, kind, first) and dig(entry, kind, second):
                both = f"The {kind} {_name(entry)} sets both {first} and {second}"
                module.warn(f"{both}, which kubectl refuses. Give only one of them.")
    return {
        "changed": changed,
        "kubeconfig": _masked(config),
        "dest": edits.dest,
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


def _update(edits: Edits, check_mode: bool) -> tuple[Object, bool]:
    path, dest = edits.path, edits.dest
    existing = _load(path, "Failed to load existing kubeconfig")
    for section in SECTIONS:
        if not isinstance(existing.get(section) or [], list):
            raise CoreException(f"Failed to load existing kubeconfig: {section} in {path} is not a list")
    config = edits.applied_to(existing)
    previous = existing if dest == path else _load(dest, "Failed to read destination file")
    unnamed = [f"{kind} {_name(entry)}" for kind, entry in edits.entries_of(previous, named=False)]
    if unnamed and not os.path.exists(path):
        raise CoreException(
            f"Failed to load existing kubeconfig: {path} does not exist, so writing {dest} would erase its "
            f"{', '.join(unnamed)}. Correct path, or set it to /dev/null to start from an empty kubeconfig."
        )
    changed = not same(config, previous)
    if changed and not check_mode:
        write_kubeconfig(dest, config)
    return config, changed


def _load(path: str, prefix: str) -> Object:
    try:
        return read_kubeconfig(path)
    except CoreException as error:
        raise CoreException(f"{prefix}: {error}") from error


def _name(entry: object) -> str:
    """A name of digits is a number or text, depending on who wrote it."""
    return str(dig(entry, "name"))


def _edited_entries(existing: list[Any], edits: list[Object], kind: str) -> list[Any]:
    entries = list(existing)
    for edit in edits:
        given = dict(edit)
        behavior = given.pop("behavior")
        places = [index for index, entry in enumerate(entries) if _name(entry) == _name(given)]
        if behavior == "remove":
            entries = [entry for index, entry in enumerate(entries) if index not in places]
        elif not places:
            entries.append(given)
        elif behavior != "keep":
            for index in places:
                entries[index] = given if behavior == "replace" else _merged(entries[index], given, kind)
    return entries


def _merged(entry: Object, given: Object, kind: str) -> Object:
    new_keys = {key: value for key, value in given.items() if key != kind and key not in entry}
    merged = {**entry, **new_keys}
    old, new = entry.get(kind), given.get(kind)
    if isinstance(old, dict) and isinstance(new, dict):
        merged[kind] = deep_merge(_without_ruled_out(old, new), new)
    elif new is not None:
        merged[kind] = new
    return merged


def _without_ruled_out(old: Object, new: Object) -> Object:
    """Drop the old settings that a new one excludes, as `kubectl config set-cluster` and `set-credentials` do."""
    ruled_out = set()
    for first, second in _EXCLUSIVE_KEYS:
        if new.get(first) and old.get(second):
            ruled_out.add(second)
        if new.get(second) and old.get(first):
            ruled_out.add(first)
    return {key: value for key, value in old.items() if key in new or key not in ruled_out}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
