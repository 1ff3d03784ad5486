# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the modules that give a diff accept."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  diff_format:
    description:
      - The form of the diff in diff mode. With V(json), C(before) and C(after) are mappings of the keys that differ,
        and the diff of M(kubernetes.core.helm) is one C(prepared) text.
      - With V(yaml), they are the whole object as text, as C(kubectl diff) shows it, without status, C(managedFields)
        and the last-applied annotation. The values of a Secret are masked in both forms.
      - Unset, it is the value of the variable C(kubernetes_core_diff_format), and otherwise V(json).
    type: str
    choices: [json, yaml]
    version_added: 6.8.0
"""
