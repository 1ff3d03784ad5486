# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The option of every module that writes to the objects that a selector picks."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  all_namespaces:
    description:
      - Whether a task without a name picks its objects from every namespace. Without this, such a task fails if its
        kind is namespaced and O(namespace) is missing or empty.
    type: bool
    default: false
    version_added: 6.9.0
"""
