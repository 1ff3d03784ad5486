# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How objects are deleted. The suboptions match DELETE_OPTS_ARG_SPEC."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  delete_options:
    description: Options for the deletion of an object.
    type: dict
    suboptions:
      propagationPolicy:
        description: What happens to the objects that it owns. Unset, the server's default for the kind applies.
        type: str
        choices: [Foreground, Background, Orphan]
      gracePeriodSeconds:
        description: The seconds that it gets to shut down.
        type: int
      preconditions:
        description: What must be true of the object, or the task fails.
        type: dict
        suboptions:
          resourceVersion:
            description: The resource version that it must have.
            type: str
          uid:
            description: The UID that it must have.
            type: str
"""
