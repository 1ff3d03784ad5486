# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the modules that can take their files from the controller accept."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  remote_src:
    description:
      - Where the manifests, data files, values files and local chart that the task names are.
      - With V(false), they are on the controller. They are searched for in C(files) and beside the playbook, may be
        encrypted with Ansible Vault, and are on the managed host only while the task runs.
      - With V(true), or if it is not set, they are on the host that runs the module. If it is not set and that host is
        the controller, M(kubernetes.core.k8s) and M(kubernetes.core.k8s_config) search and decrypt as with V(false).
      - It does not apply to the kubeconfig, to certificates or to programs.
    type: bool
    version_added: 6.8.0
"""
