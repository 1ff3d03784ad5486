# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What this collection's own modules accept beside k8s_auth_options."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  request_timeout:
    description:
      - How many seconds the server may stay silent during a request. For a command or a copy it covers only the start.
      - Falls back to E(K8S_AUTH_REQUEST_TIMEOUT), then 70.
    type: float
    version_added: 6.7.0
  use_context_namespace:
    description:
      - Whether a missing namespace means that of the kubeconfig's context, or V(default) if it has none, as in kubectl.
    type: bool
    default: false
    version_added: 6.7.0
requirements:
  - python >= 3.9
  - kubernetes >= 24.2.0
  - PyYAML >= 3.11
"""
