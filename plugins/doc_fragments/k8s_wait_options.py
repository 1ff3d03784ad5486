# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Waiting for objects. Matches WAIT_ARG_SPEC."""


class ModuleDocFragment:
    LIMITS = r"""
options:
  wait_sleep:
    description:
      - The polling interval in seconds, used when the server or RBAC does not allow a watch. A watch that has been
        silent for this long is also checked with a read.
    type: int
    default: 5
  wait_timeout:
    description: How many seconds to wait for each object. With V(0), the object is checked once.
    type: int
    default: 120
"""

    DOCUMENTATION = rf"""{LIMITS}
  wait:
    description:
      - Whether to wait until each object is ready, or after a deletion until it is gone.
      - Workloads, Jobs, claims and several other kinds have a readiness rule of their own. Any other kind is judged by
        its C(observedGeneration) and by its C(Ready), C(Reconciling) and C(Stalled) conditions.
      - The task fails when the time runs out, and at once on a permanent failure, such as a failed Job.
    type: bool
    default: false
  wait_condition:
    description:
      - A condition in C(status.conditions) to wait for, in place of the readiness rule of the kind. It has no effect
        without O(wait).
    type: dict
    suboptions:
      type:
        description: The type of the condition, such as V(Ready). Without a type, O(wait_condition) is ignored.
        type: str
      status:
        description: The status that the condition must have.
        type: str
        default: "True"
        choices: ["True", "False", "Unknown"]
      reason:
        description: The reason that the condition must have.
        type: str
"""
