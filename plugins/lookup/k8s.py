# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: k8s
short_description: Read Kubernetes objects on the controller
description:
  - Returns the named object, or all that match. What does not exist gives an empty list, and an unknown kind an error.
  - Use C(query) to get a list whatever the number of matches.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
options:
  cluster_info:
    description: V(version) or V(api_groups), to get the server's version or the names of its API groups instead.
    type: str
  api_version:
    description: The API version. V(v1) means the core group, or else the one other group with that kind.
    type: str
    default: v1
  kind:
    description: The kind, or its plural, singular or short name. Required, unless a definition gives it.
    type: str
  resource_name:
    description: The name of the object.
    type: str
  namespace:
    description: The namespace. Without one, a list covers all.
    type: str
  label_selector:
    description: Label requirements, separated by commas.
    type: str
  field_selector:
    description: Field requirements, separated by commas.
    type: str
  src:
    description: A file or URL whose first document names the object, in place of the options above.
    type: str
  resource_definition:
    description: A mapping whose kind, API version, name and namespace overrule all others.
    type: dict
author:
  - kubernetes.core contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Count the nodes
  ansible.builtin.debug:
    msg: "{{ query('kubernetes.core.k8s', kind='Node') | length }}"

- name: Read one ConfigMap
  ansible.builtin.set_fact:
    settings: "{{ lookup('kubernetes.core.k8s', kind='ConfigMap', namespace='shop', resource_name='web').data }}"
"""

RETURN = r"""
_list:
  description: The objects found.
  type: list
  elements: dict
"""

from collections.abc import Mapping
from typing import Any

from ansible import constants
from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..module_utils._data import Object, dig, without_none
from ..module_utils._errors import CoreException
from ..module_utils._masking.credentials import scrub
from ..module_utils._module import Spec
from ..module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ..module_utils.k8s._auth.settings import resolve_settings
from ..module_utils.k8s._client.api import Api
from ..module_utils.k8s._client.errors import explained
from ..module_utils.k8s._objects.documents import load_definitions
from ..module_utils.k8s._waiting.find import warn_of_missing_namespace
from ..plugin_utils._plain import as_plain_data


class KubernetesLookup:
    def run(self, terms: object, variables: object = None, **kwargs: Any) -> list[Any]:
        options = as_plain_data(kwargs)
        try:
            warn = Display().warning
            return _read(
                Api.open(resolve_settings(options, warn=warn), lambda: constants.DEFAULT_LOCAL_TMP, warn), options
            )
        except CoreException as error:
            message = scrub(str(error), Spec(CONNECTION_OPTIONS).secrets(options))
        # Outside the handler, because Ansible would print the chain of unscrubbed causes.
        raise AnsibleLookupError(message)


class LookupModule(LookupBase):
    def run(self, terms: object, variables: object = None, **kwargs: Any) -> list[Any]:
        return KubernetesLookup().run(terms, variables, **kwargs)


def _read(api: Api, options: Mapping[str, Any]) -> list[Any]:
    with explained("Failed to describe the cluster"):
        if options.get("cluster_info") == "version":
            return [{"kubernetes": api.discovery.server_version}]
        if options.get("cluster_info") == "api_groups":
            return [list(dict.fromkeys(served.name.rpartition("/")[0] for served in api.discovery.group_versions()))]
    target = {key: options.get(key) for key in ("kind", "api_version", "resource_name", "namespace")}
    if options.get("src"):
        target = _target_of(next(iter(load_definitions({"src": options["src"]})), {}))
    target.update(without_none(_target_of(options.get("resource_definition"))))
    if not target["kind"]:
        raise CoreException("Error: no Kind specified. Give kind, or a definition that has one.")
    labels, fields = (_as_list(options.get(key)) for key in ("label_selector", "field_selector"))
    resource = api.discovery.find(target["kind"], target["api_version"])
    ref = api.select(resource, target["namespace"], target["resource_name"], labels=labels, fields=fields)
    warn_of_missing_namespace(api, ref)
    with explained("Failed to retrieve requested object", ref):
        return api.read_all(ref)


def _target_of(definition: object) -> Object:
    return {
        "kind": dig(definition, "kind"),
        "api_version": dig(definition, "apiVersion"),
        "resource_name": dig(definition, "metadata", "name"),
        "namespace": dig(definition, "metadata", "namespace"),
    }


def _as_list(selector: Any) -> list[str]:
    if isinstance(selector, str):
        return [selector]
    return selector or []
