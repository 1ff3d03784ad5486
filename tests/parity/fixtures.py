"""The objects and files that every task starts from. Tasks name the namespace `main`; `other` holds the same."""

import json

from tests.support import objects
from tests.support.pods import IDLE

NAMESPACES = ("main", "other")
RUNNING = "running"
REAL_NODE = "node-1"
GROUP = "parity.test"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

# Every kind that is compared after each task, and where it is served.
KINDS = {
    "ConfigMap": ("/api/v1", "configmaps"),
    "ControllerRevision": ("/apis/apps/v1", "controllerrevisions"),
    "DaemonSet": ("/apis/apps/v1", "daemonsets"),
    "Deployment": ("/apis/apps/v1", "deployments"),
    "Job": ("/apis/batch/v1", "jobs"),
    "Namespace": ("/api/v1", "namespaces"),
    "Node": ("/api/v1", "nodes"),
    "Pod": ("/api/v1", "pods"),
    "ReplicaSet": ("/apis/apps/v1", "replicasets"),
    "Secret": ("/api/v1", "secrets"),
    "Service": ("/api/v1", "services"),
    "Widget": (f"/apis/{GROUP}/v1", "widgets"),
}

# Each pod's containers work in a directory of their own, beside the playbook's.
POD_DIRECTORIES = ("solo-app", "duo-app", "duo-side")
FILES = {
    "local/note.txt": "a local note\n",
    "local/tree/a.txt": "local a\n",
    "local/tree/deep/b.txt": "local b\n",
    "local/config.yml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {from: file}\n",
    "local/config.yml.j2": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {sum: '{{ 1 + 1 }}'}\n",
    "local/deployment.yml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: db}\n",
    "local/service.yml": "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: [{port: 82}]}\n",
    "local/comments.yml": "# Nothing but a comment.\n",
    **{f"{directory}/whose.txt": f"{directory}\n" for directory in POD_DIRECTORIES},
    **{f"{directory}/data/c.txt": f"c of {directory}\n" for directory in POD_DIRECTORIES},
    **{f"{directory}/data/deep/d.txt": f"d of {directory}\n" for directory in POD_DIRECTORIES},
}

_CONTAINER_DEFAULTS = {
    "imagePullPolicy": "IfNotPresent",
    "resources": {},
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
}
_POD_DEFAULTS = {
    "dnsPolicy": "ClusterFirst",
    "restartPolicy": "Always",
    "schedulerName": "default-scheduler",
    "securityContext": {},
}


def families(files):
    """Return lists of objects that are restored together.

    The first owns the others, and the one before a pod owns that.
    An object's `status` is written after its creation, and so is its `then`, a merge patch.
    """
    found = [[_node("spare")], [_node("bystander")]]
    for namespace in NAMESPACES:
        found += [[_placed(member, namespace) for member in family] for family in _families_of_a_namespace()]
    web = [*_deployment_with_history("web"), _running_pod(files, "solo", "app")]
    found.append([_placed(member, RUNNING) for member in web])
    found.append([_placed(_running_pod(files, "duo", "app", "side"), RUNNING)])
    return found


def _families_of_a_namespace():
    for name in ("web", "db"):
        yield [_labelled(objects.config_map(name, {"a": "1", "b": "2"}), name)]
        yield [_labelled(objects.secret(name, password=f"of-{name}"), name)]
        yield [_labelled(objects.custom(GROUP, name, spec={"size": 1, "parts": ["a", "b"]}), name)]
        yield [_labelled(objects.service(name, {"name": "http", "port": 80}, selector={"app": name}), name)]
        yield _deployment_with_history(name)
    yield [_applied_config_map()]
    yield _daemon_set_with_history()
    yield [objects.job("batch", "true")]
    yield [_idle_pod("web", "spare", owner="ReplicaSet")]
    yield [_idle_pod("bare", "spare")]
    yield [_idle_pod("scratch", "spare", owner="ReplicaSet", volumes=[{"name": "scratch", "emptyDir": {}}])]
    yield [_idle_pod("agent", "spare", owner="DaemonSet")]
    yield [_idle_pod("db", "bystander", owner="ReplicaSet")]


def _placed(member, namespace):
    return {**member, "metadata": {**member["metadata"], "namespace": namespace}}


def _labelled(member, app, **metadata):
    return {**member, "metadata": {**member["metadata"], "labels": {"app": app}, **metadata}}


