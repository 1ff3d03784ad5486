# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: pods
short_description: Running pods as hosts
version_added: 6.7.0
description:
  - Adds each running pod to the group C(pods), as a host named C(<namespace>_<pod>). Pods that are being deleted are
    left out.
  - The hosts use the P(kubernetes.core.kubectl#connection) connection, with the same cluster and credentials as the
    inventory.
  - Each host has the variables C(pod_name), C(pod_namespace), C(pod_labels), C(pod_annotations), C(pod_ip),
    C(pod_node), C(pod_containers) and C(pod_ready).
  - The inventory source is a file whose name ends in C(.yml) or C(.yaml). Relative paths in it start at the directory
    of that file. An unknown option is an error.
  - Credentials are not written to the inventory cache, and C(ansible-inventory --list) does not show them.
author: kubernetes.core contributors (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
options:
  plugin:
    description: The name of this plugin, which marks the file as its inventory source.
    type: str
    required: true
    choices: [kubernetes.core.pods]
  namespaces:
    description:
      - The namespaces in which to list pods.
      - The default is all namespaces. With O(use_context_namespace), it is the namespace of the kubeconfig context.
    type: list
    elements: str
    default: []
    aliases: [namespace]
  label_selectors:
    description: Label selectors, such as V(app=web). A pod must match all of them.
    type: list
    elements: str
    default: []
  field_selectors:
    description: Field selectors, such as V(spec.nodeName=worker-3). A pod must match all of them.
    type: list
    elements: str
    default: []
  container:
    description:
      - The name of the container to connect to. Pods without such a container are left out.
      - The default is the container that the annotation C(kubectl.kubernetes.io/default-container) names, or else the
        first container.
    type: str
seealso:
  - plugin: kubernetes.core.kubectl
    plugin_type: connection
  - module: kubernetes.core.k8s_exec
"""

EXAMPLES = r"""
# shop.pods.yml
plugin: kubernetes.core.pods
context: production
namespaces: [shop]
label_selectors: [app.kubernetes.io/part-of=shop]
keyed_groups:
  - key: pod_labels.app
    prefix: app
groups:
  unready: not pod_ready
compose:
  ansible_remote_tmp: "'/tmp'"
"""

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any

from ansible import constants
from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable
from ansible.utils.display import Display

from ..module_utils._cluster.auth.connection import Connection
from ..module_utils._cluster.auth.context import Context, choose_context
from ..module_utils._cluster.auth.kubeconfig import join_paths, split_paths
from ..module_utils._cluster.auth.options import CONNECTION_OPTIONS, ConnectionOptions
from ..module_utils._cluster.client.api import Api
from ..module_utils._cluster.client.errors import explained
from ..module_utils._cluster.client.ref import PODS
from ..module_utils._cluster.waiting.readiness import holds
from ..module_utils._pods.containers import choose_container, container_names
from ..module_utils._runtime.data import Object, dig
from ..module_utils._runtime.errors import CoreException
from ..module_utils._runtime.masking.credentials import scrub
from ..module_utils._runtime.masking.secret_objects import LAST_APPLIED
from ..module_utils._runtime.module import Spec
from ..plugin_utils._kubectl_variables import as_data, connection_variables
from ..plugin_utils._plain import as_plain_data
from ..plugin_utils._run_directory import run_directory

_GROUP = "pods"
_FILTERS = ("namespaces", "label_selectors", "field_selectors")
_PATHS = ("kubeconfig", "ca_cert", "client_cert", "client_key")


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    NAME = "kubernetes.core.pods"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith((".yml", ".yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        source = self._read_config_data(path)
        self._refuse_unknown(source)
        given = _connection_options(source, os.path.dirname(os.path.abspath(path)))
        try:
            options = ConnectionOptions.of(given)
            context = choose_context(options)
            pods = self._cached_pods(path, Connection.to(context, options), context, use_cache=cache)
        except (CoreException, ValueError) as error:
            raise AnsibleParserError(scrub(str(error), Spec(CONNECTION_OPTIONS).secrets(given))) from None
        shared = connection_variables(options, context, source)
        self.inventory.add_group(_GROUP)
        for pod in pods:
            self._add(pod, shared)

    def _refuse_unknown(self, source: Mapping[str, Any]) -> None:
        """A mistyped selector or context would silently aim a play at other pods."""
        definitions = constants.config.get_configuration_definitions("inventory", self._load_name)
        known = {spelling for name, option in definitions.items() for spelling in (name, *option.get("aliases", ()))}
        if unknown := sorted(map(str, set(source) - known)):
            raise AnsibleParserError(f"unknown options for {self.NAME}: {', '.join(unknown)}")

    def _cached_pods(self, path: str, connection: Connection, context: Context, use_cache: bool) -> list[Object]:
        if not self.get_option("cache"):
            return self._list(connection)
        where = [connection.host, connection.default_namespace, context.name, connection.impersonation]
        query = [*where, *map(self._words, _FILTERS)]
        key = f"{self.get_cache_key(path)}_{hashlib.sha256(json.dumps(query).encode()).hexdigest()[:12]}"
        pods: list[Object] | None = self._cache.get(key) if use_cache else None
        if pods is None:
            pods = self._cache[key] = self._list(connection)
        return pods

    def _words(self, option: str) -> list[str]:
        words = [str(word) for word in self.get_option(option) or []]
        if not all(word.strip() for word in words):
            raise CoreException(f"{option} holds an empty item. Give it a value, or leave it out to list all pods.")
        return words

    def _list(self, connection: Connection) -> list[Object]:
        api = Api.open(connection, run_directory, Display().warning)
        namespaces, labels, fields = map(self._words, _FILTERS)
        pods: list[Object] = []
        for namespace in namespaces or [""]:
            ref = api.select(PODS, namespace, labels=labels, fields=["status.phase=Running", *fields])
            with explained("Failed to list pods", ref):
                pods += [_summary(pod) for pod in api.items(ref) if not dig(pod, "metadata", "deletionTimestamp")]
        return pods

    def _add(self, pod: Object, shared: Object) -> None:
        container = self.get_option("container") or pod["ansible_kubectl_container"]
        if self.get_option("container") and container not in pod["pod_containers"]:
            return
        # Neither part may hold an underscore, so no two pods share a name.
        host = f"{pod['pod_namespace']}_{pod['pod_name']}"
        self.inventory.add_host(host, _GROUP)
        variables = as_data({**pod, "ansible_kubectl_container": container})
        for name, value in {**shared, **variables}.items():
            self.inventory.set_variable(host, name, value)
        strict = self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), variables, host, strict=strict)
        self._add_host_to_composed_groups(self.get_option("groups"), variables, host, strict=strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, host, strict=strict)


def _connection_options(source: Mapping[str, Any], directory: str) -> Object:
    """Return the options as plain data, with vaulted values decrypted and paths made absolute."""
    options: Object = {}
    for name, option in CONNECTION_OPTIONS.items():
        given = (source.get(spelling) for spelling in (name, *option.get("aliases", ())))
        value = as_plain_data(next((value for value in given if value is not None), None))
        if name in _PATHS and value and isinstance(value, str):
            paths = split_paths(value) if name == "kubeconfig" else [os.path.expanduser(value)]
            value = join_paths(os.path.join(directory, path) for path in paths)
        options[name] = value
    return options


def _summary(pod: Object) -> Object:
    metadata = pod["metadata"]
    return {
        "ansible_kubectl_namespace": metadata["namespace"],
        "ansible_kubectl_pod": metadata["name"],
        "ansible_kubectl_container": choose_container(pod, None),
        "pod_name": metadata["name"],
        "pod_namespace": metadata["namespace"],
        "pod_labels": metadata.get("labels") or {},
        # The last-applied annotation repeats the whole pod, with the values of its environment.
        "pod_annotations": {
            key: text for key, text in (metadata.get("annotations") or {}).items() if key != LAST_APPLIED
        },
        "pod_ip": dig(pod, "status", "podIP"),
        "pod_node": dig(pod, "spec", "nodeName"),
        "pod_containers": container_names(pod),
        "pod_ready": holds(pod, "Ready"),
    }
