#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_rollout
short_description: Restart, pause or resume a workload's rollout
version_added: 6.7.0
description:
  - Does what C(kubectl rollout restart), C(pause) and C(resume) do.
extends_documentation_fragment:
  - kubernetes.core.k8s_rollout_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
options:
  state:
    description:
      - V(restarted) replaces all pods, and is a change on every run.
      - V(paused) and V(resumed) are for a Deployment. A paused one is not waited for, and cannot be restarted.
    type: str
    required: true
    choices: [restarted, paused, resumed]
author:
  - kubernetes.core contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Restart the web pods and wait for the new ones
  kubernetes.core.k8s_rollout:
    kind: Deployment
    name: web
    namespace: shop
    state: restarted
    wait: true
"""

RETURN = r"""
result:
  description: The workload after the change, or as last seen by the wait.
  returned: success, and after a failed wait
  type: dict
duration:
  description: The whole seconds spent waiting.
  returned: after a wait
  type: int
"""

import datetime

from ansible_collections.kubernetes.core.plugins.module_utils._data import Object, dig
from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.conflicts import guarded, update_with_own_diff
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.errors import explained
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.ref import Ref
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.diff import DIFF_OPTIONS, DiffStyle
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._workloads.rollout import (
    ROLLOUT_OPTIONS,
    await_rollout,
    read_workload,
)

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **ROLLOUT_OPTIONS,
        "state": {"type": "str", "required": True, "choices": ["restarted", "paused", "resumed"]},
    }
)

_RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


def run(module: Module) -> Result:
    api, state = connect(module), module.params["state"]
    ref, live = read_workload(api, module.params)
    patch = _restart(ref, live) if state == "restarted" else _pause(ref, state == "paused")
    with explained("Failed to patch object", ref):
        change = update_with_own_diff(api, ref, live, lambda live: api.patch(ref, guarded(patch, live)))
    before, after = change.before, change.after
    result = {"changed": before["spec"] != after["spec"], "result": after}
    if style := DiffStyle.if_asked(module.params, module):
        result["diff"] = style.render(ref, before, after, ["metadata.managedFields"])
    if module.params["wait"] and state != "paused" and not module.check_mode:
        result["result"], result["duration"] = await_rollout(module, api, ref, result, after)
    return result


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
