#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_certificate
short_description: Approve or deny certificate signing requests
version_added: 6.8.0
description:
  - Approves or denies CertificateSigningRequests, as C(kubectl certificate approve) and C(kubectl certificate deny) do,
    and can wait for the certificates.
  - The task selects one request by O(name), or several by O(signer_name) and O(requestors) together. There is no way to
    approve all requests.
  - The module does not inspect the subject or the host names that a request asks for.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  state:
    description: The decision. Kubernetes does not allow a decision to be changed afterwards.
    type: str
    required: true
    choices: [approved, denied]
  name:
    description: The name of the request. The task fails if it does not exist, or already has the opposite decision.
    type: str
  signer_name:
    description:
      - The signer that the requests are addressed to, such as V(kubernetes.io/kubelet-serving).
      - Requests that have failed or have the opposite decision are left out. If no request matches, the task warns.
    type: str
  requestors:
    description:
      - The users who created the requests, as in C(spec.username), such as V(system:node:worker-3).
      - Each name must match exactly. Patterns are refused.
    type: list
    elements: str
  reason:
    description: The reason to record in the request's condition. The default is V(AnsibleApprove) or V(AnsibleDeny).
    type: str
  wait:
    description:
      - Whether to wait until the signer has issued each certificate. This requires O(state=approved).
      - The task fails at once if the signer marks a request as failed.
    type: bool
    default: false
  wait_timeout:
    description: How many seconds to wait for each certificate.
    type: int
    default: 120
  wait_sleep:
    description: The polling interval in seconds, used when the server or RBAC does not allow a watch.
    type: int
    default: 5
seealso:
  - module: kubernetes.core.k8s
  - module: kubernetes.core.k8s_info
  - module: kubernetes.core.kubeconfig
author:
  - kubernetes.core contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Approve a user's request, and get the certificate
  kubernetes.core.k8s_certificate:
    name: deployer
    state: approved
    wait: true
  register: deployer

- name: Approve the serving certificates of two nodes
  kubernetes.core.k8s_certificate:
    signer_name: kubernetes.io/kubelet-serving
    requestors:
      - system:node:worker-3
      - system:node:worker-4
    state: approved
"""

RETURN = r"""
certificate:
  description: The certificate in PEM format, or null if the signer has not issued one. Set O(wait) to wait for it.
  returned: when exactly one request was selected
  type: str
requests:
  description: An entry for each selected request.
  returned: success, and after a failed write or wait
  type: list
  elements: dict
  contains:
    name:
      description: The name of the request.
      type: str
    signer_name:
      description: The signer that it is addressed to.
      type: str
    requestor:
      description: The user who created it.
      type: str
    state:
      description: V(approved), V(denied) or V(failed).
      type: str
    certificate:
      description: The certificate in PEM format, or null if the signer has not issued one.
      type: str
"""

from ansible_collections.kubernetes.core.plugins.module_utils._certificates.signing_requests import (
    await_certificate,
    decide,
    read_matching,
    read_named,
    state_of,
    summary,
)
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.change import Change
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS, DiffStyle, labelled
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object, dig
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import WAIT_ARG_SPEC

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **{name: WAIT_ARG_SPEC[name] for name in ("wait", "wait_timeout", "wait_sleep")},
        "state": {"type": "str", "required": True, "choices": ["approved", "denied"]},
        "name": {"type": "str"},
        "signer_name": {"type": "str"},
        "requestors": {"type": "list", "elements": "str"},
        "reason": {"type": "str"},
    },
    mutually_exclusive=[("name", "signer_name"), ("name", "requestors")],
    required_together=[("signer_name", "requestors")],
    required_one_of=[("name", "signer_name")],
)


def run(module: Module) -> Result:
    params = module.params
    _check(params)
    api = Api.of(module)
    changes: list[Change] = []
    requests: list[Object] = []
    try:
        for request in _selected(api, params):
            changes.append(decide(api, request, params["state"], params["reason"]))
            requests.append(changes[-1].after)
        if params["wait"] and not module.check_mode:
            for index, request in enumerate(requests):
                requests[index] = await_certificate(module, api, request)
    except CoreException as error:
        error.fields.update(_result(module, changes, requests))
        raise
    return _result(module, changes, requests)


def _check(params: Object) -> None:
    if params["wait"] and params["state"] == "denied":
        raise CoreException("wait cannot be used with state=denied, because a denied request gets no certificate")
    if params["name"]:
        return
    if params["signer_name"] is None and params["requestors"] is None:
        raise CoreException("name is empty. Give it a value, or set signer_name and requestors.")
    for option in ("signer_name", "requestors"):
        if not params[option]:
            raise CoreException(f"{option} is empty. Give it a value; there is no way to select all requests.")
    for requestor in params["requestors"]:
        if not (requestor and requestor.strip()) or "*" in requestor:
            raise CoreException(f"requestors takes the exact name of each user, not {requestor!r}")


def _selected(api: Api, params: Object) -> list[Object]:
    if params["name"]:
        return [read_named(api, params["name"])]
    found = read_matching(api, params["signer_name"], params["requestors"], params["state"])
    if not found:
        api.warn(f"No request of these requestors to {params['signer_name']} is pending or {params['state']}.")
    return found


def _result(module: Module, changes: list[Change], requests: list[Object]) -> Result:
    decided = [change for change in changes if state_of(change.before) == "pending"]
    result: Result = {"changed": bool(decided), "requests": [summary(request) for request in requests]}
    if len(requests) == 1:
        result["certificate"] = result["requests"][0]["certificate"]
    if decided and (style := DiffStyle.if_asked(module.params, module)):
        result["diff"] = [
            labelled(style.render(change.ref, _conditions(change.before), _conditions(change.after)), change.ref)
            for change in decided
        ]
    return result


def _conditions(request: Object) -> Object:
    return {"conditions": dig(request, "status", "conditions") or []}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
