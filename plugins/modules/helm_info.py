#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_info
short_description: Describe a Helm release
description:
  - Returns the state, values, objects, hooks and notes of a release. It changes nothing.
author:
  - kubernetes.core contributors (!UNKNOWN)
requirements:
  - helm >= 3.0.0
  - PyYAML
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
options:
  release_name:
    description: The name of the release.
    type: str
    required: true
    aliases: [name]
  release_namespace:
    description: The namespace of the release.
    type: str
    required: true
    aliases: [namespace]
  release_state:
    description:
      - The states in which the release counts as found, from V(all), V(deployed), V(failed), V(pending),
        V(superseded), V(uninstalled) and V(uninstalling). Other words are ignored.
      - By default V(deployed) and V(failed) with Helm 3, and every state but V(uninstalled) with Helm 4.
    type: list
    elements: str
    default: []
  get_all_values:
    description: Return the computed values, the chart's defaults included.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Read a release
  kubernetes.core.helm_info:
    name: web
    namespace: shop
  register: web

- name: Find out whether an operation on it is under way
  kubernetes.core.helm_info:
    name: web
    namespace: shop
    release_state: [pending]
  register: busy
"""

RETURN = r"""
status:
  description: The release.
  returned: when it is found
  type: complex
  contains:
    name:
      description: The name of the release.
      type: str
    namespace:
      description: Its namespace.
      type: str
    revision:
      description: The number of the revision.
      type: str
    status:
      description: Its state, such as V(deployed) or V(failed).
      type: str
    updated:
      description: When it was deployed.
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
      description: The values that were given to the chart. Secrets among them are not masked.
      type: dict
    values:
      description: The same as RV(status.release_values). Deprecated, and to be removed in version 8.0.0.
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
      description: The chart's notes after a line C(NOTES:), or an empty string.
      type: str
"""

import json
import re
from dataclasses import dataclass, replace

from ansible_collections.kubernetes.core.plugins.module_utils._helm.binary import Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.command import read_options
from ansible_collections.kubernetes.core.plugins.module_utils._helm.connection import (
    CONNECTION_EXCLUSIVE,
    CONNECTION_OPTIONS,
    connect,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.manifests import documents
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release import (
    RELEASE_OPTIONS,
    Release,
    parse_json,
    read_release,
    status_of,
)
from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **RELEASE_OPTIONS,
        "release_state": {"type": "list", "elements": "str", "default": []},
        "get_all_values": {"type": "bool", "default": False},
    },
    mutually_exclusive=CONNECTION_EXCLUSIVE,
)

_STATES = {"all", "deployed", "failed", "pending", "superseded", "uninstalled", "uninstalling"}


@dataclass(frozen=True)
class InfoOptions:
    release_name: str
    release_namespace: str
    release_state: list[str] | None
    get_all_values: bool


def run(module: Module) -> Result:
    options = read_options(InfoOptions, module.params)
    helm = connect(module, options.release_namespace)
    states = _STATES.intersection(options.release_state or ())
    release = read_release(helm, options.release_name)
    if release is None or (states != {"superseded"} and not _is_listed(helm, release, states)):
        return {"changed": False}

    row = {}
    if states == {"superseded"}:
        # Only for this one state does helm look past the newest revision.
        call = helm.attempt("list", "--superseded", "--output=json", f"--filter=^{re.escape(release.name)}$")
        if not (rows := helm.parsed(call, json.loads)):
            return {"changed": False}
        row = rows[0]
    if options.get_all_values:
        call = helm.attempt("get", "values", "--all", "--output=json", release.name)
        release = replace(release, values=helm.parsed(call, parse_json) or {})
    details = {
        "manifest": [document.parse() for document in documents(release.manifest)],
        "hooks": [document.parse() for document in documents(release.hooks)],
        "notes": f"NOTES:\n{release.notes}\n" if release.notes else "",
    }
    return {"changed": False, "status": {**status_of(module, release), **row, **details}}


def _is_listed(helm: Helm, release: Release, states: set[str]) -> bool:
    state = release.status.partition("-")[0]
    if states:
        return bool(states & {"all", state})
    return state in ("deployed", "failed") or (state != "uninstalled" and helm.is_at_least("4.0.0"))


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
