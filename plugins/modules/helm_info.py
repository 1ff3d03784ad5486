#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_info
short_description: Describe a Helm release, or list releases
description:
  - Returns the state, values, objects, hooks and notes of one release, and its history on request.
  - If the result holds a value of one of the release's Secrets, or one of its C(sensitive_values), Ansible's output
    does not show it. The registered result is complete.
  - Without O(release_name), it lists the releases of one namespace or of the whole cluster.
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
  - kubernetes.core.attributes.helm_group
options:
  release_name:
    description:
      - The name of the release. If you leave it out, the module returns RV(releases). An empty name matches no release.
    type: str
    aliases: [name]
  release_namespace:
    description:
      - The namespace of the release. It is required with O(release_name). If you leave both out, the releases of all
        namespaces are listed.
    type: str
    aliases: [namespace]
  release_state:
    description:
      - The states that a release must be in to be returned. They are V(all), V(deployed), V(failed), V(pending),
        V(superseded), V(uninstalled) and V(uninstalling). V(pending) covers V(pending-install), V(pending-upgrade) and
        V(pending-rollback), which you can also name singly.
      - By default, Helm 3 returns the releases that are V(deployed) or V(failed), and Helm 4 returns all that are not
        V(uninstalled).
    type: list
    elements: str
    default: []
  get_all_values:
    description: Whether to return the computed values, which include the chart's defaults. It requires O(release_name).
    type: bool
    default: false
  history:
    description: Whether to return RV(history). It requires O(release_name).
    type: bool
    default: false
    version_added: 6.8.0
seealso:
  - module: kubernetes.core.helm
  - module: kubernetes.core.helm_rollback
"""

EXAMPLES = r"""
- name: Find out whether an install, upgrade or rollback is in progress
  kubernetes.core.helm_info:
    name: web
    namespace: shop
    release_state: [pending]
  register: busy

- name: Read the revisions of a release
  kubernetes.core.helm_info:
    name: web
    namespace: shop
    history: true
  register: web

- name: List the failed releases of all namespaces
  kubernetes.core.helm_info:
    release_state: [failed]
  register: failures
"""

RETURN = r"""
status:
  description: The newest revision of the release.
  returned: when O(release_name) is given and the release is found
  type: complex
  contains:
    name:
      description: The name of the release.
      type: str
    namespace:
      description: The namespace of the release.
      type: str
    revision:
      description: The number of the revision.
      type: str
    status:
      description: The state of the revision, such as V(deployed) or V(failed).
      type: str
    updated:
      description: The time at which the revision was deployed.
      type: str
      sample: 2025-01-02 03:04:05.678 +0000 UTC
    chart:
      description: The chart's name and version.
      type: str
      sample: web-1.2.0
    app_version:
      description: The chart's C(appVersion), which may be empty.
      type: str
    release_values:
      description: The values that were given to the chart. They include C(sensitive_values).
      type: dict
    values:
      description: The same as RV(status.release_values). This key is deprecated and will be removed in version 8.0.0.
      type: dict
    manifest:
      description: The rendered objects. A document that holds only comments is null.
      type: list
      elements: dict
    hooks:
      description: The rendered hooks.
      type: list
      elements: dict
    notes:
      description: The chart's notes after a line that reads C(NOTES:), or an empty string if it has none.
      type: str
history:
  description:
    - The revisions that helm has kept, the oldest first, as C(helm history) prints them.
    - Each has the keys C(revision), which is an integer, C(updated), C(status), C(chart), C(app_version) and
      C(description).
  returned: when O(history=true) and the release is found
  type: list
  elements: dict
  version_added: 6.8.0
releases:
  description:
    - All matching releases, sorted by namespace and name. Helm's limit of 256 does not apply.
    - Each has the keys C(name), C(namespace), C(revision), C(updated), C(status), C(chart) and C(app_version), as in
      RV(status).
  returned: when O(release_name) is left out
  type: list
  elements: dict
  version_added: 6.8.0
