# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How objects are deleted. The suboptions match DELETE_OPTS_ARG_SPEC."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  delete_options:
    description: Options that the API server applies when the task deletes an object.
    type: dict
    suboptions:
      propagationPolicy:
        description:
          - What happens to the dependents of the object, such as the pods of a Job.
          - V(Foreground) deletes them before the object, V(Background) deletes them afterwards, and V(Orphan) keeps
            them. The default is V(Background).
        type: str
        choices: [Foreground, Background, Orphan]
      gracePeriodSeconds:
        description: How many seconds the object gets to shut down. V(0) deletes it immediately.
        type: int
      preconditions:
        description: Conditions that the object must meet. If it does not, nothing is deleted and the task fails.
        type: dict
        suboptions:
          resourceVersion:
            description: The C(metadata.resourceVersion) that the object must have.
            type: str
          uid:
            description: The C(metadata.uid) that the object must have.
            type: str
"""
