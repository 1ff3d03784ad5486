"""The two servers of the model test: a stub, and a real one behind the same methods."""

import itertools
import json
import time
import uuid

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.request import (
    APPLY_PATCH,
    METADATA_ONLY,
    METADATA_ONLY_LIST,
    Request,
)
from ansible_collections.kubernetes.core.plugins.module_utils._objects.selector import matches
from tests.support.kubectl import eventually

API_VERSIONS = {
    "ConfigMap": "v1",
    "Secret": "v1",
    "Pod": "v1",
    "PersistentVolumeClaim": "v1",
    "Namespace": "v1",
    "ReplicaSet": "apps/v1",
    "ClusterRole": "rbac.authorization.k8s.io/v1",
}
CLUSTER_SCOPED = ("Namespace", "ClusterRole")
FOREGROUND, CLAIM_PROTECTION = "foregroundDeletion", "kubernetes.io/pvc-protection"
_KINDS = {f"{kind.lower()}s": kind for kind in API_VERSIONS}


def refusal(status, message="refused", **details):
    return ApiError(status, "Refused", json.dumps({"kind": "Status", "message": message, "details": details}))


def key_of(request):
    """Return the kind, namespace and name that a request is about. An object's key is the same three."""
    path = request.path[2:] if request.path[0] == "api" else request.path[3:]
    namespace = path[1] if len(path) > 2 else None
    plural, name = (*(path[2:] if namespace else path), None)[:2]
    return _KINDS.get(plural, plural), namespace, request.body["metadata"]["name"] if request.method == "POST" else name


def path_of(kind, namespace, name=None):
    root = ("api", "v1") if API_VERSIONS[kind] == "v1" else ("apis", *API_VERSIONS[kind].split("/"))
    return (*root, *(("namespaces", namespace) if namespace else ()), f"{kind.lower()}s", *filter(None, [name]))


def is_terminating(live):
    return "deletionTimestamp" in live["metadata"]


def owners_of(live):
    return {owner["uid"] for owner in live["metadata"].get("ownerReferences", ())}


def controller_steps(objects):
    """Yield what the cluster's controllers have yet to do: the key of an object, and a patch, or None to delete it."""
    by_uid = {live["metadata"]["uid"]: live for live in objects.values()}
    for key, live in objects.items():
        metadata = live["metadata"]
        finalizers = metadata.get("finalizers", [])
        if is_terminating(live):
            has_dependents = any(metadata["uid"] in owners_of(other) for other in objects.values())
            if done := {CLAIM_PROTECTION, None if has_dependents else FOREGROUND}.intersection(finalizers):
                yield key, {"metadata": {"finalizers": [one for one in finalizers if one not in done]}}
        elif any(
            FOREGROUND in by_uid[uid]["metadata"].get("finalizers", ()) if uid in by_uid else True
            for uid in owners_of(live)
        ):
            yield key, None
        elif key[0] == "ReplicaSet" and "observedGeneration" not in live.get("status", {}):
            yield key, {"status": {"observedGeneration": 1, "replicas": 0}}


class StubServer:
    """It has versions, preconditions, finalizers and owners. The user dev has rights in one namespace only."""

    home, other = "home", "other"

    def __init__(self):
        self._objects = {}
        self._versions = itertools.count(2)

    def settled_objects(self):
        while step := next(controller_steps(self._objects), None):
            key, patch = step
            if patch is None:
                self._delete(key, {}, False)
            else:
                self._store(key, _merged(self._objects[key], patch), False)
        return dict(self._objects)

    def discover(self, request):
        if request.path == ("apis",):
            versions = [{"groupVersion": name, "version": "v1"} for name in set(API_VERSIONS.values()) - {"v1"}]
            return {"groups": [{"versions": [version]} for version in versions]}
        return {
            "resources": [
                {"name": plural, "kind": kind, "namespaced": kind not in CLUSTER_SCOPED, "verbs": ["get"]}
                for plural, kind in _KINDS.items()
                if API_VERSIONS[kind] == "/".join(request.path[1:])
            ]
        }

    def send(self, request, user):
        key = kind, namespace, name = key_of(request)
        if user == "dev" and namespace != self.home:
            raise refusal(403)
        if name is None:
            selectors = [request.query.get("labelSelector") or ""]
            found = [live for at, live in self._objects.items() if at[0] == kind and namespace in (None, at[1])]
            items = [_shown(live, request) for live in found if matches(selectors, live["metadata"].get("labels"))]
            return json.dumps({"metadata": {}, "items": items})
        return json.dumps(self._answer(request, key, json.loads(json.dumps(request.body))))

    def _answer(self, request, key, body):
        live, is_dry_run = self._objects.get(key), bool(request.query.get("dryRun"))
        if live is None and (request.method == "POST" or request.content_type == APPLY_PATCH):
            if key[0] == "PersistentVolumeClaim":
                body["metadata"]["finalizers"] = [CLAIM_PROTECTION]
            body["metadata"].update(uid=str(uuid.uuid4()), **{"namespace": key[1]} if key[1] else {})
            return self._store(key, body, is_dry_run)
        if live is None:
            raise refusal(404, name=key[2])
        if request.method == "GET":
            return _shown(live, request)
        expected = body.get("preconditions") or body.get("metadata") or {}
        is_stale = any(
            expected.get(field) not in (None, live["metadata"][field]) for field in ("uid", "resourceVersion")
        )
        if is_stale or request.method == "POST":
            raise refusal(409)
        if request.method == "DELETE":
            return self._delete(key, body, is_dry_run)
        if request.method == "PUT":
            fields = ("uid", "namespace", "resourceVersion", "deletionTimestamp", "managedFields")
            body["metadata"].update({field: live["metadata"][field] for field in fields if field in live["metadata"]})
        else:
            body = _merged(live, body)
        if live.get("immutable") and body["data"] != live["data"]:
            raise refusal(422, causes=[{"field": "data", "message": "field is immutable"}])
        return self._store(key, body, is_dry_run)

    def _delete(self, key, options, is_dry_run):
        live = self._objects[key]
        finalizers = [one for one in live["metadata"].get("finalizers", ()) if one != FOREGROUND]
        if options.get("propagationPolicy") == "Foreground":
            finalizers.append(FOREGROUND)
        marked = _merged(live, {"metadata": {"deletionTimestamp": "2000-01-01T00:00:00Z", "finalizers": finalizers}})
        stored = self._store(key, marked, is_dry_run)
        return stored if finalizers else {"kind": "Status", "status": "Success"}

    def _store(self, key, body, is_dry_run):
        if is_dry_run or body == self._objects.get(key):
            return body
        self._objects[key] = body = _merged(body, {"metadata": {"resourceVersion": str(next(self._versions))}})
        if is_terminating(body) and not body["metadata"].get("finalizers"):
            del self._objects[key]
        return body


