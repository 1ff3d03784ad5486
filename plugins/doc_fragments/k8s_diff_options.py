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
      - The format of the diff that the task returns in diff mode. The values of a Secret are masked in every format.
      - V(plan) is a text in C(prepared). Its summary says what is deleted, recreated, created and changed, and which
        workloads restart. Then come the changed fields as YAML, with long values cut. V(summary) is the summary alone.
      - With V(yaml), C(before) and C(after) are the whole object as YAML text, as C(kubectl diff) shows it. The status,
        C(managedFields) and the last-applied annotation are left out.
      - With V(json), C(before) and C(after) are dictionaries that hold only the keys that differ. The Helm modules
        return one text with every changed line in C(prepared) instead.
      - If this option is not set, the Ansible variable C(kubernetes_core_diff_format) is used. The default is V(plan)
        for a Helm release, and for a task of M(kubernetes.core.k8s) that has several documents or a set. Otherwise it
        is V(json).
    type: str
    choices: [plan, summary, yaml, json]
    version_added: 6.8.0
"""
