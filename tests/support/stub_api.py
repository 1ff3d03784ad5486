"""An Api on a transport that answers from a script, for logic whose timing a real server cannot be made to show."""

import json

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import Discovery
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError


class StubTransport:
    """Each request takes the next answer: an object, an HTTP status, an exception, or for a watch a list of events."""

    def __init__(self, answers):
        self.answers = list(answers)
        self.requests = []

    def send(self, request, warn, deadline=None):
        return json.dumps(self._answer(request)).encode()

    def lines(self, request, warn, deadline):
        for event, changed in self._answer(request):
            yield json.dumps({"type": event, "object": changed}).encode()

    def _answer(self, request):
        self.requests.append(request)
        assert self.answers, f"no answer is left for {request}"
        answer = self.answers.pop(0)
        if isinstance(answer, int):
            raise ApiError(answer, "Refused", "")
        if isinstance(answer, Exception):
            raise answer
        return answer

    @property
    def methods(self):
        return ["WATCH" if request.query.get("watch") else request.method for request in self.requests]


def stub_api(*answers, warn=print):
    """Return an Api that knows ConfigMaps and Secrets without asking."""
    resources = [
        {"name": f"{kind.lower()}s", "kind": kind, "namespaced": True, "verbs": ["get", "list"]}
        for kind in ("ConfigMap", "Secret")
    ]
    return Api(StubTransport(answers), Discovery(lambda request: {"resources": resources}), warn)


def stored(version, name="c", *, metadata=None, **fields):
    """Return a ConfigMap as the server has it at this resource version."""
    identity = {"name": name, "namespace": "ns", "uid": f"uid-{name}", "resourceVersion": str(version)}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {**identity, **(metadata or {})}, **fields}


def listed(version, *items, **metadata):
    return {"metadata": {"resourceVersion": str(version), **metadata}, "items": list(items)}
