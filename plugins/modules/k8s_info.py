#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_info
short_description: Read Kubernetes objects
description:
  - Reads one object or lists those of a kind, in one namespace or in all, and can wait until they are ready.
  - With O(wait), it first waits for a match. If none appears it warns and returns none, unless O(wait_strict) or
    O(wait_fields) is set.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_wait_options
  - kubernetes.core.k8s_strict_wait_options
options:
  kind:
    description: The kind, or its plural, singular or short name.
    type: str
    required: true
  label_selectors:
    description: Label requirements that must all hold, such as V(app=web). They do not count with a name.
    type: list
    elements: str
    default: []
  field_selectors:
    description: Field requirements that must all hold, such as V(status.phase=Running). They do not count with a name.
    type: list
    elements: str
    default: []
  hidden_fields:
    description: Paths to leave out of the objects, such as C(metadata.managedFields).
    type: list
    elements: str
  metadata_only:
    description: Whether to ask for nothing but each object's metadata.
    type: bool
    default: false
  subresource:
    description: The part of each object to read. Waits still judge the object itself.
    type: str
    choices: [status, scale]
    version_added: 6.7.0
author:
  - kubernetes.core contributors (!UNKNOWN)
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
"""

RETURN = r"""
resources:
  description: The objects found, also for a name.
  returned: success
  type: list
  elements: dict
api_found:
  description: Whether the server knows the kind.
  returned: success
  type: bool
"""

import dataclasses

from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import NAME_ARG_SPEC, WAIT_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._waiting.find import Query, find
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._waiting.wait import STRICT_WAIT_OPTIONS, Wait

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **NAME_ARG_SPEC,
        **WAIT_ARG_SPEC,
        **STRICT_WAIT_OPTIONS,
        "kind": {"type": "str", "required": True},
        "label_selectors": {"type": "list", "elements": "str", "default": []},
        "field_selectors": {"type": "list", "elements": "str", "default": []},
        "hidden_fields": {"type": "list", "elements": "str"},
        "metadata_only": {"type": "bool", "default": False},
        "subresource": {"type": "str", "choices": ["status", "scale"]},
    }
)


def run(module: Module) -> Result:
    query = Query(**{field.name: module.params[field.name] for field in dataclasses.fields(Query)})
    return {"changed": False, **find(connect(module), query, Wait.if_asked(module.params, module.progress))}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
