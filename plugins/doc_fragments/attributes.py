# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What holds for every module. A module, or a fragment that it lists before this one, says where it differs."""

_ACTION_GROUP = r"""  action_group:
    description: Use C(group/kubernetes.core.{name}) in C(module_defaults) to set defaults for this module.
    support: full
    membership: [kubernetes.core.{name}]
"""


class ModuleDocFragment:
    DOCUMENTATION = r"""
author: kubernetes.core contributors (!UNKNOWN)
options: {}
attributes:
  check_mode:
    description: Can run in check mode, and predict whether it would change anything.
    support: full
  diff_mode:
    description: Returns what it has changed, or would change, when it runs in diff mode.
    support: none
"""
    K8S_GROUP = DOCUMENTATION + _ACTION_GROUP.format(name="k8s")
    HELM_GROUP = DOCUMENTATION + _ACTION_GROUP.format(name="helm")
