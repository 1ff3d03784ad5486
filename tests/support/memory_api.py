"""An Api whose server is a dictionary, for the decisions of a whole k8s task. It validates and defaults nothing."""

import copy
import json
import re
import uuid
from types import SimpleNamespace

from ansible_collections.kubernetes.core.plugins.module_utils._apply.options import TaskOptions
from ansible_collections.kubernetes.core.plugins.module_utils._apply.task import run_task
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import Discovery
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError
from ansible_collections.kubernetes.core.plugins.module_utils._objects.selector import matches
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException

_KINDS = {
    "v1": "ConfigMap Secret Service ServiceAccount Namespace LimitRange ResourceQuota PersistentVolumeClaim Pod",
    "apps/v1": "Deployment StatefulSet",
    "apiextensions.k8s.io/v1": "CustomResourceDefinition",
}
_CLUSTER_SCOPED = ("Namespace", "CustomResourceDefinition")


def refusal(status, message="refused", **details):
    body = {"kind": "Status", "apiVersion": "v1", "code": status, "message": message, "details": details}
    return ApiError(status, "Refused", json.dumps(body))


def connection_of_new_run():
    return SimpleNamespace(retry_timeout=0, store=None, host=uuid.uuid4())


class MemoryServer:
    """`log` has a line such as "PATCH a" for each request. `refusals` maps a pattern for such lines to an error."""

    def __init__(self, *objects):
        self.connection = connection_of_new_run()
        self.objects, self.refusals, self.warnings, self.requests, self.log = {}, {}, [], [], []
        for one in objects:
            namespace = None if one["kind"] in _CLUSTER_SCOPED else one["metadata"].get("namespace", "ns")
            self.objects[f"{one['kind'].lower()}s", namespace, one["metadata"]["name"]] = _stored(one, None, namespace)

    def task(self, *documents, check=False, diff=False, default_namespace=None, same_run=False, **params):
        """Run a k8s task in the namespace ns. A failure is returned as Ansible would register it."""
        if not same_run:
            self.connection = connection_of_new_run()
        self.requests.clear()
        self.log.clear()
        params = {"api_version": "v1", "namespace": "ns", **params}
        if documents:
            params["resource_definition"] = copy.deepcopy(list(documents))
        api = Api(self, Discovery(_discover), self.warnings.append, check, default_namespace)
        try:
            return run_task(api, TaskOptions.of(params, SimpleNamespace(check_mode=check, _diff=diff)))
        except CoreException as error:
            return {"changed": False, **error.fields, "failed": True, "msg": str(error)}

    @property
    def writes(self):
        return [line for line in self.log if not line.startswith("GET")]

    @property
    def names(self):
        return {name for _, _, name in self.objects}

    def get(self, name):
        return next(one for (_, _, own), one in self.objects.items() if own == name)

    def send(self, request, warn, deadline=None):
        path = request.path[2:] if request.path[0] == "api" else request.path[3:]
        namespace = path[1] if len(path) > 2 else None
        plural, name = (*(path[2:] if namespace else path), None)[:2]
        name = request.body["metadata"]["name"] if request.method == "POST" else name
        line = f"{request.method} {name or plural}"
        self.requests.append(request)
        self.log.append(line)
        for pattern, error in self.refusals.items():
            if re.fullmatch(pattern, line):
                raise ApiError(error.status, error.reason, error.body)
        return json.dumps(self._answer(request, (plural, namespace, name))).encode()

    def _answer(self, request, key):
        plural, namespace, name = key
        if not name:
            selectors = [request.query.get("labelSelector") or ""]
            found = [one for at, one in self.objects.items() if at[0] == plural and namespace in (None, at[1])]
            return {"items": [one for one in found if matches(selectors, one["metadata"].get("labels"))]}
        live = self.objects.get(key)
        if live is None and request.method != "POST":
            raise refusal(404, "not found", name=name)
        if request.method == "GET":
            return live
        objects = {} if request.query.get("dryRun") else self.objects
        if request.method == "DELETE":
            objects.pop(key, None)
            return {"kind": "Status", "details": {"name": name}}
        body = _merged(live, request.body) if request.method == "PATCH" else request.body
        objects[key] = _stored(body, live, namespace)
        return objects[key]


def _discover(request):
    kinds = _KINDS.get("/".join(request.path[1:]), "").split()
    return {
        "resources": [
            {"name": f"{kind.lower()}s", "kind": kind, "namespaced": kind not in _CLUSTER_SCOPED, "verbs": ["get"]}
            for kind in kinds
        ]
    }


def _stored(body, live, namespace):
    body = copy.deepcopy(body)
    old = live["metadata"] if live else {"uid": str(uuid.uuid4()), "resourceVersion": "0"}
    body["metadata"].update(uid=old["uid"], resourceVersion=old["resourceVersion"])
    if namespace:
        body["metadata"]["namespace"] = namespace
    if body != live:
        body["metadata"]["resourceVersion"] = str(int(old["resourceVersion"]) + 1)
    return body


def _merged(live, patch):
    if not isinstance(patch, dict):
        return patch
    live = live if isinstance(live, dict) else {}
    merged = {**live, **{key: _merged(live.get(key), value) for key, value in patch.items()}}
    return {key: value for key, value in merged.items() if value is not None}
