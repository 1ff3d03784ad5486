# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What this collection's own modules accept beside k8s_auth_options."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  request_timeout:
    description:
      - For how many seconds the server may stay silent during a request. For a command or a copy, it applies only until
        the stream is open. The default is 70, so that the server's own error after 60 seconds arrives first.
    type: float
    version_added: 6.7.0
  retry_timeout:
    description:
      - For how many seconds to try again while the cluster is still starting, counted from the task's first failure.
      - This covers a refused connection, a webhook that cannot be reached, and a kind that is not served yet.
      - A webhook's denial is never retried, and neither is a write that may have been carried out. The default is 0.
    type: float
    version_added: 6.8.0
  use_context_namespace:
    description:
      - Whether a missing namespace means that of the kubeconfig's context, or V(default) if it has none, as in kubectl.
        No environment variable sets this option.
    type: bool
    default: false
    version_added: 6.7.0
requirements:
  - python >= 3.9
  - urllib3 >= 1.26
  - PyYAML >= 3.11
"""
