# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How to reach a cluster. Matches AUTH_ARG_SPEC."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - The kubeconfig to use. It can be a path, several paths separated by C(:), or the content as a dictionary.
      - If it is not set, the environment variable E(K8S_AUTH_KUBECONFIG) is used.
      - Without either, the files in E(KUBECONFIG) are read, or else C(~/.kube/config). Inside a pod, the pod's service
        account is used if these set no current context.
    type: raw
  context:
    description:
      - The kubeconfig context to use. The default is the current context.
      - If it is not set, the environment variable E(K8S_AUTH_CONTEXT) is used.
    type: str
  host:
    description:
      - The URL of the API server. It overrides the server and the C(tls-server-name) in the kubeconfig.
      - No kubeconfig is read if it is given together with O(api_key), with O(username) and O(password), or with
        O(client_cert) and O(client_key).
      - If it is not set, the environment variable E(K8S_AUTH_HOST) is used.
    type: str
  api_key:
    description:
      - A bearer token. It replaces the kubeconfig's user, with its client certificate and impersonation.
      - If it is not set, the environment variable E(K8S_AUTH_API_KEY) is used.
    type: str
  username:
    description:
      - The user name for HTTP Basic authentication, which is used only if there is no other credential.
      - If it is not set, the environment variable E(K8S_AUTH_USERNAME) is used.
    type: str
  password:
    description:
      - The password for HTTP Basic authentication.
      - If it is not set, the environment variable E(K8S_AUTH_PASSWORD) is used.
    type: str
  validate_certs:
    description:
      - Whether to verify the TLS certificate of the API server. By default it is verified, unless the kubeconfig sets
        C(insecure-skip-tls-verify) and O(ca_cert) is not given.
      - If it is not set, the environment variable E(K8S_AUTH_VALIDATE_CERTS), or else E(K8S_AUTH_VERIFY_SSL), is used.
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description:
      - The path of a file with the CA certificates that verify the API server.
      - If it is not set, the environment variable E(K8S_AUTH_CA_CERT), or else E(K8S_AUTH_SSL_CA_CERT), is used.
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description:
      - The path of a client certificate to authenticate with.
      - If it is not set, the environment variable E(K8S_AUTH_CLIENT_CERT), or else E(K8S_AUTH_CERT_FILE), is used.
    type: path
    aliases: [cert_file]
  client_key:
    description:
      - The path of the private key for O(client_cert).
      - If it is not set, the environment variable E(K8S_AUTH_CLIENT_KEY), or else E(K8S_AUTH_KEY_FILE), is used.
    type: path
    aliases: [key_file]
  proxy:
    description:
      - The URL of a proxy through which to reach the API server.
      - If it is not set, the environment variable E(K8S_AUTH_PROXY) is used, and then the C(proxy-url) of the
        kubeconfig.
      - After these, E(HTTPS_PROXY), E(HTTP_PROXY) and E(NO_PROXY) apply as for kubectl.
    type: str
  no_proxy:
    description:
      - A comma-separated list of hosts, domains and networks to reach without the proxy.
      - If it is not set, the environment variable E(K8S_AUTH_NO_PROXY) is used.
    type: str
  proxy_headers:
    description:
      - HTTP headers to send to the proxy.
      - If this option is not set, each suboption is read from an environment variable of its name, such as
        E(K8S_AUTH_PROXY_HEADERS_USER_AGENT).
    type: dict
    suboptions:
      proxy_basic_auth:
        description: The credentials for the C(Proxy-Authorization) header, written as C(user:password).
        type: str
      basic_auth:
        description: The credentials for the C(Authorization) header, written as C(user:password).
        type: str
      user_agent:
        description: The value of the C(User-Agent) header.
        type: str
  persist_config:
    description:
      - Whether to save a token in the kubeconfig file after a legacy C(auth-provider) has refreshed it.
      - If it is not set, the environment variable E(K8S_AUTH_PERSIST_CONFIG) is used.
    type: bool
  impersonate_user:
    description:
      - The user to impersonate, as with C(kubectl --as).
      - If it is not set, the environment variable E(K8S_AUTH_IMPERSONATE_USER) is used, and then the C(as) field of the
        kubeconfig's user.
    type: str
  impersonate_groups:
    description:
      - The groups to impersonate, as with C(kubectl --as-group).
      - If it is not set, the comma-separated list in the environment variable E(K8S_AUTH_IMPERSONATE_GROUPS) is used.
    type: list
    elements: str
"""