class RealServer:
    """Two new namespaces. After each write it waits for the controllers, so that a history has only one outcome."""

    def __init__(self, connect, scratch):
        self.home, self.other = (f"model-{uuid.uuid4().hex[:10]}-{name}" for name in ("home", "other"))
        self._apis = {user: Api.open(connect(user), scratch, print) for user in ("admin", "dev")}
        self._admin = self._apis["admin"]
        for namespace in (self.home, self.other):
            self._admin.call(Request("POST", path_of("Namespace", None), body={"metadata": {"name": namespace}}))
        binding = {
            "metadata": {"name": "dev"},
            "roleRef": {"kind": "ClusterRole", "name": "edit"},
            "subjects": [{"kind": "User", "name": "dev"}],
        }
        bindings = (*path_of("ClusterRole", self.home)[:-1], "rolebindings")
        self._admin.call(Request("POST", bindings, body=binding))
        eventually(self._is_usable)

    def close(self):
        for key, live in self._read().items():
            if live["metadata"].get("finalizers"):
                self._admin.call(
                    Request(
                        "PATCH",
                        path_of(*key),
                        {},
                        [{"op": "remove", "path": "/metadata/finalizers"}],
                        "application/json-patch+json",
                    )
                )
            if key[0] == "ClusterRole":
                self._admin.call(Request("DELETE", path_of(*key)))
        for namespace in (self.home, self.other):
            self._admin.call(Request("DELETE", path_of("Namespace", None, namespace)))

    def settled_objects(self):
        deadline = time.monotonic() + 120
        while steps := list(controller_steps(objects := self._read())):
            assert time.monotonic() < deadline, f"the controllers do not do what the stub does: {steps}"
            time.sleep(0.05)
        return objects

    def discover(self, request):
        return self._admin.call(request)

    def send(self, request, user):
        return self._apis[user].transport.send(request, print)

    def _is_usable(self):
        try:
            return self._apis["dev"].call(
                Request("GET", (*path_of("Pod", self.home)[:-1], "serviceaccounts", "default"))
            )
        except ApiError:
            return False

    def _read(self):
        """Owners are read before their dependents."""
        kinds = ("ConfigMap", "ReplicaSet", "PersistentVolumeClaim", "Pod", "Secret")
        places = [*((kind, self.home) for kind in kinds), ("ConfigMap", self.other), ("ClusterRole", None)]
        objects = {}
        for kind, namespace in places:
            selector = "metadata.name!=kube-root-ca.crt" if namespace else f"metadata.name={self.home}"
            listed = self._admin.call(Request("GET", path_of(kind, namespace), {"fieldSelector": selector}))
            objects.update({(kind, namespace, live["metadata"]["name"]): live for live in listed["items"]})
        return objects


def _shown(live, request):
    return {"metadata": live["metadata"]} if request.accept in (METADATA_ONLY, METADATA_ONLY_LIST) else live


def _merged(live, patch):
    if not isinstance(patch, dict):
        return patch
    live = live if isinstance(live, dict) else {}
    merged = {**live, **{key: _merged(live.get(key), value) for key, value in patch.items()}}
    return {key: value for key, value in merged.items() if value is not None}
