# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which workload is meant, and how long its rollout may take."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kind:
    description: V(Deployment), V(StatefulSet) or V(DaemonSet), in any spelling that the server knows.
    type: str
    default: Deployment
  api_version:
    description: The API version of O(kind).
    type: str
    default: apps/v1
    aliases: [api, version]
  name:
    description: The name of the workload.
    type: str
    required: true
  namespace:
    description: Its namespace. Required, unless O(use_context_namespace) is set.
    type: str
  wait:
    description:
      - Whether to wait until the rollout is complete, as C(kubectl rollout status) does. A passed progress deadline
        fails the task at once.
    type: bool
    default: false
  wait_timeout:
    description: The seconds to wait.
    type: int
    default: 120
  wait_sleep:
    description: The seconds between two looks, where the server does not allow a watch.
    type: int
    default: 5
"""
