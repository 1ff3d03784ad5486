# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How to reach a cluster. Matches AUTH_ARG_SPEC."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - The kubeconfig to use. It can be a path, several paths separated by C(:), or the content as a dictionary.
      - The default is the files in E(KUBECONFIG), or else C(~/.kube/config). Inside a pod, the pod's service account
        is used if these set no current context.
    type: raw
  context:
    description: The kubeconfig context to use. The default is the current context.
    type: str
  host:
    description:
      - The URL of the API server. It overrides the server and the C(tls-server-name) in the kubeconfig.
      - No kubeconfig is read if it is given together with O(api_key), with O(username) and O(password), or with
        O(client_cert) and O(client_key).
    type: str
  api_key:
    description: A bearer token. It replaces the kubeconfig's user, with its client certificate and impersonation.
    type: str
  username:
    description: The user name for HTTP Basic authentication, which is used only if there is no other credential.
    type: str
  password:
    description: The password for HTTP Basic authentication.
    type: str
  validate_certs:
    description:
      - Whether to verify the TLS certificate of the API server. By default it is verified, unless the kubeconfig sets
        C(insecure-skip-tls-verify) and O(ca_cert) is not given.
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description: The path of a file with the CA certificates, roots or intermediates, that verify the API server.
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: The path of a client certificate to authenticate with.
    type: path
    aliases: [cert_file]
  client_key:
    description: The path of the private key for O(client_cert).
    type: path
    aliases: [key_file]
  proxy:
    description:
      - The URL of a proxy through which to reach the API server. The default is the C(proxy-url) of the kubeconfig.
        Without that, E(HTTPS_PROXY), E(HTTP_PROXY) and E(NO_PROXY) apply as for kubectl.
    type: str
  no_proxy:
    description:
      - A comma-separated list of hosts, domains and networks to reach directly. V(example.com) matches that name and
        its subdomains, and V(.example.com) only the subdomains. An entry with a port matches only that port.
    type: str
  proxy_headers:
    description:
      - HTTP headers to send to the proxy. Without this option, each suboption is read from a variable such as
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
    description: Whether to save a token in the kubeconfig file after a legacy C(auth-provider) has refreshed it.
    type: bool
  impersonate_user:
    description: The user to impersonate, as with C(kubectl --as). It replaces the kubeconfig's C(as).
    type: str
  impersonate_groups:
    description: The groups to impersonate, as with C(kubectl --as-group). They replace the kubeconfig's C(as-groups).
    type: list
    elements: str
notes:
  - A connection option that is not set is read from the environment variable C(K8S_AUTH_) followed by its name or alias
    in capitals, such as E(K8S_AUTH_API_KEY). A list is separated by commas, and a boolean is false only if it is V(0),
    V(false) or V(no).
"""
