# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Waiting for objects. Matches WAIT_ARG_SPEC."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  wait:
    description:
      - Whether to wait until each object is ready, or gone.
      - Deployments, DaemonSets, StatefulSets, Pods, Jobs and ClusterOperators have rules of their own. Any other object
        is ready once it exists.
    type: bool
    default: false
  wait_sleep:
    description: The seconds between two looks, where the server does not allow a watch.
    type: int
    default: 5
  wait_timeout:
    description: The seconds to wait for each object. V(0) takes a single look.
    type: int
    default: 120
  wait_condition:
    description: A condition in C(status.conditions) to wait for, in place of the kind's own rule. Needs O(wait).
    type: dict
    suboptions:
      type:
        description: The condition's type. Without it, the option is ignored.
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
