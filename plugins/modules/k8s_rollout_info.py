#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_rollout_info
short_description: Read the status and history of a workload's rollout
version_added: 6.7.0
description:
  - Gives what C(kubectl rollout status) and C(kubectl rollout history) show.
extends_documentation_fragment:
  - kubernetes.core.k8s_rollout_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
author:
  - kubernetes.core contributors (!UNKNOWN)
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
  description: How far the rollout has come.
  returned: success
  type: dict
  contains:
    complete:
      description: Whether every pod is up to date and ready.
      type: bool
    failed:
      description: Whether the progress deadline has passed.
      type: bool
    paused:
      description: Whether the rollout is paused.
      type: bool
    message:
      description: The state in words, such as V(1 of 3 ready).
      type: str
    revision:
      description: The revision that has the workload's present template, or null until it is recorded.
      type: int
history:
  description: The revisions that the cluster keeps, oldest first.
  returned: success
  type: list
  elements: dict
  contains:
    revision:
      description: Its number.
      type: int
    name:
      description: The ReplicaSet or ControllerRevision that holds it.
      type: str
    created:
      description: When that was created.
      type: str
    change_cause:
      description: Its annotation C(kubernetes.io/change-cause), or null.
      type: str
    images:
      description: The images of its containers.
      type: list
      elements: str
    current:
      description: Whether it has the workload's present template.
      type: bool
"""

from ansible_collections.kubernetes.core.plugins.module_utils._data import Object, dig
from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._waiting.readiness import Goal
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._workloads.revisions import (
    CHANGE_CAUSE,
    Revision,
    history,
)
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._workloads.rollout import (
    ROLLOUT_OPTIONS,
    await_rollout,
    read_workload,
)

SPEC = Spec({**CONNECTION_OPTIONS, **ROLLOUT_OPTIONS})


def run(module: Module) -> Result:
    api = connect(module)
    ref, live = read_workload(api, module.params)
    if module.params["wait"]:
        live = await_rollout(module, api, ref, {})[0]
    verdict = Goal(strict=True).judge(live, ref.resource)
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
