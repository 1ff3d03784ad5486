#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_rollout_info
short_description: Read the status and history of a workload's rollout
version_added: 6.7.0
description:
  - Returns the rollout status and the revision history of a Deployment, StatefulSet or DaemonSet, as
    C(kubectl rollout status) and C(kubectl rollout history) show them.
extends_documentation_fragment:
  - kubernetes.core.k8s_rollout_options
  - kubernetes.core.wait_log_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_wait_options.limits
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    details: The module changes nothing, so it runs, and waits, in check mode too.
options:
  name:
    description: The name of the workload.
    type: str
    required: true
seealso:
  - module: kubernetes.core.k8s_rollout
  - module: kubernetes.core.k8s_rollback
"""

EXAMPLES = r"""
- name: Wait for a rollout, and read its history
  kubernetes.core.k8s_rollout_info:
    kind: Deployment
    name: web
    namespace: shop
    wait: true
  register: rollout
"""

RETURN = r"""
status:
  description: The progress of the current rollout.
  returned: success
  type: dict
  contains:
    complete:
      description: Whether every pod is up to date and ready.
      type: bool
    failed:
      description: Whether the rollout has failed, as when a Deployment exceeds its progress deadline.
      type: bool
    paused:
      description: Whether the rollout is paused.
      type: bool
    message:
      description: A summary of the progress, such as V(1 of 3 ready).
      type: str
    revision:
      description: The number of the current revision. It is null until the controller has recorded that revision.
      type: int
history:
  description: The revisions that the cluster keeps, oldest first.
  returned: success
  type: list
  elements: dict
  contains:
    revision:
      description: The number of the revision.
      type: int
    name:
      description: The name of the ReplicaSet or ControllerRevision that stores the revision.
      type: str
    created:
      description: The time at which that object was created.
      type: str
    change_cause:
      description: The annotation C(kubernetes.io/change-cause) of the revision, or null if it has none.
      type: str
    images:
      description: The container images of the revision.
      type: list
      elements: str
    current:
      description: Whether the revision has the workload's current pod template.
      type: bool
"""

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.revisions import Revision, history
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import Target
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import Wait
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object, dig
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils._workloads.rollout import (
    CHANGE_CAUSE,
    ROLLOUT_OPTIONS,
    await_rollout,
    pick_workloads,
    rollout_verdict,
)

SPEC = Spec({**CONNECTION_OPTIONS, **ROLLOUT_OPTIONS, "name": {"type": "str", "required": True}})


def run(module: Module) -> Result:
    target, wait = Target.of(module.params).for_write("read"), Wait.of(module.params)
    api = Api.of(module)
    [(ref, live)] = pick_workloads(api, target)
    if wait.enabled:
        live = await_rollout(api, wait, ref)[0]
    verdict = rollout_verdict(ref, live)
    revisions = [_summary(revision, live) for revision in history(api, ref, live)]
    revision = max((entry["revision"] for entry in revisions if entry["current"]), default=None)
    status = {
        "complete": verdict.ready and revision is not None,
        "failed": verdict.failed,
        "paused": bool(dig(live, "spec", "paused")),
        "message": verdict.why,
        "revision": revision,
    }
    return {"changed": False, "status": status, "history": revisions}


def _summary(revision: Revision, live: Object) -> Object:
    return {
        "revision": revision.number,
        "name": revision.holder["metadata"]["name"],
        "created": revision.holder["metadata"]["creationTimestamp"],
        "change_cause": revision.annotations.get(CHANGE_CAUSE),
        "images": [container.get("image") for container in dig(revision.template, "spec", "containers") or []],
        "current": revision.is_current(live),
    }


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
