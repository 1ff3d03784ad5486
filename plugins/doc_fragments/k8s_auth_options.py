# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How to reach a cluster. Matches AUTH_ARG_SPEC."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - A kubeconfig, as a path, as several paths joined by C(:), or as a mapping.
      - Falls back to E(K8S_AUTH_KUBECONFIG). Without either and without O(context), a pod's own service account is
        used where there is one, then E(KUBECONFIG), then C(~/.kube/config).
    type: raw
  context:
    description: The context of the kubeconfig to use in place of its current one. Falls back to E(K8S_AUTH_CONTEXT).
    type: str
  host:
    description:
      - The URL of the API server. Falls back to E(K8S_AUTH_HOST).
      - Together with O(api_key), with a user name and password, or with a client certificate and key, no kubeconfig
        is read at all.
    type: str
  api_key:
    description:
      - A bearer token, which replaces the kubeconfig's token or credential plugin. Falls back to E(K8S_AUTH_API_KEY).
    type: str
  username:
    description:
      - The user for HTTP Basic authentication, which is sent only when there is no other credential.
      - Falls back to E(K8S_AUTH_USERNAME).
    type: str
  password:
    description: The password of O(username). Falls back to E(K8S_AUTH_PASSWORD).
    type: str
  validate_certs:
    description:
      - Whether the server's certificate must be valid. Unless the kubeconfig says otherwise, it must.
      - Falls back to E(K8S_AUTH_VALIDATE_CERTS), then E(K8S_AUTH_VERIFY_SSL).
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description:
      - A file with the authorities that may sign the server's certificate.
      - Falls back to E(K8S_AUTH_CA_CERT), then E(K8S_AUTH_SSL_CA_CERT).
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: The certificate to present. Falls back to E(K8S_AUTH_CLIENT_CERT), then E(K8S_AUTH_CERT_FILE).
    type: path
    aliases: [cert_file]
  client_key:
    description: The key of O(client_cert). Falls back to E(K8S_AUTH_CLIENT_KEY), then E(K8S_AUTH_KEY_FILE).
    type: path
    aliases: [key_file]
  proxy:
    description:
      - The URL of a proxy to go through. Falls back to E(K8S_AUTH_PROXY), then the kubeconfig's C(proxy-url).
      - With version 34 or later of the kubernetes package, E(HTTPS_PROXY), E(HTTP_PROXY) and E(NO_PROXY) come last.
        E(HTTP_PROXY) applies only to a plain HTTP server. From version 37, E(ALL_PROXY) counts too.
    type: str
  no_proxy:
    description:
      - Hosts, domains and networks to reach without the proxy, separated by commas. Falls back to E(K8S_AUTH_NO_PROXY).
    type: str
  proxy_headers:
    description:
      - Headers for the proxy.
      - Without this option, each part is taken from a variable such as E(K8S_AUTH_PROXY_HEADERS_USER_AGENT).
    type: dict
    suboptions:
      proxy_basic_auth:
        description: C(user:password) for the C(Proxy-Authorization) header.
        type: str
      basic_auth:
        description: C(user:password) for the C(Authorization) header.
        type: str
      user_agent:
        description: The C(User-Agent) header.
        type: str
  persist_config:
    description:
      - Whether a token that an C(auth-provider) has refreshed is saved to the kubeconfig file.
      - Falls back to E(K8S_AUTH_PERSIST_CONFIG).
    type: bool
  impersonate_user:
    description: The user to act as. Falls back to E(K8S_AUTH_IMPERSONATE_USER), then the kubeconfig's C(as).
    type: str
  impersonate_groups:
    description: The groups to act as. Falls back to E(K8S_AUTH_IMPERSONATE_GROUPS), separated by commas.
    type: list
    elements: str
"""
