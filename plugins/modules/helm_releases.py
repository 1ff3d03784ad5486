#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_releases
short_description: Install, upgrade and remove several Helm releases, in order and in parallel
version_added: 6.9.0
description:
  - Does for each item of O(releases) what M(kubernetes.core.helm) does, for several releases at a time.
  - If a release fails, those that need it are skipped, the others finish, and the task fails with a line for each.
  - A cycle, an unknown need, a repeated release or a mistyped option fails the task before anything runs.
  - With C(--diff), the task shows one plan for all releases.
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes.helm_group
options:
  releases:
    description:
      - The releases. Each item takes the options of M(kubernetes.core.helm), and C(needs).
      - C(needs) lists the releases that must have succeeded first, each as C(name) or C(namespace/name). A name that
        several releases have means the one in the item's own namespace.
      - Between releases that are both removed, the order is reversed. A release that stays cannot need one that is
        removed.
    type: list
    elements: dict
    required: true
  defaults:
    description:
      - Options for each item that leaves them out. An item's option replaces the default as a whole, also if it is a
        dictionary such as C(values).
      - The task's own options, such as O(kubeconfig), count where both leave them out.
    type: dict
  concurrency:
    description: How many releases run at a time.
    type: int
    default: 4
  remote_src:
    description: The default of O(kubernetes.core.helm#module:remote_src) for all releases.
    type: bool
seealso:
  - module: kubernetes.core.helm
"""

EXAMPLES = r"""
- name: Deploy the shop after its database
  kubernetes.core.helm_releases:
    defaults:
      chart_repo_url: https://charts.example.com
      namespace: shop
      wait: true
    releases:
      - {name: db, chart_ref: postgresql, chart_version: 16.7.27}
      - {name: web, chart_ref: web, values: {replicas: 2}, needs: [db]}
"""

RETURN = r"""
releases:
  description:
    - For each item, in their order, its C(name) and C(namespace) and the result of M(kubernetes.core.helm).
    - A release that did not reach its state has C(failed) or C(skipped), and C(msg). The others then have only their
      names, C(changed) and C(reason).
  returned: unless the input was refused
  type: list
  elements: dict
"""

from collections.abc import Iterator

from ansible_collections.kubernetes.core.plugins.module_utils._helm import task
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.connection import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._helm.several.items import Item, completed
from ansible_collections.kubernetes.core.plugins.module_utils._helm.several.run import run_all
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import (
    Module,
    Params,
    Result,
    Spec,
    execute,
)


def _secrets(params: Params) -> Iterator[str]:
    releases = params.get("releases")
    for options in (params, params.get("defaults"), *(releases if isinstance(releases, list) else ())):
        if isinstance(options, dict):
            yield from task.SPEC.secrets(options)


SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        "releases": {"type": "list", "elements": "dict", "required": True},
        "defaults": {"type": "dict"},
        "concurrency": {"type": "int", "default": 4},
        "remote_src": {"type": "bool"},
    },
    more_secrets=_secrets,
    unshown=["releases", "defaults"],
)


def run(module: Module) -> Result:
    if (concurrency := module.params["concurrency"]) < 1:
        raise CoreException(f"concurrency must be 1 or more, not {concurrency}")
    items = [Item.of(given, number) for number, given in enumerate(completed(module.params), 1)]
    return run_all(module, items, concurrency)


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
