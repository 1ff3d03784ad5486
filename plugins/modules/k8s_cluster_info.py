#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_cluster_info
short_description: Describe a Kubernetes cluster and its APIs
description:
  - Returns the version of the API server, the kinds that it serves, and the connection settings that the task used.
  - If an API group does not answer, for example because its aggregated API server is down, the module leaves it out and
    warns.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.attributes.k8s_group
options:
  invalidate_cache:
    description:
      - Whether later tasks discover the built-in API groups again, instead of using what this run has remembered.
      - The module itself always asks the API server for its current APIs.
    type: bool
    default: true
seealso:
  - module: kubernetes.core.k8s_info
  - plugin: kubernetes.core.k8s
    plugin_type: lookup
"""

EXAMPLES = r"""
- name: Describe the cluster
  kubernetes.core.k8s_cluster_info:
  register: cluster

- name: Describe another context's cluster
  kubernetes.core.k8s_cluster_info:
    context: staging
"""

RETURN = r"""
apis:
  description:
    - A dictionary of API versions, such as C(apps/v1). Each value is a dictionary of the kinds in that version.
    - Each kind has the keys C(name), C(singular_name), C(namespaced), C(preferred), C(categories) and C(short_names).
  returned: success
  type: dict
connection:
  description:
    - The connection settings, under the keys C(host), C(cert_file), C(ssl_ca_cert), C(proxy), C(username), C(password)
      and C(verify_ssl). Passwords are masked.
  returned: success
  type: dict
version:
  description:
    - C(server.kubernetes) is the version information that the API server reports.
    - C(client) is the version of the C(kubernetes) Python package.
  returned: success
  type: dict
"""

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError, explained
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.libraries import installed_version
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.credentials import (
    WHOLE_VALUE_MASK,
    scrub,
    url_password,
)
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec({**CONNECTION_OPTIONS, "invalidate_cache": {"type": "bool", "default": True}})


def run(module: Module) -> Result:
    api = Api.of(module)
    with explained("Failed to describe the cluster"):
        version = {"client": installed_version("kubernetes"), "server": {"kubernetes": api.discovery.server_version}}
        apis = _apis(api)
    if module.params["invalidate_cache"]:
        for api_version in apis:
            api.discovery.forget(api_version)
    return {"changed": False, "apis": apis, "connection": _connection(api), "version": version}


def _apis(api: Api) -> Object:
    apis = {}
    for served in api.discovery.group_versions():
        try:
            resources = served.resources or api.discovery.resources(served.name)
        except ApiError as error:
            api.warn(f"The API {served.name} is left out: {error}")
            continue
        # Of two resources of one kind, the one with more verbs comes last and stays.
        apis[served.name] = {
            resource.kind: {
                "name": resource.plural,
                "singular_name": resource.singular,
                "namespaced": resource.namespaced,
                "preferred": served.preferred,
                "categories": list(resource.categories),
                "short_names": list(resource.short_names),
            }
            for resource in sorted(resources, key=lambda resource: len(resource.verbs))
        }
    return apis


def _connection(api: Api) -> Object:
    connection, scratch = api.transport.connection, api.transport.scratch
    return {
        "host": connection.host,
        "cert_file": connection.certificate and connection.certificate.as_file(scratch),
        "ssl_ca_cert": connection.authority and connection.authority.as_file(scratch),
        "proxy": scrub(connection.proxy, url_password(connection.proxy)),
        "username": connection.username,
        "password": connection.password and WHOLE_VALUE_MASK,
        "verify_ssl": connection.verify,
    }


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
