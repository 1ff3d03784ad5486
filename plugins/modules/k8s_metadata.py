#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_metadata
short_description: Set labels and annotations, and remove finalizers
version_added: 6.8.0
description:
  - Sets or removes labels and annotations of existing objects, as C(kubectl label --overwrite) and
    C(kubectl annotate --overwrite) do. Keys that the task does not name stay as they are.
  - Removes named finalizers from objects that are being deleted.
  - The task selects one object by O(name), or several by O(label_selectors) and O(field_selectors). It never creates an
    object.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  api_version:
    description: The API version of O(kind), such as V(apps/v1).
    type: str
    default: v1
    aliases: [api, version]
  kind:
    description: The kind of the objects. Its plural, singular or short name works too.
    type: str
    required: true
  name:
    description:
      - The name of the object. The task fails if the object does not exist, unless O(remove_finalizers) is set.
    type: str
  namespace:
    description: The namespace of the objects. A namespaced kind requires it, unless O(use_context_namespace) is set.
    type: str
  label_selectors:
    description:
      - Label selectors that an object must all match, such as V(app=web). An empty selector is refused.
    type: list
    elements: str
  field_selectors:
    description:
      - Field selectors that an object must all match, such as V(spec.nodeName=worker-3). An empty selector is refused.
    type: list
    elements: str
  labels:
    description:
      - The labels to set. A value of V(null) removes the label.
      - Whole numbers and booleans are stored as text. A decimal number must be in quotes.
    type: dict
  annotations:
    description: The annotations to set, written like O(labels). A value of V(null) removes the annotation.
    type: dict
  remove_finalizers:
    description:
      - The names of finalizers to remove from objects that are being deleted. Other finalizers stay.
      - The cleanup that a finalizer stands for is skipped, so external resources may be left behind.
      - If the object given by O(name) has one of these finalizers and is not being deleted, the task fails. In check
        mode, and for an object that a selector has matched, the finalizer stays and the task warns.
      - For a Namespace, this also covers C(spec.finalizers).
    type: list
    elements: str
seealso:
  - module: kubernetes.core.k8s
  - module: kubernetes.core.k8s_json_patch
  - module: kubernetes.core.k8s_taint
author:
  - kubernetes.core contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Set one label of a node, and remove another
  kubernetes.core.k8s_metadata:
    kind: Node
    name: worker-3
    labels:
      disk: ssd
      maintenance: null

- name: Annotate every Service of an application
  kubernetes.core.k8s_metadata:
    kind: Service
    namespace: shop
    label_selectors:
      - app=web
    annotations:
      example.com/owner: team-shop

- name: Let a deletion finish although the operator is gone
  kubernetes.core.k8s_metadata:
    api_version: example.com/v1
    kind: Database
    name: orders
    namespace: shop
    remove_finalizers:
      - example.com/backup
"""

RETURN = r"""
resources:
  description:
    - The selected objects after the change. Each has its C(apiVersion) and C(kind), and in C(metadata) its name,
      namespace, labels, annotations and finalizers.
    - After a failure, these are the objects that the task had handled by then.
  returned: success, and after a failed write
  type: list
  elements: dict
"""

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import KindNotFound, Resource
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import explained
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import Ref
from ansible_collections.kubernetes.core.plugins.module_utils._metadata.edit import Edit
from ansible_collections.kubernetes.core.plugins.module_utils._metadata.write import (
    editable_part,
    finalizers_held_back,
    write_metadata,
)
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS, DiffStyle, labelled
from ansible_collections.kubernetes.core.plugins.module_utils._objects.selector import check_target
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.secret_objects import (
    without_secret_values,
)
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import NAME_ARG_SPEC

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **NAME_ARG_SPEC,
        "kind": {"type": "str", "required": True},
        "label_selectors": {"type": "list", "elements": "str"},
        "field_selectors": {"type": "list", "elements": "str"},
        "labels": {"type": "dict"},
        "annotations": {"type": "dict"},
        "remove_finalizers": {"type": "list", "elements": "str"},
    },
    mutually_exclusive=[("name", "label_selectors"), ("name", "field_selectors")],
    required_one_of=[("labels", "annotations", "remove_finalizers")],
)


def run(module: Module) -> Result:
    params = module.params
    check_target(params)
    edit, api = Edit.of(params), Api.of(module)
    result: Result = {"changed": False, "resources": []}
    discover = api.discovery.find_now if edit.finalizers_to_remove else api.discovery.find
    try:
        resource = discover(params["kind"], params["api_version"])
    except KindNotFound as error:
        # The CustomResourceDefinition may have gone with the last of its objects.
        if not (edit.finalizers_to_remove and error.may_lack_crd):
            raise
        module.warn(f"There is no finalizer to remove, because the server has no such kind: {error}")
        return result
    target = _target(api, resource, params)
    for live in _read(api, target, edit):
        try:
            _edit_one(module, api, target, live, edit, result)
        except CoreException as error:
            error.fields.update(result)
            raise
    return result


def _target(api: Api, resource: Resource, params: Object) -> Ref:
    namespace = api.namespace(params["namespace"]) if resource.namespaced else None
    labels, fields = params["label_selectors"], params["field_selectors"]
    return api.select(resource, namespace, params["name"], labels=labels, fields=fields)


def _read(api: Api, target: Ref, edit: Edit) -> list[Object]:
    with explained("Failed to retrieve requested object", target):
        # An object that is gone has lost its finalizers.
        if edit.finalizers_to_remove:
            return api.read_all(target)
        found = [api.read(target)] if target.name else api.items(target)
    if not found:
        api.warn(f"The selectors match no {target}.")
    return found


def _edit_one(module: Module, api: Api, target: Ref, live: Object, edit: Edit, result: Result) -> None:
    ref = target.of(live)
    if held_back := finalizers_held_back(ref, live, edit):
        message = f"remove_finalizers: {ref} is not being deleted, so it keeps {', '.join(held_back)}. Delete it first."
        # In check mode, the task that would have deleted it has not done so.
        if target.name and not module.check_mode:
            raise CoreException(message)
        module.warn(message)
    change = write_metadata(api, ref, live, edit)
    if change is None:
        if target.name and not edit.finalizers_to_remove:
            raise CoreException(f"Failed to patch object: it was deleted in the meantime [{ref}]")
        return
    before, after = editable_part(ref, change.before), editable_part(ref, change.after)
    result["resources"].append(without_secret_values(after))
    if before != after:
        result["changed"] = True
        if style := DiffStyle.if_asked(module.params, module):
            result.setdefault("diff", []).append(labelled(style.render(ref, before, after), ref))


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
