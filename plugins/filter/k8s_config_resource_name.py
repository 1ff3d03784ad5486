# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: k8s_config_resource_name
short_description: Compute the name that append_hash gives a ConfigMap or Secret
description:
  - Computes the name under which M(kubernetes.core.k8s) stores a ConfigMap or Secret when C(append_hash) is set, so
    that a workload can refer to it.
  - M(kubernetes.core.k8s_config) uses the hash of kubectl, which can differ. Use the name that it returns instead.
options:
  _input:
    description: The definition of a ConfigMap or Secret, with its C(kind) and C(metadata.name).
    type: dict
    required: true
seealso:
  - module: kubernetes.core.k8s
  - module: kubernetes.core.k8s_config
author:
  - kubernetes.core contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Show the name under which the settings are stored
  ansible.builtin.debug:
    msg: "{{ settings | kubernetes.core.k8s_config_resource_name }}"
  vars:
    settings:
      kind: ConfigMap
      metadata:
        name: web
      data:
        mode: production
"""

RETURN = r"""
_value:
  description: The name of the object, followed by a hyphen and a hash of ten characters.
  type: str
"""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._objects.hashes import HASHED_KINDS, hashed_name
from ..module_utils._runtime.data import dig
from ..plugin_utils._plain import as_plain_data


def k8s_config_resource_name(resource: Any) -> str:
    definition = as_plain_data(resource)
    if not dig(definition, "metadata", "name") or not definition.get("kind"):
        raise AnsibleFilterError("resource must have a metadata.name key to generate a resource name")
    if definition["kind"] not in HASHED_KINDS:
        raise AnsibleFilterError(f"only a ConfigMap or a Secret has a hashed name, not a {definition['kind']}")
    return hashed_name(definition)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"k8s_config_resource_name": k8s_config_resource_name}
