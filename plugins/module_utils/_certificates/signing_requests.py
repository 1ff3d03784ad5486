"""Finds CertificateSigningRequests, approves or denies them, and waits for their certificates."""

from __future__ import annotations

import base64
import datetime
import re
from collections.abc import Collection, Mapping
from typing import Any

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.conflicts import update
from .._cluster.client.discovery import Resource
from .._cluster.client.errors import explained
from .._cluster.client.ref import Ref
from .._cluster.waiting.readiness import Verdict, condition, failed, ready_if
from .._cluster.waiting.wait import Wait
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.module import Module

SIGNING_REQUESTS = Ref(
    Resource("certificates.k8s.io/v1", "CertificateSigningRequest", "certificatesigningrequests", False)
)

_DEFAULT_REASONS = {"approved": "AnsibleApprove", "denied": "AnsibleDeny"}


def state_of(request: Object) -> str:
    """A request that has failed has usually been approved too."""
    return next((state for state in ("failed", "denied", "approved") if _has(request, state)), "pending")


def _has(request: Object, state: str) -> bool:
    return condition(request, state.capitalize()).get("status") == "True"


def summary(request: Object) -> Object:
    issued = dig(request, "status", "certificate")
    return {
        "name": request["metadata"]["name"],
        "signer_name": request["spec"]["signerName"],
        "requestor": request["spec"].get("username"),
        "state": state_of(request),
        "certificate": base64.b64decode(issued).decode(errors="replace") if issued else None,
    }


def read_named(api: Api, name: str) -> Object:
    ref = api.ref(SIGNING_REQUESTS.resource, name=name)
    with explained("Failed to retrieve requested object", ref):
        return api.read(ref)


def read_matching(api: Api, signer_name: str, requestors: Collection[str], state: str) -> list[Object]:
    """Return the requests of these users to this signer that are pending, or already in the wanted state."""
    selector = "spec.signerName=" + re.sub(r"([\\,=])", r"\\\1", signer_name)
    with explained("Failed to retrieve requested object", SIGNING_REQUESTS):
        found = api.items(api.select(SIGNING_REQUESTS.resource, fields=[selector]))
    return [
        request
        for request in found
        if request["spec"]["signerName"] == signer_name
        and request["spec"].get("username") in requestors
        and state_of(request) in ("pending", state)
    ]


def decide(api: Api, request: Object, state: str, reason: str | None) -> Change:
    ref = SIGNING_REQUESTS.of(request)

    def write(current: Object) -> Object:
        # The name may now belong to somebody else's request, which nobody has checked.
        if current["metadata"]["uid"] != request["metadata"]["uid"]:
            raise CoreException(f"{ref} was replaced in the meantime, so it was not {state}")
        if _has(current, state):
            return current
        if state_of(current) != "pending":
            raise CoreException(f"{ref} cannot be {state}, because its state is {state_of(current)}, which is final")
        conditions = [*(dig(current, "status", "conditions") or ()), _condition(state, reason)]
        return api.replace(ref.sub("approval"), {**current, "status": {"conditions": conditions}})

    with explained(f"Failed to mark the request as {state}", ref):
        return update(api, ref, request, write, always_guarded=True)


def _condition(state: str, reason: str | None) -> Mapping[str, Any]:
    return {
        "type": state.capitalize(),
        "status": "True",
        "reason": reason or _DEFAULT_REASONS[state],
        "message": f"This request was {state} by kubernetes.core.k8s_certificate.",
        "lastUpdateTime": f"{datetime.datetime.now(datetime.timezone.utc):%Y-%m-%dT%H:%M:%SZ}",
    }


def await_certificate(module: Module, api: Api, approved: Object) -> Object:
    """Return the request once its signer has issued the certificate."""
    if dig(approved, "status", "certificate"):
        return approved

    def issued(live: Object) -> Verdict:
        if live["metadata"]["uid"] != approved["metadata"]["uid"]:
            return failed("another request has taken its name")
        if _has(live, "failed"):
            failure = condition(live, "Failed")
            return failed(f"{failure.get('reason')}: {failure.get('message')}")
        why = f"the signer {live['spec']['signerName']} has not issued a certificate"
        return ready_if(dig(live, "status", "certificate"), why)

    ref = SIGNING_REQUESTS.of(approved)
    wait, timed_out = Wait.of(module.params, module.progress), f"Timed out waiting for the certificate of {ref}"
    observed = wait.until_ready(api, ref, timed_out, written=approved, rule=issued)
    return observed.objects[0]
