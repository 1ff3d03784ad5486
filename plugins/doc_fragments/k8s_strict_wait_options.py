# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What this collection's own modules accept beside k8s_wait_options."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  wait_strict:
    description:
      - Whether to judge any kind by its C(observedGeneration) and its C(Ready), C(Reconciling) and C(Stalled)
        conditions, to fail at once on a final failure such as a failed Job, and to fail where a timeout only warns.
      - Needs O(wait).
    type: bool
    default: false
    version_added: 6.7.0
  wait_fields:
    description:
      - Fields to wait for, in place of the kind's own rule. All must hold, as must O(wait_condition). Needs O(wait).
    type: list
    elements: dict
    version_added: 6.7.0
    suboptions:
      path:
        description:
          - The field, as in C(kubectl wait --for=jsonpath), with or without the braces and the leading dot.
          - For example C(status.phase), C(status.containerStatuses[0].ready) or
            C(status.conditions[?(@.type=="Ready"\).status).
        type: str
        required: true
      value:
        description: The value that it must have. Without one, the field must be set.
        type: raw
"""
