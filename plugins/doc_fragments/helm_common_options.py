# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which helm runs, and how it reaches the cluster."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  binary_path:
    description: The helm program to run. By default it is looked for on E(PATH).
    type: path
  kubeconfig:
    description:
      - A kubeconfig, as a path, as several paths joined by C(:), or as a mapping.
      - With a local connection, a path is searched for like a role's files and may be encrypted with Ansible Vault.
      - Defaults to E(K8S_AUTH_KUBECONFIG), and then to whatever helm finds by itself.
    type: raw
    aliases: [kubeconfig_path]
  context:
    description: The context of the kubeconfig to use. Defaults to E(K8S_AUTH_CONTEXT).
    type: str
    aliases: [kube_context]
  host:
    description: The URL of the API server. Defaults to E(K8S_AUTH_HOST).
    type: str
  api_key:
    description: A bearer token for the API server. Defaults to E(K8S_AUTH_API_KEY).
    type: str
  ca_cert:
    description:
      - A file of certificate authorities by which to check the API server. It does not apply to chart repositories.
      - Defaults to E(K8S_AUTH_SSL_CA_CERT). Cannot be combined with O(context).
    type: path
    aliases: [ssl_ca_cert]
  validate_certs:
    description:
      - Whether to check the certificate of the API server. It does not apply to chart repositories.
      - Can also be set with E(K8S_AUTH_VERIFY_SSL).
    type: bool
    default: true
    aliases: [verify_ssl]
"""