"""

import re
from dataclasses import dataclass, replace

from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.binary import Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.command import PlainOptions, switch
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.connection import ConnectedHelm, connected_spec
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.manifests import documents, source_of
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.results import status_of
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.secrets import (
    declare_secrets,
    secret_values,
    sensitive_texts,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.stored import (
    NO_LIMIT,
    read_history,
    read_release,
)
from ansible_collections.kubernetes.core.plugins.module_utils._objects.input.yaml_io import load_all
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, execute

SPEC = connected_spec(
    {
        "release_name": {"type": "str", "aliases": ["name"]},
        "release_namespace": {"type": "str", "aliases": ["namespace"]},
        "release_state": {"type": "list", "elements": "str", "default": []},
        "get_all_values": {"type": "bool", "default": False},
        "history": {"type": "bool", "default": False},
    },
)

_STATES = ("all", "deployed", "failed", "pending", "superseded", "uninstalled", "uninstalling")
_PENDING_STATES = ("pending-install", "pending-upgrade", "pending-rollback")


@dataclass(frozen=True)
class InfoOptions(PlainOptions):
    release_name: str | None
    release_namespace: str | None
    release_state: list[str] | None
    get_all_values: bool
    history: bool


def run(module: Module) -> Result:
    options = InfoOptions.of(module.params)
    states = set(options.release_state or ())
    if unknown := states.difference(_STATES, _PENDING_STATES):
        raise CoreException(f"release_state has no state {min(map(str, unknown))!r}. Use these: {', '.join(_STATES)}")
    if options.release_name is None:
        return {"changed": False, "releases": _list_releases(module, options, states)}
    if options.release_namespace is None:
        raise CoreException("missing required arguments: release_namespace")

    helm = ConnectedHelm.of(module, options.release_namespace)
    release = read_release(helm, options.release_name)
    if release is None or (states != {"superseded"} and not _is_listed(helm, release.status, states)):
        return {"changed": False}

    row = {}
    if states == {"superseded"}:
        # Only for this one state does helm look past the newest revision.
        call = helm.attempt("list", "--superseded", "--output=json", f"--filter=^{re.escape(release.name)}$")
        if not (rows := helm.parsed(call)):
            return {"changed": False}
        row = rows[0]
    secrets = {*secret_values(release.rendered), *sensitive_texts(release)}
    if options.get_all_values:
        call = helm.attempt("get", "values", "--all", "--output=json", release.name)
        release = replace(release, values=helm.parsed(call) or {})
    details = {
        "manifest": [_parsed(document) for document in documents(release.manifest)],
        "hooks": [_parsed(document) for document in documents(release.hooks)],
        "notes": f"NOTES:\n{release.notes}\n" if release.notes else "",
    }
    result = {"changed": False, "status": {**status_of(module, release), **row, **details}}
    if options.history:
        result["history"] = read_history(helm, release.name)
    declare_secrets(module, result, secrets)
    return result


def _parsed(document: str) -> object:
    return next(iter(load_all(document, source_of(document) or "The release's manifest", lenient_tags=True)), None)


def _list_releases(module: Module, options: InfoOptions, states: set[str]) -> list[Object]:
    for option in ("history", "get_all_values"):
        if getattr(options, option):
            raise CoreException(f"{option} describes one release, so it needs release_name")
    helm = ConnectedHelm.of(module, options.release_namespace)
    flags = [NO_LIMIT, "--output=json", *switch("--all-namespaces", options.release_namespace is None)]
    if states == {"superseded"}:
        flags.append("--superseded")
    elif not helm.supports("list of every state"):
        # Helm 4 lists every state by default, and no longer has this flag.
        flags.append("--all")
    rows = helm.parsed(helm.attempt("list", *flags)) or []
    listed = [row for row in rows if _is_listed(helm, row["status"], states)]
    return sorted(listed, key=lambda row: (row["namespace"], row["name"]))


def _is_listed(helm: Helm, status: str, states: set[str]) -> bool:
    state = status.partition("-")[0]
    if states:
        return bool(states & {"all", state, status})
    return state in ("deployed", "failed") or (state != "uninstalled" and helm.supports("list of every state"))


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
