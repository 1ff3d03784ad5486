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
  - kubernetes.core.k8s_wait_options.limits
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes.k8s_group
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
seealso:
  - module: kubernetes.core.k8s
  - module: kubernetes.core.k8s_info
  - module: kubernetes.core.kubeconfig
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

import base64
import datetime
from dataclasses import dataclass, replace

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.changes import ChangeSet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.change import Change
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.conflicts import update
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import Resource
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import explained
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import Target
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.readiness import (
    Verdict,
    condition,
    failed,
    holds,
    ready_if,
)
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import Wait
from ansible_collections.kubernetes.core.plugins.module_utils._objects.arg_specs import WAIT_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS, DiffStyle
from ansible_collections.kubernetes.core.plugins.module_utils._objects.selector import field_requirement
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object, dig
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import (
    Module,
    Params,
    Result,
    Spec,
    execute,
)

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

_REQUESTS = Resource("certificates.k8s.io/v1", "CertificateSigningRequest", "certificatesigningrequests", False)
_DEFAULT_REASONS = {"approved": "AnsibleApprove", "denied": "AnsibleDeny"}


@dataclass(frozen=True)
class Decision:
    state: str
    reason: str
    # Either a name, or a signer with its requestors.
    name: str | None
    signer_name: str
    requestors: tuple[str, ...]

    @classmethod
    def of(cls, params: Params) -> Decision:
        state, requestors = params["state"], tuple(params["requestors"] or ())
        if params["wait"] and state == "denied":
            raise CoreException("wait cannot be used with state=denied, because a denied request gets no certificate")
        if not params["name"] and params["signer_name"] is None and params["requestors"] is None:
            raise CoreException("name is empty. Give it a value, or set signer_name and requestors.")
        for option in ("signer_name", "requestors"):
            if not (params["name"] or params[option]):
                raise CoreException(f"{option} is empty. Give it a value; there is no way to select all requests.")
        for requestor in requestors:
            if not (requestor and requestor.strip()) or "*" in requestor:
                raise CoreException(f"requestors takes the exact name of each user, not {requestor!r}")
        return cls(
            state, params["reason"] or _DEFAULT_REASONS[state], params["name"], params["signer_name"], requestors
        )

    def as_condition(self) -> Object:
        return {
            "type": self.state.capitalize(),
            "status": "True",
            "reason": self.reason,
            "message": f"This request was {self.state} by kubernetes.core.k8s_certificate.",
            "lastUpdateTime": f"{datetime.datetime.now(datetime.timezone.utc):%Y-%m-%dT%H:%M:%SZ}",
        }


def run(module: Module) -> Result:
    decision, wait = Decision.of(module.params), Wait.of(module.params)
    api = Api.of(module)
    changes = ChangeSet(DiffStyle.of(module.params, module))
    requests: list[Object] = []
    with changes.reported_in({}) as result:
        try:
            for request in _pick(api, decision):
                change = _decide(api, request, decision)
                changes.add(Change(change.ref, "update", _conditions(change.before), _conditions(change.after)))
                requests.append(change.after)
            if wait.enabled and not api.dry_run:
                for index, request in enumerate(requests):
                    requests[index] = _await_certificate(api, wait, request)
        finally:
            result["requests"] = [_summary(request) for request in requests]
            if len(requests) == 1:
                result["certificate"] = result["requests"][0]["certificate"]
    return result


def _pick(api: Api, decision: Decision) -> list[Object]:
    """By signer, only requests count that are pending, or already in the wanted state."""
    target = Target(_REQUESTS.kind, _REQUESTS.api_version, decision.name)
    if target.name:
        return [live for _ref, live in target.pick(api, _REQUESTS)]
    by_signer = replace(target, fields=(field_requirement("spec.signerName", decision.signer_name),))
    found = [
        request
        for _ref, request in by_signer.pick(api, _REQUESTS)
        if request["spec"]["signerName"] == decision.signer_name
        and request["spec"].get("username") in decision.requestors
        and _state_of(request) in ("pending", decision.state)
    ]
    if not found:
        api.warn(f"No request of these requestors to {decision.signer_name} is pending or {decision.state}.")
    return found


def _decide(api: Api, request: Object, decision: Decision) -> Change:
    ref, state = Ref(_REQUESTS).of(request), decision.state

    def write(current: Object) -> Object:
        # The name may now belong to somebody else's request, which nobody has checked.
        if current["metadata"]["uid"] != request["metadata"]["uid"]:
            raise CoreException(f"{ref} was replaced in the meantime, so it was not {state}")
        if holds(current, state.capitalize()):
            return current
        if _state_of(current) != "pending":
            raise CoreException(f"{ref} cannot be {state}, because its state is {_state_of(current)}, which is final")
        conditions = [*_conditions(current)["conditions"], decision.as_condition()]
        return api.replace(ref.sub("approval"), {**current, "status": {"conditions": conditions}})

    with explained(f"Failed to mark the request as {state}", ref):
        return update(api, ref, request, write)


def _await_certificate(api: Api, wait: Wait, approved: Object) -> Object:
    """Return the request once its signer has issued the certificate."""
    if dig(approved, "status", "certificate"):
        return approved

    def issued(live: Object) -> Verdict:
        if live["metadata"]["uid"] != approved["metadata"]["uid"]:
            return failed("another request has taken its name")
        if holds(live, "Failed"):
            failure = condition(live, "Failed")
            return failed(f"{failure.get('reason')}: {failure.get('message')}")
        why = f"the signer {live['spec']['signerName']} has not issued a certificate"
        return ready_if(dig(live, "status", "certificate"), why)

    ref = Ref(_REQUESTS).of(approved)
    timed_out = f"Timed out waiting for the certificate of {ref}"
    return wait.until_ready(api, ref, timed_out, written=approved, rule=issued).live


def _conditions(request: Object) -> Object:
    return {"conditions": dig(request, "status", "conditions") or []}


def _state_of(request: Object) -> str:
    """A request that has failed has usually been approved too."""
    return next((state for state in ("failed", "denied", "approved") if holds(request, state.capitalize())), "pending")


def _summary(request: Object) -> Object:
    issued = dig(request, "status", "certificate")
    return {
        "name": request["metadata"]["name"],
        "signer_name": request["spec"]["signerName"],
        "requestor": request["spec"].get("username"),
        "state": _state_of(request),
        "certificate": base64.b64decode(issued).decode(errors="replace") if issued else None,
    }


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
