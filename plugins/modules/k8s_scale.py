#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_scale
short_description: Set the number of replicas of a workload
description:
  - Scales a Deployment, StatefulSet, ReplicaSet or any other kind that has a C(scale) subresource, or sets a Job's
    parallelism.
  - A definition only names the target, and only the first is used. Without a name, every object of the kind that
    O(label_selectors) matches is scaled. A name, definition or selector that is given but empty is refused, unless a
    real selector decides.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_resource_options
  - kubernetes.core.k8s_scale_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
options:
  label_selectors:
    description: Label requirements that must all hold, such as V(app=web). They do not count with a name.
    type: list
    elements: str
    default: []
  wait_strict:
    description:
      - Whether O(wait) also applies to an object that has the wanted count already. Otherwise the task only warns if
        such an object is not ready.
      - Readiness is then judged as with O(kubernetes.core.k8s#module:wait_strict).
    type: bool
    default: false
    version_added: 6.8.0
  continue_on_error:
    description: Whether, among several objects, a failure is added to C(errors) while the task goes on and succeeds.
    type: bool
    default: false
author:
  - kubernetes.core contributors (!UNKNOWN)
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
  description: The object after scaling and waiting.
  returned: for at most one object
  type: dict
results:
  description: For each object, its C(changed) and C(result).
  returned: for several objects
  type: list
  elements: dict
duration:
  description: The whole seconds spent waiting.
  returned: with O(wait), for at most one object
  type: int
"""

from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import NAME_ARG_SPEC, RESOURCE_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.diff import DIFF_OPTIONS, DiffStyle
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._waiting.wait import Wait
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._workloads.scale import Scaling, scale_all

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **NAME_ARG_SPEC,
        **RESOURCE_ARG_SPEC,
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
    params = module.params
    wait = Wait.if_asked(params, module.progress)
    diff = DiffStyle.if_asked(params, module)
    scaling = Scaling(params["replicas"], params["current_replicas"], params["resource_version"], wait, diff)
    return scale_all(connect(module), params, scaling)


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
