# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The attributes that modules declare."""

from __future__ import annotations


class ModuleDocFragment:
    # Each module adds `support`, and `details` where the support is partial.
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can run in check mode, and predict whether it would change anything.
  diff_mode:
    description: Returns what it has changed, or would change, when it runs in diff mode.
"""

    K8S_GROUP = r"""
options: {}
attributes:
  action_group:
    description: Use C(group/kubernetes.core.k8s) in C(module_defaults) to set defaults for this module.
    support: full
    membership:
      - kubernetes.core.k8s
"""

    HELM_GROUP = r"""
options: {}
attributes:
  action_group:
    description: Use C(group/kubernetes.core.helm) in C(module_defaults) to set defaults for this module.
    support: full
    membership:
      - kubernetes.core.helm
"""
