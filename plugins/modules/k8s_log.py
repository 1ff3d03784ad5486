#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_log
short_description: Read the log of a pod
description:
  - Returns a container's log, as C(kubectl logs) does.
  - You can name a pod, name an object that selects pods, such as a Deployment, Job or Service, or give label selectors.
    If several pods match, the module reads the first by name that has started, unless O(all_pods) is set.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.attributes.k8s_group
options:
  kind:
    description: The kind of the object that O(name) names. It must have a C(log) subresource or a C(spec.selector).
    type: str
    default: Pod
  name:
    description: The name of the object. Either this option or O(label_selectors) is required.
    type: str
  namespace:
    description:
      - The namespace of the object.
      - Without it and without O(use_context_namespace), O(label_selectors) are matched in all namespaces. Pods
        in more than one of them are refused, unless O(all_pods) is set.
    type: str
  label_selectors:
    description: Label selectors, all of which the pod must match.
    type: list
    elements: str
    default: []
  all_pods:
    description:
      - Whether to read the log of every matching pod, and return RV(pods) in place of RV(log).
      - A pod that has no such log, for example because it is still starting, gets an empty one and causes a warning.
        The task fails if that is so for every pod.
    type: bool
    default: false
    version_added: 6.8.0
  container:
    description:
      - The container whose log to read.
      - It is required if the pod has several containers, unless O(all_containers) is set or the pod's annotation
        C(kubectl.kubernetes.io/default-container) names one.
    type: str
  all_containers:
    description: Whether to join the logs of all containers, one after another. Init containers are not included.
    type: bool
  since_seconds:
    description: Return only the lines that are at most this many seconds old.
    type: str
  previous:
    description: Whether to read the log of the container's previous run, from before its last restart.
    type: bool
    default: false
  tail_lines:
    description: Return only this many lines from the end of each container's log.
    type: int
seealso:
  - module: kubernetes.core.k8s_exec
  - module: kubernetes.core.k8s_run
  - module: kubernetes.core.k8s_info
"""

EXAMPLES = r"""
- name: Read why a container crashed
  kubernetes.core.k8s_log:
    namespace: shop
    name: web-0
    previous: true
    tail_lines: 50
  register: crash

- name: Read the last ten minutes from every pod with some labels
  kubernetes.core.k8s_log:
    namespace: shop
    label_selectors: [app=web, track!=canary]
    all_pods: true
    all_containers: true
    since_seconds: "600"
  register: recent
"""

RETURN = r"""
log:
  description: The log, decoded as UTF-8. Invalid bytes become U+FFFD.
  returned: success, unless O(all_pods) is set
  type: str
log_lines:
  description: RV(log), split at each line feed. If the log ends with a line feed, the last item is empty.
  returned: with RV(log)
  type: list
  elements: str
pods:
  description:
    - An entry for each pod, with the keys C(pod), C(namespace), C(log) and C(log_lines).
    - The entry of a pod that has no log also has C(msg), which says why.
  returned: success, with O(all_pods)
  type: list
  elements: dict
  version_added: 6.8.0
"""

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import Target
from ansible_collections.kubernetes.core.plugins.module_utils._objects.arg_specs import NAME_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils._pods.logs import LogQuery, NoLog, find_source, read_log
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **NAME_ARG_SPEC,
        "kind": {"type": "str", "default": "Pod"},
        "label_selectors": {"type": "list", "elements": "str", "default": []},
        "all_pods": {"type": "bool", "default": False},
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
    target, query = Target.of(params), LogQuery.of(params)
    api = Api.of(module)
    source = find_source(api, target)
    if params["all_pods"]:
        return {"changed": False, "pods": _read_all(api, source.all(), query)}
    return {"changed": False, **_read(api, source.first(query.container), query)}


def _read(api: Api, pod: Ref, query: LogQuery) -> Result:
    log = read_log(api, pod, query).decode(errors="replace")
    return {"log": log, "log_lines": log.split("\n")}


def _read_all(api: Api, pods: list[Ref], query: LogQuery) -> list[Result]:
    entries, missing = [], []
    for pod in pods:
        try:
            entry = _read(api, pod, query)
        except NoLog as error:
            missing.append(error)
            entry = {"log": "", "log_lines": [], "msg": str(error)}
        entries.append({"pod": pod.name, "namespace": pod.namespace, **entry})
    if len(missing) == len(pods):
        raise missing[0]
    if missing:
        api.warn(f"{len(missing)} of {len(pods)} pods have no log. {missing[0]}")
    return entries


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
