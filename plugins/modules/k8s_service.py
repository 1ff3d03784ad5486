#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_service
short_description: Manage a Kubernetes Service
description:
  - Creates, updates or deletes one Service, in the same way as M(kubernetes.core.k8s).
  - The Service is built from O(type), O(ports) and O(selector). If O(resource_definition) or O(src) is given too, these
    options are merged into its document. Several documents, or one of another kind, are refused.
extends_documentation_fragment:
  - kubernetes.core.k8s_resource_options
  - kubernetes.core.k8s_state_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes.k8s_group
options:
  name:
    description: The name of the Service.
    type: str
    required: true
  namespace:
    description: The namespace of the Service, unless the definition or O(use_context_namespace) supplies it.
    type: str
  type:
    description: The type of the Service, which decides how it is exposed.
    type: str
    choices: [NodePort, ClusterIP, LoadBalancer, ExternalName]
  ports:
    description: The ports of the Service, written as in C(spec.ports). They replace the ports of the definition.
    type: list
    elements: dict
  selector:
    description: The labels that select the pods of the Service. They are merged into the selector of the definition.
    type: dict
  apply:
    description: Whether to update as C(kubectl apply) does, which also removes the fields that the task has lost.
    type: bool
    default: false
  merge_type:
    description:
      - The patch types to try on an existing Service, in this order.
      - V(json) is deprecated, and the API server refuses it. Use M(kubernetes.core.k8s_json_patch) instead.
    type: list
    elements: str
    choices: [json, merge, strategic-merge]
seealso:
  - module: kubernetes.core.k8s
  - module: kubernetes.core.k8s_info
"""

EXAMPLES = r"""
- name: Expose the web pods
  kubernetes.core.k8s_service:
    name: web
    namespace: shop
    selector:
      app: web
    ports:
      - port: 80
        targetPort: 8080
"""

RETURN = r"""
result:
  description: The Service as the server returned it, or the server's answer to its deletion.
  returned: success
  type: dict
"""

from dataclasses import replace

from ansible_collections.kubernetes.core.plugins.module_utils._apply.options import TaskOptions
from ansible_collections.kubernetes.core.plugins.module_utils._apply.task import run_task
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._objects.documents import Source
from ansible_collections.kubernetes.core.plugins.module_utils._objects.ordering import built_in_kind
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object, deep_merge
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import COMMON_ARG_SPEC, RESOURCE_ARG_SPEC

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **COMMON_ARG_SPEC,
        **RESOURCE_ARG_SPEC,
        "name": {"type": "str", "required": True},
        "namespace": {"type": "str"},
        "type": {"type": "str", "choices": ["NodePort", "ClusterIP", "LoadBalancer", "ExternalName"]},
        "ports": {"type": "list", "elements": "dict"},
        "selector": {"type": "dict"},
        "apply": {"type": "bool", "default": False},
        "merge_type": {"type": "list", "elements": "str", "choices": ["json", "merge", "strategic-merge"]},
    }
)


def run(module: Module) -> Result:
    params, api = module.params, Api.of(module)
    if "json" in (params["merge_type"] or ()):
        module.deprecate(
            "The 'merge_type=json' option is deprecated. Use kubernetes.core.k8s_json_patch instead.",
            version="7.0.0",
            collection_name="kubernetes.core",
        )
    if params["resource_definition"] and params["src"]:
        raise CoreException("parameters are mutually exclusive: resource_definition|src")
    options = TaskOptions.of(params, module)
    definition = _only_service(options.source.load())
    namespace = api.namespace(params["namespace"] or definition["metadata"].get("namespace"))
    given: Object = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": params["name"], "namespace": namespace},
    }
    if spec := {key: params[key] for key in ("type", "ports", "selector") if params[key]}:
        given["spec"] = spec
    return run_task(api, replace(options, source=Source(deep_merge(definition, given))))


def _only_service(definitions: list[Object]) -> Object:
    advice = "Use kubernetes.core.k8s instead."
    if len(definitions) > 1:
        raise CoreException(f"k8s_service manages one Service, but was given {len(definitions)} documents. {advice}")
    definition = definitions[0] if definitions else {"kind": None, "metadata": {}}
    if definition["kind"] and built_in_kind(definition) != "Service":
        raise CoreException(f"k8s_service manages a Service, but was given a {definition['kind']}. {advice}")
    return definition


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
