# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which workload is meant, and how long its rollout may take."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kind:
    description: The kind of the workload, which is V(Deployment), V(StatefulSet) or V(DaemonSet). Short names work too.
    type: str
    default: Deployment
  api_version:
    description: The API version of O(kind).
    type: str
    default: apps/v1
    aliases: [api, version]
  namespace:
    description: The namespace of the workload. With O(use_context_namespace), it defaults to that of the context.
    type: str
  wait:
    description:
      - Whether to wait until the rollout is complete, as C(kubectl rollout status) does.
      - The task fails at once when a Deployment exceeds its progress deadline.
    type: bool
    default: false
"""
