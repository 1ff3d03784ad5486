"""Runs tasks against a server one request at a time, and checks the five statements of docs/sets.md after each."""

import base64
import contextlib
import gzip
import hashlib
import json
import math
import threading
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

from ansible_collections.kubernetes.core.plugins.module_utils._apply.options import TaskOptions
from ansible_collections.kubernetes.core.plugins.module_utils._apply.task import run_task
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import Discovery
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import (
    ApiError,
    GatewayError,
    NetworkError,
)
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.request import MERGE_PATCH, Request
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.memory_api import connection_of_new_run
from tests.support.sets.servers import API_VERSIONS, is_terminating, key_of, owners_of, path_of, refusal

CLAIM = "PersistentVolumeClaim"
HOLD = "example.test/hold"
MARK = "kubernetes.core/prune"

_POD = {"schedulerName": "none", "containers": [{"name": "c", "image": "none"}]}
_CLAIM = {"accessModes": ["ReadWriteOnce"], "storageClassName": "", "resources": {"requests": {"storage": "1Mi"}}}
_LABELS = {"a": "b"}
_SPECS = {
    CLAIM: _CLAIM,
    "Pod": _POD,
    "ReplicaSet": {
        "replicas": 0,
        "selector": {"matchLabels": _LABELS},
        "template": {"metadata": {"labels": _LABELS}, "spec": _POD},
    },
}
_KINDS = {"web": "ReplicaSet", "pod": "Pod", "claim": CLAIM, "owned": CLAIM, "role": "ClusterRole"}


class Violation(AssertionError):
    def __init__(self, statement, what):
        super().__init__(f"statement {statement}: {what}")
        self.statement = statement


class Killed(BaseException):
    pass


@dataclass(frozen=True)
class Task:
    set: str
    # The version of each document, by name. None is an uninstall.
    documents: dict | None
    user: str = "admin"
    purge: bool = False
    wait: bool = False
    check: bool = False
    # A webhook that is down for the object of this name.
    blocked: str | None = None
    options: dict = field(default_factory=dict)


