#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s
short_description: Create, update and delete Kubernetes objects
description:
  - Creates, updates or deletes objects of any kind so that they match their definitions, and can wait until they are
    ready.
  - The documents are handled in their order, unless O(in_stages) is set or implied.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_all_namespaces_options
  - kubernetes.core.k8s_resource_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.k8s_wait_options
  - kubernetes.core.k8s_strict_wait_options
  - kubernetes.core.wait_log_options
  - kubernetes.core.k8s_delete_options
  - kubernetes.core.remote_src_options
  - kubernetes.core.attributes.k8s_group
options:
  state:
    description: V(present) creates or updates the object, and V(absent) deletes it. V(patched) warns if it is missing.
    type: str
    default: present
    choices: [absent, present, patched]
  force:
    description: Whether to replace an existing object instead of patching it. O(apply) takes precedence.
    type: bool
    default: false
  merge_type:
    description: The patch types to try, in order. The default is a strategic merge if the kind supports it.
    type: list
    elements: str
    choices: [merge, strategic-merge]
  apply:
    description: Whether to update as C(kubectl apply) does, which also removes the fields that the definition has lost.
    type: bool
    default: false
  server_side_apply:
    description: Makes O(apply) use server-side apply. Without O(apply), this option is ignored with a warning.
    type: dict
    suboptions:
      field_manager:
        description: The name of the field manager that owns the applied fields.
        type: str
        required: true
      force_conflicts:
        description: Whether to take over fields that another field manager owns.
        type: bool
        default: false
  template:
    description:
      - A Jinja template of the definitions, which is rendered on the controller. The value is a path, a mapping with
        C(path), or a list of paths and mappings.
      - For a directory, its C(.j2), C(.yaml), C(.yml) and C(.json) files are rendered in the order of their names.
      - A mapping may also set C(variable_start_string), C(variable_end_string), C(block_start_string),
        C(block_end_string), C(trim_blocks), C(lstrip_blocks) and C(newline_sequence) for that template.
    type: raw
  recursive:
    description: Whether to also read the subdirectories of a directory in O(src) or O(template).
    type: bool
    default: false
    version_added: 6.7.0
  generate_name:
    description: A prefix from which the server generates a unique name. The task then creates an object on every run.
    type: str
  append_hash:
    description:
      - Whether to append a hash of its content to the name of a ConfigMap or Secret, as the filter
        P(kubernetes.core.k8s_config_resource_name#filter) does.
    type: bool
    default: false
  label_selectors:
    description:
      - Label selectors that a document must all match, or it is skipped.
      - With O(state=absent), the labels of the live object count, and without a name every matching object is deleted.
    type: list
    elements: str
  delete_all:
    description: Whether O(state=absent) deletes every object of O(kind), if the task has no name and no definition.
    type: bool
    default: false
    aliases: [all]
  continue_on_error:
    description: Whether to go on after a document has failed. Its entry then has RV(error), and the task succeeds.
    type: bool
    default: false
  hidden_fields:
    description:
      - The paths of fields to leave out of results and diffs, such as C(metadata.managedFields) or
        C(metadata.annotations[a.io/b]).
      - A change that affects only hidden fields is written, but is not reported as a change.
    type: list
    elements: str
  validate:
    description: Checks each document against its schema first. This requires the Python library kubernetes-validate.
    type: dict
    suboptions:
      fail_on_error:
        description: Whether a validation error fails the task. Otherwise it causes a warning.
        type: bool
      version:
        description: The Kubernetes version whose schemas are used. The default is the version of the server.
        type: str
      strict:
        description: Whether an unknown field is a validation error.
        type: bool
        default: true
  field_validation:
    description: How the server treats an unknown or duplicate field. By default, the server warns.
    type: str
    choices: [strict, warn, ignore]
    version_added: 6.7.0
  recreate:
    description:
      - Whether to delete the object and create it again when the server refuses an update only because of immutable
        fields. The definition must describe the whole object. An object that holds data is never deleted.
      - O(wait_timeout) limits the wait for the deletion to finish.
    type: bool
    default: false
    version_added: 6.7.0
  subresource:
    description:
      - The subresource of an existing object to write. V(scale) takes C(spec.replicas) from the definition.
      - V(token) requests a token for a ServiceAccount, and uses the definition's C(spec) for the TokenRequest. The
        token is returned in C(result.status.token), and check mode requests none.
    type: str
    choices: [status, scale, token]
    version_added: 6.7.0
  prune:
    description:
      - Records the documents as a named set, and deletes the objects that an earlier run of the set has applied and
        that this run does not apply. Nothing is pruned after an error.
      - An object is kept if deleting it would delete data, unless O(prune.purge) allows that. So is one with the
        annotation C(kubernetes.core/prune=disabled), or with the mark that Flux, Argo CD or Helm has for this.
      - With O(state=absent), the task uninstalls the set. It deletes the recorded members and then the record. It needs
        no documents, and it is refused if it has O(name), or documents that name only a part of the set.
    type: dict
    version_added: 6.7.0
    suboptions:
      name:
        description: The name of the set, and of the Secret that records it.
        type: str
        required: true
      namespace:
        description: The namespace of that Secret. It is required unless O(use_context_namespace) is set.
        type: str
      purge:
        description:
          - The kinds that may be deleted although they hold data, whether as members of the set or along with one.
        type: list
        elements: str
        choices: [PersistentVolumeClaim, PersistentVolume, CustomResourceDefinition, Namespace]
        version_added: 6.9.0
  concurrency:
    description:
      - How many documents are sent in parallel, from 1 to 64. Above 1, O(wait_timeout) is one deadline for all of them.
    type: int
    default: 1
    version_added: 6.7.0
  create_only:
    description: Whether to leave an existing object unchanged. A member of a O(prune) set stays a member.
    type: bool
    default: false
    version_added: 6.8.0
  ignore_fields:
    description:
      - Fields of an existing object that the task neither changes nor removes, such as C(spec.replicas). The paths are
        written as in O(wait_fields). A new object gets the values from the definition.
    type: list
    elements: str
    version_added: 6.8.0
  preflight:
    description: Whether to check all documents in a dry run first, and write nothing if there are any RV(refusals).
    type: bool
    default: false
    version_added: 6.8.0
  restart_on_config_change:
    description:
      - Whether a Deployment, StatefulSet or DaemonSet restarts when a ConfigMap or Secret of the same task changes that
        its pods read. Turning this on restarts nothing.
    type: bool
    default: false
    version_added: 6.9.0
  in_stages:
    description:
      - Whether to write the documents in the order of their dependencies, and to wait only when all are written. A
        directory, O(prune) and a O(concurrency) above 1 imply this.
      - The annotation C(kubernetes.core/wave) or C(argocd.argoproj.io/sync-wave) then divides them into waves. The
        lowest number goes first, and with O(wait) a wave is ready before the next is written.
    type: bool
    default: false
    version_added: 6.8.0
  wait_skip_kinds:
    description: Kinds that O(wait) does not wait for, such as V(Ingress) or V(Prometheus.monitoring.coreos.com).
    type: list
    elements: str
    version_added: 6.8.0
seealso:
  - module: kubernetes.core.k8s_info
  - module: kubernetes.core.k8s_config
  - module: kubernetes.core.k8s_metadata
  - module: kubernetes.core.k8s_json_patch
  - plugin: kubernetes.core.kustomize
    plugin_type: lookup
"""

EXAMPLES = r"""
- name: Apply a template and wait until its workloads are ready
  kubernetes.core.k8s:
    template: web.yml.j2
    namespace: shop
    apply: true
    wait: true

- name: Apply a directory, and delete the objects that are no longer in it
  kubernetes.core.k8s:
    src: manifests/
    namespace: shop
    apply: true
    prune:
      name: shop
      namespace: shop

- name: Suspend an existing CronJob
  kubernetes.core.k8s:
    state: patched
    api_version: batch/v1
    kind: CronJob
    name: report
    namespace: shop
    definition:
      spec:
        suspend: true

- name: Delete the pods of a canary
  kubernetes.core.k8s:
    state: absent
    kind: Pod
    namespace: shop
    label_selectors:
      - track=canary
"""

RETURN = r"""
result:
  description:
    - For one document, this is the object as the server returned it, or the server's response to its deletion.
    - For several documents, it has the list C(results). Each entry there has C(changed), C(method) and C(result).
    - After a failed wait, it is the object that was not ready.
  returned: success, and after a failed wait
  type: raw
changed_objects:
  description: The objects that the task has changed before it failed, each as C(Kind namespace/name).
  returned: when a document fails the task
  type: list
  elements: str
  version_added: 6.9.0
method:
  description: The operation, which is V(create), V(update), V(replace), V(apply), V(recreate) or V(delete).
  returned: for one document that was not skipped
  type: str
duration:
  description: How many whole seconds the task has waited.
  returned: after a wait for one document
  type: int
error:
  description:
    - If the server has refused a request, this is the HTTP status, such as V(422).
    - With O(continue_on_error), it is a mapping with the keys of the failure, such as C(msg).
  returned: when a document has failed
  type: raw
unchecked:
  description: Why the server could not judge the document. RV(result) then shows the object from its definition.
  returned: in check mode, for a document that depends on something that does not exist yet
  type: str
  version_added: 6.9.0
refusals:
  description: An entry for each refused document, with the keys C(document), C(msg) and C(reason).
  returned: when O(preflight) fails the task
  type: list
  elements: dict
  version_added: 6.8.0
kept:
  description:
    - The objects that have left the set and were not deleted. Each has the keys of RV(pruned), and C(reason).
  returned: with O(prune)
  type: list
  elements: dict
  version_added: 6.9.0
pruned:
  description:
    - The objects that were pruned, or in check mode would be. Each has C(apiVersion), C(kind), C(name) and, if it is
      namespaced, C(namespace).
  returned: with O(prune)
  type: list
  elements: dict
  version_added: 6.7.0
"""

from ansible_collections.kubernetes.core.plugins.module_utils._apply.options import TaskOptions
from ansible_collections.kubernetes.core.plugins.module_utils._apply.task import run_task
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import ALL_NAMESPACES_OPTION
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.goal import STRICT_WAIT_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import WAIT_LOG_OPTION
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import (
    DELETE_OPTS_ARG_SPEC,
    NAME_ARG_SPEC,
    RESOURCE_ARG_SPEC,
    WAIT_ARG_SPEC,
)

SPEC = Spec(
    {
        **ALL_NAMESPACES_OPTION,
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **NAME_ARG_SPEC,
        **RESOURCE_ARG_SPEC,
        **WAIT_ARG_SPEC,
        **WAIT_LOG_OPTION,
        **STRICT_WAIT_OPTIONS,
        "remote_src": {"type": "bool"},
        "state": {"type": "str", "default": "present", "choices": ["absent", "present", "patched"]},
        "force": {"type": "bool", "default": False},
        "merge_type": {"type": "list", "elements": "str", "choices": ["merge", "strategic-merge"]},
        "apply": {"type": "bool", "default": False},
        "server_side_apply": {
            "type": "dict",
            "options": {
                "field_manager": {"type": "str", "required": True},
                "force_conflicts": {"type": "bool", "default": False},
            },
        },
        "template": {"type": "raw"},
        "recursive": {"type": "bool", "default": False},
        "generate_name": {"type": "str"},
        "append_hash": {"type": "bool", "default": False},
        "label_selectors": {"type": "list", "elements": "str"},
        "delete_all": {"type": "bool", "default": False, "aliases": ["all"]},
        "delete_options": {"type": "dict", "options": DELETE_OPTS_ARG_SPEC},
        "continue_on_error": {"type": "bool", "default": False},
        "hidden_fields": {"type": "list", "elements": "str"},
        "validate": {
            "type": "dict",
            "options": {
                "fail_on_error": {"type": "bool"},
                "version": {"type": "str"},
                "strict": {"type": "bool", "default": True},
            },
        },
        "field_validation": {"type": "str", "choices": ["strict", "warn", "ignore"]},
        "recreate": {"type": "bool", "default": False},
        "subresource": {"type": "str", "choices": ["status", "scale", "token"]},
        "prune": {
            "type": "dict",
            "options": {
                "name": {"type": "str", "required": True},
                "namespace": {"type": "str"},
                "purge": {
                    "type": "list",
                    "elements": "str",
                    "choices": ["PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition", "Namespace"],
                },
            },
        },
        "create_only": {"type": "bool", "default": False},
        "ignore_fields": {"type": "list", "elements": "str"},
        "restart_on_config_change": {"type": "bool", "default": False},
        "preflight": {"type": "bool", "default": False},
        "in_stages": {"type": "bool", "default": False},
        "wait_skip_kinds": {"type": "list", "elements": "str"},
        "concurrency": {"type": "int", "default": 1},
    },
    mutually_exclusive=[
        ("resource_definition", "src"),
        ("merge_type", "apply"),
        ("template", "resource_definition"),
        ("template", "src"),
        ("name", "generate_name"),
    ],
)


def run(module: Module) -> Result:
    options = TaskOptions.of(module.params, module)
    if module.params["server_side_apply"] and not options.write.apply:
        module.warn("server_side_apply has no effect without apply. Set apply: true to apply on the server's side.")
    return run_task(Api.of(module), options)


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
