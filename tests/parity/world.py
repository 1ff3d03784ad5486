"""A cluster and some files that can be put back as they were, and that say what a task did to them."""

import contextlib
import os
import shutil
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.parity import fixtures
from tests.support import objects
from tests.support.kubectl import eventually
from tests.support.server import Server

# As the kernel shortens their names.
_CONTROLLERS = ("kube-controller", "kube-scheduler")


class StoredObjects:
    """The cluster's controllers are stopped, so that nothing but a task changes what is stored."""

    def __init__(self, cluster, files):
        self._server = Server(cluster.directory)
        self._request, self.server = self._server.request, self._server.address
        self._threads = ThreadPoolExecutor(len(fixtures.KINDS))
        self._families = fixtures.families(files)
        _stop_controllers(cluster)
        self._prepare()
        self._system = set(self._list()) - {f"Node//{fixtures.REAL_NODE}"}
        self.before = {}
        self.restore(self.read())

    def read(self):
        return {key: _steady_part(found) for key, found in self._list().items() if key not in self._system}

    def restore(self, now):
        """Undo every difference between `now` and the fixtures."""
        if now == self.before:
            return
        real_node = f"Node//{fixtures.REAL_NODE}"
        known = {_key(member) for family in self._families for member in family} | {real_node}
        for key in now.keys() - known:
            self._remove(key)
        if now[real_node] != self.before.get(real_node):
            self._request("PATCH", _path(real_node), {"spec": {"taints": None, "unschedulable": None}})

        def is_intact(member):
            return _key(member) in now and now[_key(member)] == self.before.get(_key(member))

        spoiled = [family for family in self._families if not all(map(is_intact, family))]
        list(self._threads.map(self._recreate, spoiled))
        self.before = self.read()
        assert self.before.keys() == known, self.before.keys() ^ known

    def _prepare(self):
        self._request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", objects.crd(fixtures.GROUP))
        for name in (*fixtures.NAMESPACES, fixtures.RUNNING):
            self._request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
            self._request("POST", f"/api/v1/namespaces/{name}/serviceaccounts", {"metadata": {"name": "default"}})
        eventually(lambda: self._request("GET", f"/apis/{fixtures.GROUP}/v1/widgets", missing_ok=True))
        eventually(lambda: self._request("GET", f"/apis/{fixtures.GROUP}/v1", missing_ok=True))

    def _list(self):
        def of_kind(kind):
            items = self._request("GET", "/".join(fixtures.KINDS[kind]))["items"]
            return [{**item, "kind": kind} for item in items]

        return {_key(item): item for items in self._threads.map(of_kind, fixtures.KINDS) for item in items}

    def _recreate(self, family):
        created = []
        for member in family:
            path = _path(_key(member))
            self._remove(_key(member))
            body = {name: value for name, value in member.items() if name not in ("status", "then")}
            if created:
                owner = created[-1] if member["kind"] == "Pod" else created[0]
                body["metadata"] = {**body["metadata"], "ownerReferences": [_owner_reference(owner)]}
            created.append(self._request("POST", path.rpartition("/")[0], body))
            if "then" in member:
                self._request("PATCH", path, member["then"])
            if "status" in member:
                self._request("PATCH", f"{path}/status", {"status": member["status"]})
            if _runs(member):
                self._await_log(path, member)

    def _await_log(self, path, pod):
        def ready():
            conditions = self._request("GET", path)["status"].get("conditions", [])
            return any(one["type"] == "Ready" and one["status"] == "True" for one in conditions)

        eventually(ready, seconds=180)
        for container in pod["spec"]["containers"]:
            url = f"{path}/log?container={container['name']}"
            eventually(lambda url=url: self._server.send("GET", url).data.endswith(b" 3\n"))

    def _remove(self, key):
        path = _path(key)
        options = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
        self._request("DELETE", path, options, missing_ok=True)
        if key.startswith("Namespace/"):
            self._request("PUT", f"{path}/finalize", {**self._request("GET", path), "spec": {"finalizers": []}})
        self._request("PATCH", path, {"metadata": {"finalizers": None}}, missing_ok=True)


class StoredFiles:
    """The playbook's directory and those of the running containers."""

    def __init__(self, root, texts):
        self._root, self._texts = root, texts
        self._write()

    def read(self):
        return {f"file/{path.relative_to(self._root)}": _describe(path) for path in self._root.rglob("*")}

    def restore(self, now):
        if now == self.before:
            return
        # The top directories stay, since containers have mounted them and Ansible runs in one.
        for path in list(self._root.glob("*/*")):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        self._write()

    def _write(self):
        for name, text in self._texts.items():
            (self._root / name).parent.mkdir(parents=True, exist_ok=True)
            (self._root / name).write_text(text)
        for path in self._root.rglob("*"):
            path.chmod(0o750 if path.is_dir() else 0o640)
        self.before = self.read()


def _describe(path):
    status = path.lstat()
    described = {"mode": stat.filemode(status.st_mode), "owner": status.st_uid}
    if stat.S_ISREG(status.st_mode):
        described["text"] = path.read_text(errors="replace")
    return described


def _stop_controllers(cluster):
    """End those of this cluster, which are known by their working directory."""
    stopped = 0
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "comm").read_text().strip() in _CONTROLLERS and (process / "cwd").samefile(cluster.directory):
                os.kill(int(process.name), signal.SIGKILL)
                stopped += 1
    assert stopped == len(_CONTROLLERS), f"found {stopped} of {_CONTROLLERS}"


def _runs(member):
    return member["kind"] == "Pod" and member["spec"]["nodeName"] == fixtures.REAL_NODE


def _steady_part(found):
    """Leave out what the kubelet writes."""
    if not (_runs(found) or _key(found) == f"Node//{fixtures.REAL_NODE}"):
        return found
    metadata = {name: found["metadata"].get(name) for name in ("uid", "labels", "deletionTimestamp")}
    return {"metadata": metadata, "spec": found["spec"]}


def _owner_reference(owner):
    names = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"]}
    return {**names, "uid": owner["metadata"]["uid"], "controller": True}


def _key(member):
    return f"{member['kind']}/{member['metadata'].get('namespace', '')}/{member['metadata']['name']}"


def _path(key):
    kind, namespace, name = key.split("/")
    prefix, plural = fixtures.KINDS[kind]
    scope = f"/namespaces/{namespace}" if namespace else ""
    return f"{prefix}{scope}/{plural}/{name}"