class World:
    def __init__(self, server):
        self.server = server
        self.objects = server.settled_objects()
        # In the order in which they began: that is, got beyond reading their record.
        self.runs = []
        self.log = []
        # How each task has ended, and what existed then.
        self.outcomes = []

    def key(self, name):
        if name == "role":
            return "ClusterRole", None, self.server.home
        return _KINDS.get(name, "ConfigMap"), self.server.other if name == "far" else self.server.home, name

    def document(self, name, version="0"):
        kind, namespace, own_name = self.key(name)
        metadata = {"name": own_name, "annotations": {"v": version}, **({"namespace": namespace} if namespace else {})}
        document = {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": metadata}
        if name == "frozen":
            document.update(immutable=True, data={"v": version})
        return {**document, "spec": _SPECS[kind]} if kind in _SPECS else document

    def get(self, name):
        return self.objects.get(self.key(name))

    def run(self, task):
        return Run(self, task).advance()

    def members(self, set_name):
        digest = hashlib.sha256(f"{set_name}.{self.server.home}.Secret.".encode()).digest()
        label = f"applyset-{base64.urlsafe_b64encode(digest).decode().rstrip('=')}-v1"
        return {key for key, live in self.objects.items() if _label(live) == label}

    def recorded(self, set_name):
        secret = self.objects.get(("Secret", self.server.home, set_name))
        rows = json.loads(gzip.decompress(base64.b64decode(secret["data"]["inventory"]))) if secret else []
        return {(kind.partition(".")[0], namespace or None, name) for kind, namespace, name, _state in rows}

    def is_marked(self, key):
        return MARK in self.objects[key]["metadata"].get("annotations", {})

    def holds_data(self, key):
        owned = self.get("owned")
        return key[0] == CLAIM or bool(owned and self.objects[key]["metadata"]["uid"] in owners_of(owned))

    # What others do to the cluster.

    def hold(self, name):
        if (live := self.get(name)) and not is_terminating(live):
            self.edit(self.key(name), finalizers=sorted({HOLD, *live["metadata"].get("finalizers", ())}))

    def release(self, _name=None):
        while held := [key for key, live in self.objects.items() if HOLD in live["metadata"].get("finalizers", ())]:
            self.edit(held[0], finalizers=sorted({*self.objects[held[0]]["metadata"]["finalizers"]} - {HOLD}))

    def mark(self, name):
        if self.get(name):
            self.edit(self.key(name), annotations={MARK: "disabled"})

    def remove(self, name):
        if self.get(name):
            self._change("DELETE", path_of(*self.key(name)))

    def restore(self, name):
        """Delete the object and create it again, as from a backup."""
        live = self.get(name)
        self.remove(name)
        if live and not self.get(name):
            metadata = {key: live["metadata"].get(key, {}) for key in ("labels", "annotations")}
            self._create(name, live["metadata"]["annotations"]["v"], **metadata)

    def create_by_hand(self, name):
        if name in ("a", "b", "c") and not self.get(name):
            self._create(name)

    def give_claim(self, name):
        if name in ("a", "b", "frozen", "web"):
            self._create_dependent("owned", name)

    def give_slow_pod(self, _name=None):
        self._create_dependent("pod", "web", finalizers=[HOLD])

    def _create_dependent(self, name, owner, **metadata):
        if (live := self.get(owner)) and not is_terminating(live) and not self.get(name):
            kind = self.key(owner)[0]
            reference = {"apiVersion": API_VERSIONS[kind], "kind": kind, "name": owner, "uid": live["metadata"]["uid"]}
            self._create(name, ownerReferences=[{**reference, "blockOwnerDeletion": True}], **metadata)

    def _create(self, name, version="0", **metadata):
        document = self.document(name, version)
        document["metadata"].update(metadata)
        self._change("POST", path_of(*self.key(name)[:2]), body=document)

    def edit(self, key, **metadata):
        self._change("PATCH", path_of(*key), body={"metadata": metadata}, content_type=MERGE_PATCH)

    def _change(self, method, path, body=None, **more):
        self.log.append(f"someone: {method} {'/'.join(path)} {body}")
        self.server.send(Request(method, path, body=body or {}, **more), "admin")
        self.objects = self.server.settled_objects()

    # The statements.

    def check_write(self, run, before):
        if run.task.check and before != self.objects:
            raise Violation(0, "check mode has written")
        for key, old in before.items():
            new = self.objects.get(key)
            if key[0] == "Secret" or is_terminating(old):
                continue
            if new is None or is_terminating(new):
                self._check_deletion(run, key, old)
            elif _version(old) != _version(new):
                self._check_not_outdated(run, key)
        run.late |= {
            key
            for key in self.members(run.task.set)
            if run.later_runs and _label(before.get(key)) != _label(self.objects[key])
        }
        self.check_records()

    def check_records(self):
        # A request that arrives after an uninstall has looked finds no record. Its run makes one, if it lives.
        excused = {key for run in self.runs if run.is_going and run.meets_uninstall for key in run.late}
        for set_name in {run.task.set for run in self.runs}:
            if forgotten := self.members(set_name) - self.recorded(set_name) - excused:
                raise Violation(1, f"the record of {set_name} lacks {forgotten}")

    def check_success(self, run):
        task = run.task
        if task.check or run.later_runs or not run.succeeded:
            return
        shared = {key for other in run.overlapped if other.task.set != task.set for key in other.listed}
        for key, version in run.listed.items():
            live = self.objects.get(key)
            if key in shared and key[2] == "frozen":
                continue
            if live is None or is_terminating(live):
                raise Violation(2, f"{key} is gone when the task that lists it succeeds")
            if _version(live) != version and not (task.options.get("create_only") or key in shared):
                raise Violation(2, f"{key} has another version when the task succeeds")
        kept = {(one["kind"], one.get("namespace"), one["name"]) for one in run.result["kept"]}
        late = {key for other in run.overlapped for key in other.late}
        for key in self.members(task.set) - run.listed.keys() - late:
            is_finished = not task.wait if is_terminating(self.objects[key]) else key in kept
            # A user who cannot read an object cannot know that someone else has deleted it.
            was_unreadable = run.was_refused or (task.user == "dev" and key[1] != self.server.home)
            if not is_finished and not (was_unreadable and key in kept):
                raise Violation(5, f"{key} is left")
        if task.wait and any(owners_of(live) & run.deleted for key, live in self.objects.items() if key[0] == "Pod"):
            raise Violation(5, "a pod is left")

    def _check_deletion(self, run, key, old):
        run.deleted.add(old["metadata"]["uid"])
        self._check_not_outdated(run, key)
        if key[0] == CLAIM and not run.task.purge:
            raise Violation(4, f"{key} was deleted")
        if key in run.listed or owners_of(old):
            return
        if MARK in old["metadata"].get("annotations", {}) or not _label(old):
            raise Violation(4, f"{key} was deleted, though it is marked, or no set has made it")
        latest = {other.task.set: other for other in self.runs if not other.task.check}
        if any(other.succeeded and key in other.listed for other in latest.values()):
            raise Violation(2, f"{key} was deleted, though a set lists it")

    def _check_not_outdated(self, run, key):
        if any(later.succeeded and key in later.listed for later in run.later_runs):
            raise Violation(2, f"{key} was changed after a later run had succeeded")


class Run:
    """A task in a thread of its own, which runs only within `advance`. It is also the task's transport."""

    def __init__(self, world, task):
        self.connection = connection_of_new_run()
        self.task = task
        self.listed = {world.key(name): version for name, version in (task.documents or {}).items()}
        self.requests = 0
        self.result = self.error = None
        self.is_going = True
        self.was_refused = False
        self.deleted = set()
        # What it has brought into its set after a later run had begun.
        self.late = set()
        self.overlapped = []
        self.warnings = []
        self._world = world
        self._allowance = 0
        self._fault = None
        self._go, self._stopped = threading.Semaphore(0), threading.Semaphore(0)
        world.log.append(str(task))
        threading.Thread(target=self._main, daemon=True).start()

    @property
    def succeeded(self):
        """Under continue_on_error, a task with a failed document returns too."""
        entries = self.result and self.result["result"].get("results", [self.result])
        return self.result is not None and not any("error" in entry for entry in entries)

    @property
    def later_runs(self):
        runs = self._world.runs
        later = runs[runs.index(self) + 1 :] if self in runs else []
        return [run for run in later if run.task.set == self.task.set and not run.task.check]

    @property
    def meets_uninstall(self):
        return any(run.task.documents is None for run in self.later_runs)

    def advance(self, requests=math.inf, fault=None):
        """Deliver that many requests, and stop with the next one under way. `fault` befalls the first."""
        if self.is_going:
            self._allowance, self._fault = requests, fault
            self._go.release()
            self._stopped.acquire()
        if self.error and not isinstance(self.error, (CoreException, Killed)):
            raise self.error
        return self

    def send(self, request, warn, deadline=None):
        assert request.target
        kind, namespace, name = key_of(request)
        # The lists that follow the owners of other tests' objects must not count.
        if not (name or namespace == self._world.server.home or (kind in ("Secret", CLAIM) and not namespace)):
            return self._deliver(request)
        while self._allowance <= 0:
            self._stopped.release()
            self._go.acquire()
        self._allowance -= 1
        self.requests += 1
        if name and name == self.task.blocked and request.method != "GET":
            raise refusal(500, "Internal error occurred: failed calling webhook")
        fault, self._fault = self._fault, None
        return self._suffer(fault, request) if fault else self._deliver(request)

    def _suffer(self, fault, request):
        self._world.log.append(f"  {fault}: {request.method} {request.target}")
        if fault in ("killed after", "no answer", "sent twice"):
            with contextlib.suppress(ApiError):
                self._deliver(request)
        if fault == "sent twice":
            try:
                return self._deliver(replace(request, body=request.resent_body or request.body))
            except ApiError as error:
                error.resent = True
                raise
        self.was_refused = fault == "forbidden"
        raise FAULTS[fault]()

    def _deliver(self, request):
        world, before = self._world, self._world.objects
        is_write = request.method != "GET"
        if self not in world.runs and (is_write or key_of(request)[0] != "Secret"):
            world.runs.append(self)
        world.log.append(f"  {self.task.set} {id(self) % 997}: {request.method} {request.target}")
        try:
            answer = world.server.send(request, self.task.user)
        except ApiError as error:
            world.log[-1] += f" {error.status}"
            raise
        if is_write:
            world.objects = world.server.settled_objects()
            world.check_write(self, before)
        return answer

    def _main(self):
        self._go.acquire()
        try:
            try:
                api = Api(self, Discovery(self._world.server.discover), self.warnings.append, self.task.check)
                self.result = run_task(api, TaskOptions.of(self._params(), SimpleNamespace(check_mode=self.task.check)))
                self._world.check_success(self)
            except (CoreException, Killed) as error:
                self.error = error
            self._end()
        except Exception as error:
            self.error = error
        self.is_going = False
        self._stopped.release()

    def _end(self):
        assert self.requests, f"the task's options are refused: {self.error}"
        world = self._world
        world.log.append(f"  {self.task.set} {id(self) % 997} ends: {self.error!r}")
        state = {
            name: _version(live) for name in ("a", "b", "c", "frozen", "far", *_KINDS) if (live := world.get(name))
        }
        changed = self.result["changed"] if self.succeeded else "failed"
        world.outcomes.append((changed, state, [len(world.recorded(name)) for name in ("one", "two")]))

    def _params(self):
        task, world = self.task, self._world
        prune = {"name": task.set, "namespace": world.server.home, "purge": [CLAIM] if task.purge else []}
        params = {"api_version": "v1", "prune": prune, "wait": task.wait, "wait_timeout": 0}
        if task.documents is None:
            return {**params, "state": "absent"}
        documents = [world.document(name, version) for name, version in task.documents.items()]
        if task.wait:  # No claim is ever bound here.
            params["wait_fields"] = [{"path": "metadata.name"}]
        return {**params, "resource_definition": documents, **task.options}


FAULTS = {
    "killed before": Killed,
    "killed after": Killed,
    "no answer": lambda: NetworkError("no answer"),
    "sent twice": None,
    "server error": lambda: refusal(500),
    "forbidden": lambda: refusal(403),
    "gateway": lambda: GatewayError(404, "Not Found", "gateway"),
}


def _label(live):
    return live and live["metadata"].get("labels", {}).get("applyset.kubernetes.io/part-of")


def _version(live):
    return live["metadata"].get("annotations", {}).get("v")
