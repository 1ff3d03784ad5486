#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_scale
short_description: Set the number of replicas of a workload
description:
  - Sets the number of replicas of a Deployment, StatefulSet, ReplicaSet or any other kind that has a C(scale)
    subresource. For a Job, it sets C(spec.parallelism).
  - O(resource_definition) and O(src) only identify the objects, each of which is scaled.
  - Without a name, the module scales every object of the kind in O(namespace) that matches O(label_selectors).
  - An empty variable never selects everything. If a name, definition or selector is given but empty, the task fails,
    unless a name or a selector narrows it down.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_resource_options
  - kubernetes.core.k8s_scale_options
  - kubernetes.core.wait_log_options
  - kubernetes.core.k8s_all_namespaces_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes.k8s_group
options:
  label_selectors:
    description: Label selectors, such as V(app=web). Only the objects that match all of them are scaled.
    type: list
    elements: str
    default: []
  wait_strict:
    description: Whether O(wait) uses the stricter rules of O(kubernetes.core.k8s#module:wait_strict).
    type: bool
    default: false
    version_added: 6.8.0
  continue_on_error:
    description:
      - Whether the task goes on, and succeeds, when one of several objects cannot be scaled. The failures are then
        listed in RV(errors).
    type: bool
    default: false
seealso:
  - module: kubernetes.core.k8s
  - module: kubernetes.core.k8s_rollout
  - module: kubernetes.core.k8s_rollout_info
"""

EXAMPLES = r"""
- name: Run five replicas
  kubernetes.core.k8s_scale:
    kind: Deployment
    name: web
    namespace: shop
    replicas: 5
    wait_timeout: 120

- name: Stop all workers
  kubernetes.core.k8s_scale:
    kind: Deployment
    namespace: shop
    label_selectors:
      - tier=worker
    replicas: 0
"""

RETURN = r"""
result:
  description: The object after it was scaled. With O(wait), it is the object as it was when the wait ended.
  returned: for at most one object
  type: dict
results:
  description: One entry for each object, with the keys C(changed) and C(result).
  returned: for several objects
  type: list
  elements: dict
errors:
  description: One entry for each object that could not be scaled, with the message in C(error).
  returned: with O(continue_on_error), if an object has failed
  type: list
  elements: dict
duration:
  description: How long the task waited, in whole seconds.
  returned: with O(wait), for at most one object
  type: int
"""

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import ALL_NAMESPACES_OPTION
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import WAIT_LOG_OPTION
from ansible_collections.kubernetes.core.plugins.module_utils._objects.arg_specs import NAME_ARG_SPEC, RESOURCE_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils._workloads.scale import Scaling, scale_all

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **NAME_ARG_SPEC,
        **ALL_NAMESPACES_OPTION,
        **RESOURCE_ARG_SPEC,
        **WAIT_LOG_OPTION,
        "replicas": {"type": "int", "required": True},
        "current_replicas": {"type": "int"},
        "resource_version": {"type": "str"},
        "wait": {"type": "bool", "default": True},
        "wait_strict": {"type": "bool", "default": False},
        "wait_timeout": {"type": "int", "default": 20},
        "wait_sleep": {"type": "int", "default": 5},
        "label_selectors": {"type": "list", "elements": "str", "default": []},
        "continue_on_error": {"type": "bool", "default": False},
    },
    mutually_exclusive=[("resource_definition", "src")],
)


def run(module: Module) -> Result:
    scaling = Scaling.of(module.params, module)
    return scale_all(Api.of(module), scaling)


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
