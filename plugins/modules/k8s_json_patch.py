#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_json_patch
short_description: Apply a JSON patch to a Kubernetes object
description:
  - Applies a JSON patch (RFC 6902) to one existing object, as C(kubectl patch --type=json) does. The task fails if the
    object does not exist.
  - The task reports a change only if the patch alters the object. Some operations do so on every run, such as an C(add)
    at the end of a list.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_wait_options
  - kubernetes.core.wait_log_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    details: The API server validates the patch in a dry run. The task does not wait.
options:
  kind:
    description: The kind of the object, or its plural or short name.
    type: str
    required: true
  name:
    description: The name of the object.
    type: str
    required: true
  patch:
    description:
      - The list of operations. Each has an C(op) and a C(path) and, depending on the operation, a C(value) or a
        C(from).
    type: list
    elements: dict
    required: true
  hidden_fields:
    description:
      - Fields to leave out of the result and the diff, such as V(metadata.managedFields).
      - A patch that alters only these fields is still sent, but the task does not report a change.
    type: list
    elements: str
    default: []
  subresource:
    description: The subresource to patch instead of the object itself.
    type: str
    choices: [status, scale]
    version_added: 6.7.0
seealso:
  - module: kubernetes.core.k8s
  - module: kubernetes.core.k8s_metadata
"""

EXAMPLES = r"""
- name: Change the image of the first container
  kubernetes.core.k8s_json_patch:
    kind: Deployment
    name: web
    namespace: shop
    patch:
      - op: replace
        path: /spec/template/spec/containers/0/image
        value: registry.example/web:2
    wait: true
"""

RETURN = r"""
result:
  description: The object after the patch. With O(wait), it is the object as it was when the wait ended.
  returned: success
  type: dict
duration:
  description: How long the task waited, in whole seconds.
  returned: after a wait
  type: int
error:
  description: The HTTP status code with which the API server refused the request.
  returned: failure
  type: int
"""

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.changes import ChangeSet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api, resource_version
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.change import Change
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.conflicts import update_even_if_busy
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import explained
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.request import JSON_PATCH
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.subresources import require_subresource
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import Target
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import (
    WAIT_LOG_OPTION,
    Observed,
    Wait,
    WaitFailed,
)
from ansible_collections.kubernetes.core.plugins.module_utils._objects.arg_specs import NAME_ARG_SPEC, WAIT_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS, DiffStyle
from ansible_collections.kubernetes.core.plugins.module_utils._objects.hidden_fields import hide_fields
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **NAME_ARG_SPEC,
        **WAIT_ARG_SPEC,
        **WAIT_LOG_OPTION,
        "kind": {"type": "str", "required": True},
        "name": {"type": "str", "required": True},
        "patch": {"type": "list", "elements": "dict", "required": True},
        "hidden_fields": {"type": "list", "elements": "str", "default": []},
        "subresource": {"type": "str", "choices": ["status", "scale"]},
    }
)

_VERSION_PATH = "/metadata/resourceVersion"


def run(module: Module) -> Result:
    params = module.params
    target, wait = Target.of(params).for_write("patch"), Wait.of(params)
    subresource, hidden = params["subresource"], tuple(params["hidden_fields"] or ())
    api = Api.of(module)
    ref = target.locate(api)
    if subresource:
        require_subresource(ref.resource, subresource)
    with explained(f"{target.kind} {ref.name}: Failed to retrieve requested object", with_status=True):
        live = api.read(ref.sub(subresource))
    with explained("Failed to patch existing object", ref, with_status=True):
        change = _patch(api, ref.sub(subresource), live, params["patch"])

    def seen(observed: Observed) -> Result:
        latest = observed.live if observed.live and subresource != "scale" else change.after
        return {"result": hide_fields(latest, hidden), "duration": observed.seconds}

    changes = ChangeSet(DiffStyle.of(params, module), hidden, single=True, changes=[change])
    with changes.reported_in({"result": hide_fields(change.after, hidden)}) as result:
        if wait.enabled and not api.dry_run:
            written = None if subresource else change.after
            try:
                result.update(seen(wait.until_ready(api, ref, f"Resource update timed out: {ref}", written=written)))
            except WaitFailed as error:
                result.update(seen(error.observed))
                raise
    return result


def _patch(api: Api, ref: Ref, live: Object, operations: list[Object]) -> Change:
    # A resource version of the user's own is a precondition, whose conflict stands.
    if any(operation.get("path") == _VERSION_PATH for operation in operations):
        return Change(ref, "update", live, api.patch(ref, operations, JSON_PATCH))

    def write(live: Object, is_busy: bool) -> Object:
        version = resource_version(live)
        guard = [{"op": "add", "path": _VERSION_PATH, "value": version}] if version and not is_busy else []
        return api.patch(ref, [*operations, *guard], JSON_PATCH)

    return update_even_if_busy(api, ref, live, write)


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
