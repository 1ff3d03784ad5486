# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which helm runs, and how it reaches the cluster."""

_BINARY = r"""
requirements:
  - helm >= 3.0.0
  - PyYAML
options:
  binary_path:
    description: The path of the helm program. By default, helm is looked for on E(PATH).
    type: path
"""

_CONNECTION = r"""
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


class ModuleDocFragment:
    BINARY = _BINARY
    DOCUMENTATION = _BINARY + _CONNECTION
    RELEASE = r"""
options:
  release_name:
    description: The name of the release.
    type: str
    required: true
    aliases: [name]
  release_namespace:
    description: The namespace of the release.
    type: str
    required: true
    aliases: [namespace]
  wait:
    description:
      - Whether to wait until the release's objects are ready or, when it is uninstalled, until they are gone.
      - If the wait fails, the message names each object that is not ready, with its pods' reasons and warning events.
    type: bool
    default: false
  wait_for_jobs:
    description: Whether O(wait) also waits for Jobs to complete. This needs helm 3.5.0 or later.
    type: bool
    default: false
  timeout:
    description: How long helm waits for each operation, such as V(90s) or V(10m). Helm's default is five minutes.
    type: str
  disable_hook:
    description: Whether to skip the chart's hooks.
    type: bool
    default: false
  cleanup_on_fail:
    description: Whether helm deletes the objects that a failed upgrade or rollback has created.
    type: bool
    default: false
  force_conflicts:
    description: Whether a server-side apply takes over the fields of other managers. This needs helm 4.0.0 or later.
    type: bool
    default: false
  history_max:
    description: How many revisions helm keeps. V(0) keeps all of them, and helm's default is 10.
    type: int
"""
