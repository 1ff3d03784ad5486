#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_config
short_description: Build a ConfigMap or Secret from files and literals
version_added: 6.7.0
description:
  - Makes the object that C(kubectl create configmap) or C(kubectl create secret) makes, and creates or updates it.
    Keys that no source gives are removed. Labels and annotations of others are kept.
  - Values appear in no result or diff. A diff shows which keys change.
  - On a local connection, files are searched for in C(files) and may be vaulted. Otherwise they are on the target.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
options:
  kind:
    description: What to build. Unset, it is V(Secret) with O(type), O(tls) or O(docker_registry), else V(ConfigMap).
    type: str
    choices: [ConfigMap, Secret]
  name:
    description: The name of the object.
    type: str
    required: true
  namespace:
    description: Its namespace. Required, unless O(use_context_namespace) is set.
    type: str
  files:
    description:
      - Files, each under its base name or, written as C(key=path), under that key.
      - A directory stands for the files directly in it.
    type: list
    elements: str
    aliases: [from_file]
  env_files:
    description: Files with a C(NAME=value) on each line. Quotes are part of the value, and C(#) starts a comment line.
    type: list
    elements: str
    aliases: [from_env_file]
  literals:
    description: Keys and their values.
    type: dict
    aliases: [from_literal]
  type:
    description: The type of a Secret. Unset, it follows from O(tls) or O(docker_registry), or is V(Opaque).
    type: str
  tls:
    description: The files of a TLS Secret.
    type: dict
    suboptions:
      cert:
        description: The PEM certificate.
        type: path
        required: true
      key:
        description: Its PEM key.
        type: path
        required: true
  docker_registry:
    description: The login of an image pull Secret.
    type: dict
    suboptions:
      server:
        description: The registry.
        type: str
        default: https://index.docker.io/v1/
      username:
        description: The user.
        type: str
        required: true
      password:
        description: The password.
        type: str
        required: true
      email:
        description: The user's address.
        type: str
  labels:
    description: Labels to set on the object.
    type: dict
  annotations:
    description: Annotations to set on the object.
    type: dict
  append_hash:
    description: Whether the name gets the suffix of C(kubectl create --append-hash), which changes with any value.
    type: bool
    default: false
  show_values:
    description: Whether the diff of a ConfigMap shows its values. Those of a Secret are always masked.
    type: bool
    default: false
    version_added: 6.8.0
author:
  - kubernetes.core contributors (!UNKNOWN)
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

- name: Store a certificate whose key is vaulted
  kubernetes.core.k8s_config:
    name: web-tls
    namespace: shop
    tls:
      cert: web.crt
      key: web.key
"""

RETURN = r"""
name:
  description: The name of the object, with any hash.
  returned: success
  type: str
data_keys:
  description: Its keys, sorted.
  returned: success
  type: list
  elements: str
result:
  description: The object without its values.
  returned: success
  type: dict
"""


from ansible_collections.kubernetes.core.plugins.module_utils._data import Object, deep_merge
from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._masking.secret_objects import LAST_APPLIED, mask_secret
from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import Api, connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.change import Change
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.conflicts import (
    create_or_update,
    guarded,
    update,
)
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.errors import ApiError, explained
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.ref import CONFIG_MAPS, SECRETS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.config_data import build
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.diff import (
    DIFF_OPTIONS,
    DiffStyle,
    labelled,
    recursive_diff,
)
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.hashes import kubectl_hashed_name
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.hidden_fields import hide_fields
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.yaml_diff import yaml_sides

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        "kind": {"type": "str", "choices": ["ConfigMap", "Secret"]},
        "name": {"type": "str", "required": True},
        "namespace": {"type": "str"},
        "files": {"type": "list", "elements": "str", "aliases": ["from_file"]},
        "env_files": {"type": "list", "elements": "str", "aliases": ["from_env_file"]},
        "literals": {"type": "dict", "aliases": ["from_literal"]},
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
    },
    mutually_exclusive=[("tls", "docker_registry")],
    # Not no_log: a literal such as "web" would be masked in the returned name too.
    unshown=("literals", "from_literal"),
)

_VALUE_FIELDS = ("data", "binaryData")


def run(module: Module) -> Result:
    params, api = module.params, connect(module)
    secret_only = [option for option in ("type", "tls", "docker_registry") if params[option]]
    kind = params["kind"] or ("Secret" if secret_only else "ConfigMap")
    if kind == "ConfigMap" and secret_only:
        raise CoreException(f"{secret_only[0]} cannot be used with kind=ConfigMap")
    if kind == "Secret" and params["show_values"]:
        raise CoreException("show_values cannot be used with kind=Secret")
    document = build({**params, "kind": kind, "namespace": api.namespace(params["namespace"])}, module.warn)
    if params["append_hash"]:
        document["metadata"]["name"] = kubectl_hashed_name(document)
    ref = Ref(SECRETS if kind == "Secret" else CONFIG_MAPS).of(document)
    with explained("Failed to write object", ref):
        change = _write(api, ref, document)
    before, after = change.before, change.after
    shown = [hide_fields(side, ["metadata.managedFields", "metadata.resourceVersion"]) for side in (before, after)]
    sides = recursive_diff(*shown)
    result = {
        "changed": sides is not None,
        "name": ref.name,
        "data_keys": sorted(key for field in _VALUE_FIELDS for key in after.get(field) or ()),
        "result": hide_fields(after, [*_VALUE_FIELDS, f"metadata.annotations[{LAST_APPLIED}]"]),
    }
    style = DiffStyle.if_asked(params, module)
    if style and sides:
        masked = not params["show_values"]
        if style.as_yaml:
            result["diff"] = labelled(yaml_sides(before, after, (), masked), ref)
        else:
            old, new = mask_secret(*sides) if masked else sides
            result["diff"] = labelled({"before": old, "after": new}, ref)
    return result


def _write(api: Api, ref: Ref, document: Object) -> Change:
    def create() -> Change:
        return Change(ref, "create", {}, api.create(ref, document))

    def replace_values(live: Object) -> Object:
        gone = {field: dict.fromkeys(live[field]) for field in _VALUE_FIELDS if live.get(field)}
        return api.patch(ref, guarded(deep_merge(gone, document), live))

    try:
        return create_or_update(api, ref, api.get(ref), create, lambda live: update(api, ref, live, replace_values))
    except ApiError as error:
        if not (api.dry_run and error.lacks_namespace):
            raise
        api.warn(f"The server could not check {ref}, which would be created: {error}")
        return Change(ref, "create", {}, document)


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
