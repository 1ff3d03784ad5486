# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The options of k8s_scale."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  replicas:
    description: The desired number of replicas. For a Job, it is the parallelism.
    type: int
    required: true
  current_replicas:
    description:
      - The number of replicas that the object must currently have. If it has another number, it is not scaled, and the
        task warns.
    type: int
  resource_version:
    description:
      - The C(metadata.resourceVersion) that the object must currently have. If it has another one, it is not scaled,
        and the task warns.
    type: str
  wait:
    description:
      - Whether to wait until the replicas are ready, also if the object already had that number. The task never waits
        for a Job.
    type: bool
    default: true
  wait_timeout:
    description: How many seconds to wait for each object before the task fails.
    type: int
    default: 20
  wait_sleep:
    description:
      - How many seconds to sleep between checks when the task polls, as it does if RBAC or a proxy prevents a watch.
    type: int
    default: 5
"""
