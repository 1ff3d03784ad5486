# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: k8s
short_description: Read Kubernetes objects on the controller
description:
  - Reads objects from the Kubernetes API on the controller. It returns the named object, or all objects that match the
    selectors.
  - If no object exists, the result is an empty list. A kind that the API server does not serve is an error.
  - C(lookup) returns a single match as a dictionary. Use C(query) to always get a list.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
options:
  cluster_info:
    description:
      - Returns information about the cluster instead of objects. V(version) returns the version of the API server, and
        V(api_groups) returns the names of its API groups.
    type: str
  api_version:
    description:
      - The API version of the objects, such as V(apps/v1).
      - With V(v1), the kind is looked up in the core API group first. If it is not there, it is looked up in the
        version C(v1) of the other groups, and exactly one of them must have it.
    type: str
    default: v1
  kind:
    description:
      - The kind of the objects. Its plural, singular or short name works too.
      - It is required unless O(src) or O(resource_definition) gives the kind.
    type: str
  resource_name:
    description: The name of the object.
    type: str
  namespace:
    description: The namespace to read from. Without it, objects are listed in all namespaces.
    type: str
  label_selector:
    description: A label selector, such as V(app=web,tier!=cache).
    type: str
  field_selector:
    description: A field selector, such as V(status.phase=Running).
    type: str
  src:
    description:
      - The path or URL of a manifest. The lookup reads the object that its first document names, and ignores O(kind),
        O(api_version), O(resource_name) and O(namespace).
    type: str
  resource_definition:
    description:
      - A manifest as a dictionary. Its kind, API version, name and namespace take precedence over the other options.
    type: dict
seealso:
  - module: kubernetes.core.k8s_info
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
  description: The objects that were found.
  type: list
  elements: dict
"""

from collections.abc import Callable, Mapping
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from ..module_utils._cluster.auth.connection import Connection
from ..module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ..module_utils._cluster.client.api import Api
from ..module_utils._cluster.client.errors import explained
from ..module_utils._cluster.target import Target
from ..module_utils._cluster.waiting.find import read
from ..module_utils._objects.documents import load_definitions
from ..module_utils._runtime.data import Object, dig, without_none
from ..module_utils._runtime.errors import CoreException
from ..module_utils._runtime.masking.credentials import scrub
from ..module_utils._runtime.module import Spec
from ..plugin_utils._plain import as_plain_data
from ..plugin_utils._run_directory import run_directory, run_store


class KubernetesLookup:
    # Renders a variable whose value is a template. A caller without a templar gets the value as it is.
    render: Callable[[Any], Any] = staticmethod(lambda value: value)

    def run(self, terms: object, variables: Any = None, **kwargs: Any) -> list[Any]:
        options = as_plain_data(kwargs)
        try:
            warn = Display().warning
            connection = Connection.of(options, store=run_store(variables or {}, self.render))
            return _read(Api.open(connection, run_directory, warn), options)
        except CoreException as error:
            message = scrub(str(error), Spec(CONNECTION_OPTIONS).secrets(options))
        # Outside the handler, because Ansible would print the chain of unscrubbed causes.
        raise AnsibleLookupError(message)


class LookupModule(LookupBase):
    def run(self, terms: object, variables: object = None, **kwargs: Any) -> list[Any]:
        lookup = KubernetesLookup()
        lookup.render = self._templar.template
        return lookup.run(terms, variables, **kwargs)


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
    name, namespace = target["resource_name"], target["namespace"]
    wanted = Target(resource.kind, resource.api_version, name, namespace, tuple(labels), tuple(fields))
    with explained("Failed to retrieve requested object", wanted.search(api, resource)):
        return read(api, wanted, resource)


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
