#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_config
short_description: Manage a ConfigMap or Secret built from files, literals and generated values
version_added: 6.7.0
description:
  - Builds the object that C(kubectl create configmap) or C(kubectl create secret) builds, and creates or updates it.
    Keys that the task does not give are removed. Labels and annotations that others have set are kept.
  - The result never contains the values. A diff shows which keys change, and masks the values unless O(show_values) is
    set.
  - On a local connection, files are searched for in the C(files) directory and may be encrypted with Ansible Vault. On
    any other connection, they are read on the managed host.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.remote_src_options
  - kubernetes.core.attributes.k8s_group
options:
  state:
    description:
      - V(present) creates or updates the object, and V(absent) deletes it.
      - With V(absent), the values are ignored, except that O(append_hash) computes the name from them.
    type: str
    choices: [present, absent]
    default: present
    version_added: 6.8.0
  kind:
    description:
      - The kind of the object. The default is V(Secret) if O(type), O(tls), O(docker_registry) or O(generate) is set,
        and V(ConfigMap) otherwise.
    type: str
    choices: [ConfigMap, Secret]
  name:
    description: The name of the object.
    type: str
    required: true
  namespace:
    description: The namespace of the object. It is required unless O(use_context_namespace) is set.
    type: str
  files:
    description:
      - Files to store. The key is the base name of the file, unless the entry is written as C(key=path).
      - For a directory, each file directly inside it is stored.
      - A file is stored byte for byte, except that a PEM file loses its byte order mark.
    type: list
    elements: str
    aliases: [from_file]
  env_files:
    description:
      - Files that have one C(NAME=value) on each line. As with kubectl, quotes are part of the value, and a line that
        starts with C(#) is a comment.
    type: list
    elements: str
    aliases: [from_env_file]
  literals:
    description: A mapping of keys to values. Whole numbers and booleans are stored as text. A decimal needs quotes.
    type: dict
    aliases: [from_literal]
  generate:
    description:
      - Keys of a Secret that get a random value, such as a password. The value is generated once, when the key is
        missing or empty. Later runs keep it, even if its settings have changed.
      - Each key maps to its settings. C(length) is from 1 to 4096, and 32 by default. C(characters) is a text of the
        characters to choose from, by default the ASCII letters and digits.
      - Read a value with the filter P(kubernetes.core.k8s_secret_data#filter). This option cannot be used with
        O(append_hash).
    type: dict
    version_added: 6.8.0
  type:
    description: The type of the Secret. By default, it follows from O(tls) or O(docker_registry), or is V(Opaque).
    type: str
  tls:
    description: The certificate and key of a TLS Secret. The task fails if they do not belong together.
    type: dict
    suboptions:
      cert:
        description: The path of the certificate, in PEM format.
        type: path
        required: true
      key:
        description: The path of the private key, in PEM format.
        type: path
        required: true
  docker_registry:
    description: The credentials for an image pull Secret.
    type: dict
    suboptions:
      server:
        description: The address of the registry.
        type: str
        default: https://index.docker.io/v1/
      username:
        description: The user name for the registry.
        type: str
        required: true
      password:
        description: The password or access token for the registry.
        type: str
        required: true
      email:
        description: The email address of the user.
        type: str
  labels:
    description: Labels to set on the object.
    type: dict
  annotations:
    description: Annotations to set on the object.
    type: dict
  append_hash:
    description:
      - Whether to append a hash of the values to the name, as C(kubectl create --append-hash) does. A change of any
        value then creates a new object.
    type: bool
    default: false
  show_values:
    description: Whether the diff of a ConfigMap shows its values. This option is refused for a Secret.
    type: bool
    default: false
    version_added: 6.8.0
  wait_timeout:
    description:
      - The number of seconds to wait for an object that is being deleted to go, before it is created again.
    type: int
    default: 120
    version_added: 6.9.0
seealso:
  - module: kubernetes.core.k8s
  - plugin: kubernetes.core.k8s_secret_data
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Keep a ConfigMap equal to a directory
  kubernetes.core.k8s_config:
    name: web
    namespace: shop
    files:
      - nginx/
    literals:
      mode: production
    append_hash: true
  register: web_config

- name: Store a certificate whose key is encrypted with Ansible Vault
  kubernetes.core.k8s_config:
    name: web-tls
    namespace: shop
    tls:
      cert: web.crt
      key: web.key

- name: Generate a password on the first run, and keep it afterwards
  kubernetes.core.k8s_config:
    name: db
    namespace: shop
    generate:
      password: {length: 32}
"""

RETURN = r"""
name:
  description: The name of the object, including the hash of O(append_hash).
  returned: success
  type: str
data_keys:
  description: The keys of the object, sorted. The list is empty with O(state=absent).
  returned: success
  type: list
  elements: str
result:
  description: The object without its values. It is empty with O(state=absent).
  returned: success
  type: dict
"""

from dataclasses import replace

from ansible_collections.kubernetes.core.plugins.module_utils._apply.upsert import outlasting_deletion
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.changes import ChangeSet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.change import Change
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.conflicts import (
    create_or_update,
    guarded,
    update,
)
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError, explained
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import CONFIG_MAPS, SECRETS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import Target
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import Wait
from ansible_collections.kubernetes.core.plugins.module_utils._objects.config_data import ConfigSources
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS, DiffStyle, labelled
from ansible_collections.kubernetes.core.plugins.module_utils._objects.hashes import kubectl_hashed_name
from ansible_collections.kubernetes.core.plugins.module_utils._objects.hidden_fields import hide_fields
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object, deep_merge, dig
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.secret_objects import LAST_APPLIED
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        "remote_src": {"type": "bool"},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "kind": {"type": "str", "choices": ["ConfigMap", "Secret"]},
        "name": {"type": "str", "required": True},
        "namespace": {"type": "str"},
        "files": {"type": "list", "elements": "str", "aliases": ["from_file"]},
        "env_files": {"type": "list", "elements": "str", "aliases": ["from_env_file"]},
        "literals": {"type": "dict", "aliases": ["from_literal"]},
        "generate": {"type": "dict"},
        "type": {"type": "str"},
        "tls": {
            "type": "dict",
            "options": {"cert": {"type": "path", "required": True}, "key": {"type": "path", "required": True}},
        },
        "docker_registry": {
            "type": "dict",
            "options": {
                "server": {"type": "str", "default": "https://index.docker.io/v1/"},
                "username": {"type": "str", "required": True},
                "password": {"type": "str", "required": True, "no_log": True},
                "email": {"type": "str"},
            },
        },
        "labels": {"type": "dict"},
        "annotations": {"type": "dict"},
        "show_values": {"type": "bool", "default": False},
        "append_hash": {"type": "bool", "default": False},
        "wait_timeout": {"type": "int", "default": 120},
    },
    mutually_exclusive=[("tls", "docker_registry")],
    # Not no_log: a literal such as "web" would be masked in the returned name too.
    unshown=("literals", "from_literal"),
)

_VALUE_FIELDS = ("data", "binaryData")


def run(module: Module) -> Result:
    params, api = module.params, Api.of(module)
    sources, target, absent = ConfigSources.of(params), Target.of(params), params["state"] == "absent"
    if not target.name:
        raise CoreException("name is empty")
    if sources.generate and params["append_hash"]:
        raise CoreException("generate cannot be used with append_hash, which would give a new name on every run")
    if sources.kind == "Secret" and params["show_values"]:
        raise CoreException("show_values cannot be used with kind=Secret")
    namespace = api.namespace(target.namespace)
    document: Object = {"metadata": {"name": target.name, "namespace": namespace}}
    if params["append_hash"] or not absent:
        document = sources.build(target.name, namespace, module.warn)
    if params["append_hash"]:
        document["metadata"]["name"] = kubectl_hashed_name(document)
    ref = Ref(SECRETS if sources.kind == "Secret" else CONFIG_MAPS).of(document)
    if absent:
        with explained("Failed to delete object", ref):
            change = _delete(api, ref)
    else:
        with explained("Failed to write object", ref):
            change = _write(api, ref, document, list(sources.generate), Wait.of(params))
    style = DiffStyle.of(params, module)
    return _result(change, style and replace(style, masks_values=not params["show_values"]))


def _result(change: Change, style: DiffStyle | None) -> Result:
    changes = ChangeSet(style, ("metadata.managedFields", "metadata.resourceVersion"))
    result = {
        "changed": changes.add(change),
        "name": change.ref.name,
        "data_keys": sorted(key for field in _VALUE_FIELDS for key in change.after.get(field) or ()),
        "result": hide_fields(change.after, [*_VALUE_FIELDS, f"metadata.annotations[{LAST_APPLIED}]"]),
    }
    if diff := changes.diff_of(change):
        result["diff"] = labelled(diff, change.ref)
    return result


def _delete(api: Api, ref: Ref) -> Change:
    live = api.get(ref)
    if live is None:
        return Change(ref, "delete", {}, {})
    if dig(live, "metadata", "deletionTimestamp"):
        finalizers = ", ".join(live["metadata"].get("finalizers") or ())
        api.warn(f"{ref} is already being deleted, and is held by the finalizers {finalizers}.")
        return Change(ref, "delete", {}, {})
    deleted = api.delete(ref, live["metadata"]["uid"]) is not None
    return Change(ref, "delete", live if deleted else {}, {})


def _write(api: Api, ref: Ref, document: Object, generated_keys: list[str], wait: Wait) -> Change:
    def create() -> Change:
        return Change(ref, "create", {}, api.create(ref, document))

    def replace_values(live: Object) -> Object:
        gone = {field: dict.fromkeys(live[field]) for field in _VALUE_FIELDS if live.get(field)}
        patch = deep_merge(gone, document)
        # What the patch does not mention stays as it is stored.
        for key in generated_keys:
            if dig(live, "data", key):
                del patch["data"][key]
        return api.patch(ref, guarded(patch, live))

    def write(live: Object | None) -> Change:
        return create_or_update(api, ref, live, create, lambda current: update(api, ref, current, replace_values))

    predicted = Change(ref, "create", {}, document)
    try:
        return outlasting_deletion(api, api.get(ref), write, predicted, wait)
    except ApiError as error:
        if not (api.dry_run and error.lacks_namespace):
            raise
        api.warn(f"The server could not check {ref}, which would be created: {error}")
        return predicted


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
