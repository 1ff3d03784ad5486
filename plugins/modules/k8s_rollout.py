#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_rollout
short_description: Restart, pause or resume a workload's rollout
version_added: 6.7.0
description:
  - Restarts, pauses or resumes the rollout of a workload, as C(kubectl rollout restart), C(kubectl rollout pause) and
    C(kubectl rollout resume) do.
  - The task selects one workload by O(name), or several by O(label_selectors) and O(field_selectors). It checks all
    selected workloads, then changes them all, and then waits for each.
extends_documentation_fragment:
  - kubernetes.core.k8s_rollout_options
  - kubernetes.core.wait_log_options
  - kubernetes.core.k8s_all_namespaces_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_wait_options.limits
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes.k8s_group
options:
  name:
    description: The name of the workload.
    type: str
  label_selectors:
    description: Label selectors that a workload must all match, such as V(app=web). An empty selector is refused.
    type: list
    elements: str
    version_added: 6.8.0
  field_selectors:
    description:
      - Field selectors that a workload must all match, such as V(metadata.name!=db). An empty selector is refused.
    type: list
    elements: str
    version_added: 6.8.0
  state:
    description:
      - V(restarted) replaces all pods of the workload, so it reports a change on every run.
      - V(paused) and V(resumed) apply only to a Deployment. A paused Deployment cannot be restarted, and O(wait) has no
        effect with V(paused).
    type: str
    required: true
    choices: [restarted, paused, resumed]
seealso:
  - module: kubernetes.core.k8s_rollout_info
  - module: kubernetes.core.k8s_rollback
  - module: kubernetes.core.k8s_scale
"""

EXAMPLES = r"""
- name: Restart the web pods and wait for the new ones
  kubernetes.core.k8s_rollout:
    kind: Deployment
    name: web
    namespace: shop
    state: restarted
    wait: true

- name: Restart every Deployment of an application
  kubernetes.core.k8s_rollout:
    namespace: shop
    label_selectors:
      - app.kubernetes.io/part-of=shop
    state: restarted
"""

RETURN = r"""
result:
  description: The workload after the change, or as the wait last saw it.
  returned: with O(name), and after a failed wait
  type: dict
resources:
  description: The selected workloads after the change, or as the wait last saw them.
  returned: success, and after a failed write or wait
  type: list
  elements: dict
  version_added: 6.8.0
duration:
  description: How many whole seconds the task has waited.
  returned: after a wait
  type: int
"""

import datetime

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.changes import ChangeSet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.change import Change
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.conflicts import guarded, update
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import explained
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import ALL_NAMESPACES_OPTION, Target
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import Wait
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS, DiffStyle
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object, dig
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils._workloads.rollout import (
    ROLLOUT_OPTIONS,
    await_rollout,
    pick_workloads,
)

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **ROLLOUT_OPTIONS,
        **ALL_NAMESPACES_OPTION,
        "state": {"type": "str", "required": True, "choices": ["restarted", "paused", "resumed"]},
        "name": {"type": "str"},
        "label_selectors": {"type": "list", "elements": "str"},
        "field_selectors": {"type": "list", "elements": "str"},
    },
    mutually_exclusive=[("name", "label_selectors"), ("name", "field_selectors")],
)

_RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


def run(module: Module) -> Result:
    target, state = Target.of(module.params).for_write("change"), module.params["state"]
    wait, api = Wait.of(module.params), Api.of(module)
    picked = pick_workloads(api, target)
    if not picked:
        module.warn(f"The selectors match no {target.kind}.")
    patches = [_restart(ref, live) if state == "restarted" else _pause(ref, state == "paused") for ref, live in picked]
    style = DiffStyle.of(module.params, module)
    changes = ChangeSet(style, ("metadata.managedFields", "status"), single=bool(target.name))
    resources: list[Object] = []
    with changes.reported_in({"resources": resources}) as result:
        for (ref, live), patch in zip(picked, patches):
            change = _write(api, target, ref, live, patch)
            changes.add(change)
            resources.append(change.after)
        if wait.enabled and state != "paused" and not api.dry_run:
            result["duration"] = 0
            refs = [ref for ref, _live in picked]
            for index, ref in enumerate(refs):
                resources[index], seconds = await_rollout(api, wait, ref, resources[index], refs[index + 1 :])
                result["duration"] += seconds
    return {**result, "result": resources[0]} if target.name else result


def _write(api: Api, target: Target, ref: Ref, live: Object, patch: Object) -> Change:
    def write(current: Object) -> Object:
        return current if target.has_lost(api, ref, live, current) else api.patch(ref, guarded(patch, current))

    with explained("Failed to patch object", ref):
        return update(api, ref, live, write)


def _restart(ref: Ref, live: Object) -> Object:
    if dig(live, "spec", "paused"):
        raise CoreException(f"{ref} is paused; resume it before restarting it")
    now = datetime.datetime.now(datetime.timezone.utc)
    stamp = f"{now:%Y-%m-%dT%H:%M:%SZ}"
    # A second restart within the same second must differ from the first.
    if str(dig(live, "spec", "template", "metadata", "annotations", _RESTARTED_AT)).startswith(stamp[:-1]):
        stamp = f"{now:%Y-%m-%dT%H:%M:%S.%fZ}"
    return {"spec": {"template": {"metadata": {"annotations": {_RESTARTED_AT: stamp}}}}}


def _pause(ref: Ref, paused: bool) -> Object:
    if ref.resource.kind != "Deployment":
        raise CoreException(f"Only a Deployment can be paused or resumed, not {ref}")
    return {"spec": {"paused": paused or None}}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
