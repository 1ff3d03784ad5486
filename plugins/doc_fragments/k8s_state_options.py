# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whether an object should exist. Matches COMMON_ARG_SPEC."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  state:
    description: V(present) creates or updates the object, and V(absent) deletes it.
    type: str
    default: present
    choices: [absent, present]
  force:
    description:
      - Whether to replace an existing object with the definition, as C(kubectl replace) does, instead of patching it.
    type: bool
    default: false
"""
