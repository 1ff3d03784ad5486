#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_log
short_description: Read the log of a pod
description:
  - Returns the log of one pod, which is named, or the first to match some labels, or the first that belongs to a
    named object such as a Deployment, Job or Service.
  - It changes nothing, and runs in check mode too.
author: kubernetes.core contributors (!UNKNOWN)
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
options:
  api_version:
    description: The API version of O(kind).
    type: str
    default: v1
    aliases: [api, version]
  kind:
    description: The kind of the object that O(name) names. It must have a log of its own, or a C(spec.selector).
    type: str
    default: Pod
  name:
    description: The name of the object. Either this or O(label_selectors) is required.
    type: str
  namespace:
    description: The namespace of the object. Without it, O(label_selectors) are matched in all namespaces.
    type: str
  label_selectors:
    description: Label selectors that the pod must all match.
    type: list
    elements: str
    default: []
  container:
    description:
      - The container whose log to read.
      - Required if the pod has several, unless O(all_containers) is set or the pod's annotation
        C(kubectl.kubernetes.io/default-container) names one.
    type: str
  all_containers:
    description: Whether to join the logs of all containers, one after another. Init containers are not included.
    type: bool
  since_seconds:
    description: Return only what was logged in this many past seconds.
    type: str
  previous:
    description: Whether to read the log of the container's last run before it restarted.
    type: bool
    default: false
  tail_lines:
    description: Return only this many lines from the end of each container's log.
    type: int
"""

EXAMPLES = r"""
- name: Read why a container crashed
  kubernetes.core.k8s_log:
    namespace: shop
    name: web-0
    previous: true
    tail_lines: 50
  register: crash

- name: Read the log of a Job's pod
  kubernetes.core.k8s_log:
    api_version: batch/v1
    kind: Job
    namespace: shop
    name: migrate
  register: migration

- name: Read the last ten minutes from a pod with some labels
  kubernetes.core.k8s_log:
    namespace: shop
    label_selectors: [app=web, track!=canary]
    all_containers: true
    since_seconds: "600"
  register: recent
"""

RETURN = r"""
log:
  description: The log. Bytes that are not UTF-8 become U+FFFD.
  returned: success
  type: str
log_lines:
  description: RV(log), split at each line feed. A final line feed gives an empty last element.
  returned: success
  type: list
  elements: str
"""

from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import NAME_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.targets import real_selectors
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._pods.logs import find_source, first_pod, read_log

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **NAME_ARG_SPEC,
        "kind": {"type": "str", "default": "Pod"},
        "label_selectors": {"type": "list", "elements": "str", "default": []},
        "container": {"type": "str"},
        "all_containers": {"type": "bool"},
        "since_seconds": {"type": "str"},
        "previous": {"type": "bool", "default": False},
        "tail_lines": {"type": "int"},
    },
    mutually_exclusive=[("container", "all_containers")],
)


def run(module: Module) -> Result:
    params = module.params
    if params["name"] and params["label_selectors"]:
        raise CoreException("Only one of name or label_selectors can be provided")
    api = connect(module)
    container = params["container"] or None
    if selectors := real_selectors(params["label_selectors"]):
        source = first_pod(api, params["namespace"], selectors, container)
    else:
        source = find_source(api, params["kind"], params["api_version"], params["namespace"], params["name"], container)
    query = {
        "sinceSeconds": params["since_seconds"] or None,
        "previous": params["previous"] or None,
        "tailLines": params["tail_lines"],
    }
    log = read_log(api, source, container, params["all_containers"], query).decode(errors="replace")
    return {"changed": False, "log": log, "log_lines": log.split("\n")}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
