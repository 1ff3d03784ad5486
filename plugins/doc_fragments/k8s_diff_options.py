# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the modules that give a diff accept."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
attributes:
  diff_mode:
    support: full
options:
  diff_format:
    description:
      - The format of the diff that the task returns in diff mode. The values of a Secret are masked in both formats.
      - With V(json), C(before) and C(after) are dictionaries that hold only the keys that differ.
        M(kubernetes.core.helm) returns one text in C(prepared) instead.
      - With V(yaml), C(before) and C(after) are the whole object as YAML text, as C(kubectl diff) shows it. The status,
        C(managedFields) and the last-applied annotation are left out.
      - If this option is not set, the Ansible variable C(kubernetes_core_diff_format) is used. The default is V(json).
    type: str
    choices: [json, yaml]
    version_added: 6.8.0
"""
