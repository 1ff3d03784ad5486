# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which helm runs, and how it reaches the cluster."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  binary_path:
    description: The path of the helm program. By default, helm is looked for on E(PATH).
    type: path
  kubeconfig:
    description:
      - The kubeconfig, given as a path, as several paths joined by C(:), or as a dictionary.
      - With a local connection, a path is searched for like a role's files, and the file may be encrypted with Ansible
        Vault.
      - The default is the environment variable E(K8S_AUTH_KUBECONFIG). Without that, helm reads E(KUBECONFIG) or
        C(~/.kube/config).
    type: raw
    aliases: [kubeconfig_path]
  context:
    description: The kubeconfig context to use. The default is the environment variable E(K8S_AUTH_CONTEXT).
    type: str
    aliases: [kube_context]
  host:
    description: The URL of the API server. The default is the environment variable E(K8S_AUTH_HOST).
    type: str
  api_key:
    description: A bearer token for the API server. The default is the environment variable E(K8S_AUTH_API_KEY).
    type: str
  ca_cert:
    description:
      - The path of the CA certificates that verify the API server. They do not apply to chart repositories.
      - The default is the environment variable E(K8S_AUTH_SSL_CA_CERT). This option cannot be combined with O(context).
    type: path
    aliases: [ssl_ca_cert]
  validate_certs:
    description:
      - Whether to verify the certificate of the API server. This does not apply to chart repositories.
      - You can also set it with the environment variable E(K8S_AUTH_VERIFY_SSL).
    type: bool
    default: true
    aliases: [verify_ssl]
"""