def _applied_config_map():
    applied = objects.config_map("applied", {"a": "1", "b": "2"})
    return _labelled(applied, "applied", annotations={LAST_APPLIED: json.dumps(applied)})


def _workload(kind, name, revision, **spec):
    """Its template has the server's defaults, as a recorded revision does."""
    app = objects.container(env=[{"name": "REVISION", "value": str(revision)}], **_CONTAINER_DEFAULTS)
    workload = objects.workload(kind, name, app, **spec)
    workload["spec"]["template"]["spec"].update(_POD_DEFAULTS)
    # The reference tells one workload's revisions from another's only by the keys of their labels.
    if name == "db":
        workload["spec"]["selector"]["matchLabels"] = workload["spec"]["template"]["metadata"]["labels"] = {"db": name}
    return _labelled(workload, name)


def _deployment_with_history(name):
    deployment = _workload("Deployment", name, 2, replicas=2)
    deployment["metadata"]["annotations"] = {"deployment.kubernetes.io/revision": "2"}
    counts = dict.fromkeys(("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), 2)
    available = {"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable"}
    deployment["status"] = {**counts, "observedGeneration": 1, "conditions": [available]}
    family = [deployment]
    for revision, replicas in ((1, 0), (2, 2)):
        replica_set = _workload("ReplicaSet", name, revision, replicas=replicas)
        labels = {**deployment["spec"]["selector"]["matchLabels"], "pod-template-hash": f"hash{revision}"}
        annotations = {"deployment.kubernetes.io/revision": str(revision)}
        replica_set["metadata"] = {"name": f"{name}-hash{revision}", "labels": labels, "annotations": annotations}
        replica_set["spec"]["selector"]["matchLabels"] = labels
        replica_set["spec"]["template"]["metadata"]["labels"] = labels
        family.append(replica_set)
    return family


def _daemon_set_with_history():
    """Return a DaemonSet that is created at its first revision, and then updated to the second."""
    first, second = (_workload("DaemonSet", "agent", revision) for revision in (1, 2))
    family = [{**first, "then": {"spec": second["spec"]}}]
    for revision, daemon_set in enumerate((first, second), start=1):
        annotations = {"deprecated.daemonset.template.generation": str(revision)}
        family.append(
            {
                "apiVersion": "apps/v1",
                "kind": "ControllerRevision",
                "metadata": {"name": f"agent-{revision}", "labels": {"app": "agent"}, "annotations": annotations},
                "revision": revision,
                "data": {"spec": {"template": {"$patch": "replace", **daemon_set["spec"]["template"]}}},
            }
        )
    return family


def _node(name):
    """Return a node without a kubelet. Its taints replace the one that the server gives a new node."""
    taints = [
        {"key": "dedicated", "value": "db", "effect": "NoSchedule"},
        {"key": "slow", "effect": "PreferNoSchedule"},
    ]
    then = {"spec": {"taints": taints, "unschedulable": name == "bystander"}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "then": then}


def _idle_pod(name, node, owner=None, **spec):
    """Return a pod that no kubelet runs or removes, so that its deletion and grace period stay to be seen."""
    pod = objects.pod(name, labels={"app": name}, nodeName=node, automountServiceAccountToken=False, **spec)
    pod["spec"]["terminationGracePeriodSeconds"] = 30
    if owner:
        reference = {"apiVersion": "apps/v1", "kind": owner, "name": name, "uid": "of-the-owner", "controller": True}
        pod["metadata"]["ownerReferences"] = [reference]
    return {**pod, "status": {"phase": "Running"}}


def _running_pod(files, name, *container_names):
    """Return a pod whose containers can write nowhere but to directories that the harness reads."""
    containers = [
        objects.container(
            container,
            f"for line in 1 2 3; do echo {name} {container} $line; done; {IDLE}",
            workingDir="/work",
            volumeMounts=[{"name": container, "mountPath": "/work"}],
            securityContext={"readOnlyRootFilesystem": True},
        )
        for container in container_names
    ]
    volumes = [
        {"name": container, "hostPath": {"path": f"{files}/{name}-{container}"}} for container in container_names
    ]
    spec = {"nodeName": REAL_NODE, "volumes": volumes, "automountServiceAccountToken": False}
    return objects.pod(name, *containers, labels={"app": "web" if name == "solo" else name}, **spec)
