#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s
short_description: Create, update and delete Kubernetes objects
description:
  - Takes objects of any kind to the state that their definitions describe, and can wait until they are ready.
  - Documents are handled one at a time, in order. With a directory, O(prune) or O(concurrency) they are handled as an
    application instead. What others depend on is then written first and deleted last, and waiting starts once all
    is written.
  - In check mode the server checks each write in a dry run.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_resource_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.k8s_wait_options
  - kubernetes.core.k8s_strict_wait_options
  - kubernetes.core.k8s_delete_options
options:
  state:
    description:
      - V(present) creates the object or updates it, V(patched) only updates one that exists, and V(absent) deletes it.
    type: str
    default: present
    choices: [absent, present, patched]
  force:
    description: Whether an existing object is replaced by the definition, rather than patched. O(apply) overrules it.
    type: bool
    default: false
  merge_type:
    description:
      - The kinds of patch to try in turn.
      - Unset, a strategic merge is tried, then a JSON merge where the kind needs one or where that loses no container,
        volume or mount.
    type: list
    elements: str
    choices: [merge, strategic-merge]
  apply:
    description: Whether to do as C(kubectl apply) does, which also removes the fields that a definition no longer has.
    type: bool
    default: false
  server_side_apply:
    description: Have the server do the merging of O(apply), and keep track of who owns each field.
    type: dict
    suboptions:
      field_manager:
        description: The name under which the fields are owned.
        type: str
        required: true
      force_conflicts:
        description: Whether to take over fields that another manager owns.
        type: bool
        default: false
  template:
    description:
      - A Jinja template of definitions, rendered on the controller. It is a path, a mapping with C(path), or a list of
        both.
      - A directory stands for its C(.j2), C(.yaml), C(.yml) and C(.json) files, in order of name.
      - A mapping may also set C(variable_start_string), C(variable_end_string), C(block_start_string),
        C(block_end_string), C(trim_blocks), C(lstrip_blocks) and C(newline_sequence) for that file.
    type: raw
  recursive:
    description: Whether a directory in O(src) or O(template) is read with its subdirectories.
    type: bool
    default: false
    version_added: 6.7.0
  generate_name:
    description: A prefix, from which the server makes a new name on every run.
    type: str
  append_hash:
    description:
      - Whether the name of a ConfigMap or Secret gets a suffix computed from its C(data).
      - The filter P(kubernetes.core.k8s_config_resource_name#filter) gives the same name.
    type: bool
    default: false
  label_selectors:
    description:
      - Label requirements that must all hold, or the document is skipped. They apply to the definition's labels, and
        for O(state=absent) to those of the live object.
      - With O(state=absent) and no name, every match is deleted.
    type: list
    elements: str
  delete_all:
    description: Whether O(state=absent) without a name or definition deletes every object of O(kind) in O(namespace).
    type: bool
    default: false
    aliases: [all]
  continue_on_error:
    description: Whether a document that fails gets an C(error) key in its entry, while the task goes on and succeeds.
    type: bool
    default: false
  hidden_fields:
    description:
      - Paths to leave out of results and diffs, such as C(metadata.managedFields) or C(metadata.annotations[a.io/b]).
      - A change in nothing but hidden fields does not count as a change.
    type: list
    elements: str
  validate:
    description: Check each document against its schema first. This needs the library kubernetes-validate.
    type: dict
    suboptions:
      fail_on_error:
        description: Whether a finding fails the task, rather than being a warning.
        type: bool
      version:
        description: The version of Kubernetes whose schemas apply. Unset, it is the server's.
        type: str
      strict:
        description: Whether an unknown field is a finding.
        type: bool
        default: true
  field_validation:
    description: What the server does about an unknown field. Unset, it warns.
    type: str
    choices: [strict, warn, ignore]
    version_added: 6.7.0
  recreate:
    description:
      - Whether to delete the object and create it from the definition when the server refuses the update for nothing
        but immutable fields. The definition must be the whole object.
      - A dry run checks the new object first, and O(wait_timeout) bounds the wait for the old one to go.
      - It never deletes a Namespace, a CRD, a volume, a claim, or a StatefulSet that would take its claims along.
    type: bool
    default: false
    version_added: 6.7.0
  subresource:
    description:
      - The part of an existing object to write. V(scale) takes C(spec.replicas) from the definition.
      - V(token) asks for a token of a ServiceAccount, with the definition's C(spec) as that of the TokenRequest. The
        token is in C(result.status.token), so set C(no_log). Check mode asks for none.
    type: str
    choices: [status, scale, token]
    version_added: 6.7.0
  prune:
    description:
      - Keep the documents as a named set, and delete what an earlier run of the set applied and this one does not.
      - Namespaces, CRDs, volumes, claims and StatefulSets that would take their claims along are never pruned. After
        any error, nothing is.
      - With O(state=absent), the task uninstalls the set. It deletes the recorded members and then the record, and
        reads no documents.
    type: dict
    version_added: 6.7.0
    suboptions:
      name:
        description: The name of the set, and of the Secret that records it.
        type: str
        required: true
      namespace:
        description: The namespace of that Secret. Required, unless O(use_context_namespace) is set.
        type: str
  concurrency:
    description:
      - How many documents are sent side by side, at most 64. Above 1, O(wait_timeout) is for all of them together.
    type: int
    default: 1
    version_added: 6.7.0
  create_only:
    description: Whether an object that exists is left as it is. It stays a member of its O(prune) set.
    type: bool
    default: false
    version_added: 6.8.0
  ignore_fields:
    description:
      - Fields of an existing object that are left to other writers, such as C(spec.replicas) or
        C(webhooks[*].clientConfig.caBundle). The task neither changes nor removes them. Creating the object sends them.
      - The paths are written as in O(wait_fields).
    type: list
    elements: str
    version_added: 6.8.0
  preflight:
    description:
      - Whether every document is checked in a dry run before any is written. If the server refuses some, the task
        writes nothing and lists them all in RV(refusals).
    type: bool
    default: false
    version_added: 6.8.0
  in_stages:
    description:
      - Whether the documents are handled as an application. A directory, O(prune) and O(concurrency) imply this.
    type: bool
    default: false
    version_added: 6.8.0
  wait_skip_kinds:
    description: Kinds that O(wait) does not wait for, such as V(Ingress) or V(Prometheus.monitoring.coreos.com).
    type: list
    elements: str
    version_added: 6.8.0
author:
  - kubernetes.core contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Create a namespace
  kubernetes.core.k8s:
    kind: Namespace
    name: shop

- name: Apply a template and wait until it runs
  kubernetes.core.k8s:
    template: web.yml.j2
    namespace: shop
    apply: true
    wait: true
    wait_strict: true

- name: Apply a directory, and delete what has left it
  kubernetes.core.k8s:
    src: manifests/
    namespace: shop
    apply: true
    prune:
      name: shop
      namespace: shop

- name: Label a node
  kubernetes.core.k8s:
    state: patched
    kind: Node
    name: worker-3
    definition:
      metadata:
        labels:
          disk: ssd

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
    - For one document, the object as the server returned it, or the server's answer to its deletion.
    - For several, C(results), with an entry for each that has its C(changed), C(method) and C(result).
  returned: success, and after a failure among several documents
  type: raw
method:
  description: What was done. One of V(create), V(update), V(replace), V(apply), V(recreate) and V(delete).
  returned: for one document that was not skipped
  type: str
duration:
  description: The whole seconds spent waiting.
  returned: after a wait for one document
  type: int
error:
  description: The C(msg) and C(reason) of a failure.
  returned: with O(continue_on_error), when the one document failed
  type: dict
refusals:
  description: The C(document), C(msg) and C(reason) of each refusal.
  returned: when O(preflight) fails the task
  type: list
  elements: dict
  version_added: 6.8.0
pruned:
  description: The C(apiVersion), C(kind), C(name) and C(namespace) of what was pruned, or in check mode would be.
  returned: with O(prune)
  type: list
  elements: dict
  version_added: 6.7.0
"""

from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import (
    DELETE_OPTS_ARG_SPEC,
    NAME_ARG_SPEC,
    RESOURCE_ARG_SPEC,
    WAIT_ARG_SPEC,
)
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._apply.task import run_task
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.diff import DIFF_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._waiting.wait import STRICT_WAIT_OPTIONS

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **NAME_ARG_SPEC,
        **RESOURCE_ARG_SPEC,
        **WAIT_ARG_SPEC,
        **STRICT_WAIT_OPTIONS,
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
        "prune": {"type": "dict", "options": {"name": {"type": "str", "required": True}, "namespace": {"type": "str"}}},
        "create_only": {"type": "bool", "default": False},
        "ignore_fields": {"type": "list", "elements": "str"},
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
    return run_task(module, connect(module), module.params)


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
