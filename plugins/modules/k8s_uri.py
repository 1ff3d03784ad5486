#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_uri
short_description: Send an HTTP request to a Service, a workload or a pod
version_added: 6.8.0
description:
  - Sends an HTTP or HTTPS request to one pod through the API server, as C(kubectl port-forward) and C(curl) would
    together. The port forward lasts only for the request, and opens no local port.
  - The options and results are modelled on those of M(ansible.builtin.uri).
  - The cluster's credentials are never sent to the pod. O(validate_certs), O(ca_cert), O(client_cert), O(username) and
    O(password) apply to the API server. For the pod, use O(url_validate_certs), O(ca_path), O(url_client_cert),
    O(url_username) and O(url_password).
  - C(GET), C(HEAD) and C(OPTIONS) never report a change. Any other method reports one once it has been sent, unless the
    pod answers with a status from 400 to 499.
notes:
  - The response's body is read only for RV(content) or RV(json), and is then held in memory.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_pod_options.port
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    support: partial
    details:
      - C(GET), C(HEAD) and C(OPTIONS) are sent in check mode too. If there is no ready pod yet, the task only warns,
        and RV(status) is V(-1).
      - Any other method is not sent. The task reports a change, and returns no RV(status).
options:
  scheme:
    description: Whether to speak plain HTTP or HTTPS to the pod.
    type: str
    choices: [http, https]
    default: http
  path:
    description:
      - The path, with any query string.
      - Characters that a URL cannot hold, such as spaces, are percent-encoded. Existing escapes are kept.
      - As in a URL, C(#) begins a fragment, which is not sent. Write C(%23) for the character itself.
    type: str
    default: /
  method:
    description: The HTTP method.
    type: str
    default: GET
  headers:
    description:
      - The headers to send. They replace the module's own headers of the same names.
      - A decimal number must be in quotes.
      - The default C(Host) header is C(NAME.NAMESPACE.svc) for a Service and C(localhost) otherwise, with the port.
    type: dict
    default: {}
  body:
    description: The request's body. Text is sent as it is, and a mapping or a list is encoded as O(body_format) says.
    type: raw
  body_format:
    description: How to encode O(body). V(json) and V(form-urlencoded) also set the C(Content-Type) header.
    type: str
    choices: [raw, json, form-urlencoded]
    default: raw
  status_code:
    description: The HTTP statuses that count as success. V(-1) stands for a request that got no response.
    type: list
    elements: int
    default: [200]
  return_content:
    description: Whether to return the response's body as RV(content) on success. It is always returned on failure.
    type: bool
    default: false
  follow_redirects:
    description:
      - Which requests follow a redirect, up to ten times.
      - A redirect is followed only if it keeps the scheme, the host and the port, and its status is not in
        O(status_code). The next request goes to the same pod.
    type: str
    choices:
      safe: Only C(GET) and C(HEAD) follow redirects.
      all: Every method follows redirects.
      none: No redirect is followed.
    default: safe
  timeout:
    description: How many seconds the request may take, including its redirects.
    type: float
    default: 30
  url_username:
    description: The user for HTTP Basic authentication to the pod. It is sent with the first request.
    type: str
  url_password:
    description: The password of O(url_username).
    type: str
  url_validate_certs:
    description: Whether the pod's certificate must be valid for O(server_name) and signed by a trusted authority.
    type: bool
    default: true
  server_name:
    description:
      - The name that is sent in the TLS handshake, and for which the pod's certificate must be valid.
      - The default is the host in the C(Host) header.
    type: str
  ca_path:
    description:
      - A PEM file with the authorities that may sign the pod's certificate. By default, the system's are used.
      - With a local connection, this file, O(url_client_cert) and O(url_client_key) are looked for in C(files), and
        may be encrypted with Ansible Vault.
    type: path
  url_client_cert:
    description: A PEM file with the client certificate to present to the pod. It may hold the key too.
    type: path
  url_client_key:
    description: A PEM file with the key of O(url_client_cert).
    type: path
seealso:
  - module: ansible.builtin.uri
  - module: kubernetes.core.k8s_exec
  - module: kubernetes.core.k8s_run
"""

EXAMPLES = r"""
- name: Check that the application answers behind its Service
  kubernetes.core.k8s_uri:
    namespace: shop
    name: web
    path: /healthz

- name: Create a record through the admin port of a Deployment
  kubernetes.core.k8s_uri:
    namespace: shop
    kind: Deployment
    name: web
    port: admin
    path: /api/coupons
    method: POST
    headers:
      Authorization: Bearer {{ admin_token }}
    body_format: json
    body: {code: WINTER, percent: 10}
    status_code: [201]
  register: coupon

- name: Read a cluster's health over HTTPS
  kubernetes.core.k8s_uri:
    namespace: search
    name: search-http
    port: 9200
    scheme: https
    ca_path: search-ca.crt
    url_username: monitor
    url_password: "{{ monitor_password }}"
    path: /_cluster/health
  register: health
  failed_when: health.json.status == "red"
"""

RETURN = r"""
status:
  description:
    - The HTTP status, or V(-1) if there was no ready pod or no complete response.
    - Each header of the response is returned too, in lower case and with underscores, such as C(content_type).
  returned: unless the options are invalid, or check mode has held the request back
  type: int
msg:
  description: A summary of the response, or the cause of the failure.
  returned: always
  type: str
  sample: OK (17 bytes)
content:
  description: The response's body, decoded with the charset that it names, or else as UTF-8.
  returned: with O(return_content), or if the status is not in O(status_code)
  type: str
json:
  description: The response's body, parsed.
  returned: if the response's content type is JSON, and its body is valid
  type: raw
cookies:
  description: The names and values of the cookies that the last response set.
  returned: with a response
  type: dict
cookies_string:
  description: RV(cookies) in the form of a C(Cookie) header.
  returned: with a response
  type: str
url:
  description: The URL of the last request, as the pod saw it.
  returned: with RV(pod)
  type: str
  sample: http://web.shop.svc/healthz
redirected:
  description: Whether a redirect was followed.
  returned: with RV(status)
  type: bool
elapsed:
  description: How many whole seconds the request took.
  returned: with RV(status)
  type: int
pod:
  description: The name of the pod to which the request went.
  returned: if a pod was found
  type: str
"""

import time
from dataclasses import replace

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError, RequestError
from ansible_collections.kubernetes.core.plugins.module_utils._pods.choice import TARGET_OPTIONS, NoPod, PodChoice
from ansible_collections.kubernetes.core.plugins.module_utils._pods.http.client import PodClient
from ansible_collections.kubernetes.core.plugins.module_utils._pods.http.request import HttpRequest, PodTls
from ansible_collections.kubernetes.core.plugins.module_utils._pods.http.response import Expectation
from ansible_collections.kubernetes.core.plugins.module_utils._pods.ports import check_port
from ansible_collections.kubernetes.core.plugins.module_utils._pods.websocket import DeadlinePassed
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **TARGET_OPTIONS,
        "port": {"type": "str"},
        "scheme": {"type": "str", "default": "http", "choices": ["http", "https"]},
        "path": {"type": "str", "default": "/"},
        "method": {"type": "str", "default": "GET"},
        "headers": {"type": "dict", "default": {}},
        "body": {"type": "raw"},
        "body_format": {"type": "str", "default": "raw", "choices": ["raw", "json", "form-urlencoded"]},
        "status_code": {"type": "list", "elements": "int", "default": [200]},
        "return_content": {"type": "bool", "default": False},
        "follow_redirects": {"type": "str", "default": "safe", "choices": ["safe", "all", "none"]},
        "timeout": {"type": "float", "default": 30},
        "url_username": {"type": "str"},
        "url_password": {"type": "str", "no_log": True},
        "url_validate_certs": {"type": "bool", "default": True},
        "server_name": {"type": "str"},
        "ca_path": {"type": "path"},
        "url_client_cert": {"type": "path"},
        "url_client_key": {"type": "path", "no_log": False},
    },
    mutually_exclusive=[("name", "label_selectors")],
    required_one_of=[("name", "label_selectors")],
    required_by={"url_password": "url_username", "url_client_key": "url_client_cert"},
    unshown=("headers", "body"),
)

_NO_RESPONSE = -1


def run(module: Module) -> Result:
    params = module.params
    check_port(params["port"])
    expectation = Expectation.of(params)
    choice, request, tls = PodChoice.of(params, "Service"), HttpRequest.of(params), PodTls.of(params)
    api = Api.of(module)
    api.namespace(choice.target.namespace)  # Check mode refuses a missing one too.
    if module.check_mode and not request.only_reads:
        return {"changed": True, "msg": f"The {request.method} request was not sent, because of check mode."}
    try:
        client = PodClient.to(api, choice.members(api), params["port"], request.header("Host"), tls)
    except NoPod as error:
        result = {"changed": False, "elapsed": 0, **_no_response(error)}
        if module.check_mode:
            error.excuse_in_check_mode(api)
            return result
    else:
        result = _fetch(client, request, expectation)
    if result["status"] in params["status_code"]:
        return result
    message = f"Status code was {result['status']} and not {params['status_code']}: {result['msg']}"
    return {**result, "failed": True, "msg": message}


def _fetch(client: PodClient, request: HttpRequest, expectation: Expectation) -> Result:
    started = time.monotonic()
    client.api = replace(client.api, deadline=started + expectation.timeout)
    last = request
    try:
        last, response = client.fetch(request, expectation)
        result = response.as_result(client.url(last), expectation.wants_content(response.status))
    except DeadlinePassed:
        result = _no_response(f"timed out after {expectation.timeout:g}s")
    except RequestError as error:
        result = _no_response(error)
        # The API server's refusal says nothing about the pod, so `status_code: -1` does not accept it.
        if isinstance(error, ApiError) and error.status in (401, 403):
            result.update(failed=True, reason=error.reason)
    redirected = last is not request
    refused = 400 <= result["status"] < 500 and not redirected
    return {
        **result,
        "changed": client.has_sent and not request.only_reads and not refused,
        "pod": client.pod.name,
        "url": client.url(last),
        "redirected": redirected,
        "elapsed": int(time.monotonic() - started),
    }


def _no_response(cause: object) -> Result:
    return {"status": _NO_RESPONSE, "redirected": False, "msg": f"Request failed: {cause}"}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
