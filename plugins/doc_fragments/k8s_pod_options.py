# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How a module is told which pod to use. `PORT` is for those that connect to one of its ports."""

_SHARED = r"""
options:
  namespace:
    description: The namespace of the pod. It is required unless O(use_context_namespace) is set.
    type: str
  api_version:
    description: The API version of O(kind). With the default, other API groups are searched if the core group lacks it.
    type: str
    default: v1
    aliases: [api, version]
    version_added: 6.8.0
  label_selectors:
    description:
      - Label selectors, all of which the pod must match. The module chooses a ready pod, and fails if there is none.
      - An empty list or an empty selector is refused.
    type: list
    elements: str
    version_added: 6.8.0
"""


class ModuleDocFragment:
    DOCUMENTATION = rf"""{_SHARED}
  pod:
    description: The name of the pod. Give exactly one of O(pod), O(name) and O(label_selectors).
    type: str
  kind:
    description:
      - The kind of the object that O(name) names, such as V(Deployment), V(StatefulSet), V(DaemonSet) or V(Service).
      - Any kind that has a C(spec.selector) works, and so does V(Pod).
    type: str
    version_added: 6.8.0
  name:
    description:
      - The name of a workload or Service. The module chooses one of its ready pods, and fails if there is none.
      - For a Deployment, StatefulSet or DaemonSet, the pod must be of the current revision. An older pod is used only
        if the rollout is paused, is partitioned, or has the strategy C(OnDelete).
    type: str
    version_added: 6.8.0
"""

    PORT = rf"""{_SHARED}
  kind:
    description:
      - The kind of the object that O(name) names, which is V(Service) by default.
      - It can be V(Pod), or any kind that has a C(spec.selector), such as V(Deployment).
    type: str
  name:
    description:
      - The name of the object. This option or O(label_selectors) says which pod to reach.
      - The module chooses a ready pod as M(kubernetes.core.k8s_exec) does. With O(kind=Pod), it need not be ready.
    type: str
  port:
    description:
      - The number or the name of a TCP port. For a Service it is the Service's port, and otherwise it is the pod's.
      - It can be left out if the Service or the pod declares exactly one TCP port.
    type: str
notes:
  - A port forward connects to the pod's loopback address. It does not reach a server that listens only on the pod's own
    IP address, and it tests neither the Service's cluster IP nor any NetworkPolicy.
"""
