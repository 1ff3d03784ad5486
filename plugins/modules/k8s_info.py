#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_info
short_description: Read Kubernetes objects
description:
  - Reads the objects of a kind that have a name, that match selectors, or both. Without O(namespace), it looks in all
    namespaces. If the name or the selectors are given but empty, the task fails instead of listing the whole kind.
  - With O(wait), the task waits until the kind is served, until an object matches, and then until all matching objects
    are ready. It fails if that does not happen in time.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_wait_options
  - kubernetes.core.k8s_strict_wait_options
  - kubernetes.core.wait_log_options
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    details: The module changes nothing, so it runs, and waits, in check mode too.
options:
  kind:
    description: The kind of the objects. Its plural, singular or short name works too.
    type: str
    required: true
  label_selectors:
    description: Label selectors that an object must all match, such as V(app=web).
    type: list
    elements: str
    default: []
  field_selectors:
    description: Field selectors that an object must all match, such as V(status.phase=Running).
    type: list
    elements: str
    default: []
  hidden_fields:
    description: The paths of fields to leave out of the returned objects, such as C(metadata.managedFields).
    type: list
    elements: str
  metadata_only:
    description: Whether to return only the metadata of each object, which makes a large list faster to read.
    type: bool
    default: false
  subresource:
    description: The subresource to return in place of each object. A wait still checks the object itself.
    type: str
    choices: [status, scale]
    version_added: 6.7.0
  wait_state:
    description:
      - With V(present), O(wait) waits until the matching objects exist and are ready.
      - With V(absent), it waits until nothing matches. The task fails if the server does not serve the kind, or if
        RBAC forbids the read.
    type: str
    choices: [present, absent]
    default: present
    version_added: 6.8.0
  wait_count:
    description:
      - Makes O(wait) end as soon as at least this many matching objects satisfy the wait. The task returns all matching
        objects, including those that do not satisfy it.
      - O(wait_timeout) is then one deadline for all objects, and the task fails when it passes.
    type: int
    version_added: 6.8.0
seealso:
  - module: kubernetes.core.k8s
  - module: kubernetes.core.k8s_rollout_info
  - plugin: kubernetes.core.k8s
    plugin_type: lookup
"""

EXAMPLES = r"""
- name: List the pods of an application
  kubernetes.core.k8s_info:
    kind: Pod
    namespace: shop
    label_selectors:
      - app=web
  register: pods

- name: Wait until a load balancer has an address
  kubernetes.core.k8s_info:
    kind: Service
    name: web
    namespace: shop
    wait: true
    wait_fields:
      - path: status.loadBalancer.ingress[0].ip

- name: Wait until a pod has succeeded, and stop at once if it fails
  kubernetes.core.k8s_info:
    kind: Pod
    name: migrate
    namespace: shop
    wait: true
    wait_fields:
      - path: status.phase
        value: Succeeded
    wait_fail_fields:
      - path: status.phase
        value: Failed
"""

RETURN = r"""
resources:
  description:
    - The objects that were found. This is a list even when the task gives O(name).
    - After a failed wait, it holds only the object that the message names, if there is one.
  returned: success, or after a failed wait
  type: list
  elements: dict
api_found:
  description: Whether the server serves the kind.
  returned: success, or after a failed wait
  type: bool
"""

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.find import Query, find
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.goal import STRICT_WAIT_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import WAIT_LOG_OPTION
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import NAME_ARG_SPEC, WAIT_ARG_SPEC

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **NAME_ARG_SPEC,
        **WAIT_ARG_SPEC,
        **WAIT_LOG_OPTION,
        **STRICT_WAIT_OPTIONS,
        "kind": {"type": "str", "required": True},
        "label_selectors": {"type": "list", "elements": "str", "default": []},
        "field_selectors": {"type": "list", "elements": "str", "default": []},
        "hidden_fields": {"type": "list", "elements": "str"},
        "metadata_only": {"type": "bool", "default": False},
        "subresource": {"type": "str", "choices": ["status", "scale"]},
        "wait_state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "wait_count": {"type": "int"},
    }
)


def run(module: Module) -> Result:
    query = Query.of(module.params)
    return {"changed": False, **find(Api.of(module), query)}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
