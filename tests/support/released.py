"""Records what a released version stores, and puts that back into a cluster.

    python -m tests.support.released CHECKOUT_OF_THAT_VERSION

writes objects.json and kubeconfig into the version's fixtures. Every version runs the tasks and examples of the first.
Stored objects name their namespace, so it is fixed.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import yaml

from devel import cluster as clusters
from devel import programs
from devel.workspace import CHECKOUT
from tests.support.kubectl import Kubectl
from tests.support.stage import open_stage

FIXTURES = CHECKOUT / "tests/fixtures/6.7.0"
NAMESPACES = ("released-tasks", "released-deploy", "released-helm")
KINDS = "configmaps,secrets,services,deployments"


def with_helm(play):
    return {"PATH": f"{programs.helm('4')}:{play.environment['PATH']}"}


def stored_tasks():
    return {step["name"]: step for step in yaml.safe_load((FIXTURES / "tasks.yml").read_text("utf-8"))}


def run_tasks(play, tasks, **env):
    variables = {"fixtures": FIXTURES, "helm_3": programs.helm("3") / "helm"}
    return play.named(tasks, vars=variables, env={**with_helm(play), **env})


def run_examples(play, **env):
    """Run the two examples that change nothing on a second run."""
    playbooks = FIXTURES / "examples/deploy.yml", FIXTURES / "examples/helm.yml"
    namespaces = "app_namespace=released-deploy web_namespace=released-helm"
    done = play.run(*playbooks, "-e", namespaces, env={**with_helm(play), **env})
    assert done.returncode == 0, play.output


def stored_by(version):
    return FIXTURES.with_name(version)


def restore(kube, version):
    stored = json.loads((stored_by(version) / "objects.json").read_text("utf-8"))
    kube("delete", "namespace", *NAMESPACES, "--ignore-not-found")
    for objects in stored.values():
        for one in objects:
            _create_as_stored(kube, one)


def _create_as_stored(kube, one):
    metadata = one["metadata"]
    path = "/api/v1" if one["apiVersion"] == "v1" else f"/apis/{one['apiVersion']}"
    if "namespace" in metadata:
        path += f"/namespaces/{metadata['namespace']}"
    path += f"/{one['kind'].lower()}s"
    owners = metadata["managedFields"]
    # Without --raw, kubectl would rewrite the last-applied annotation.
    kube("create", f"--raw={path}?fieldManager={owners[0]['manager']}", "--filename=-", stdin=json.dumps(one))
    # A creation owns its fields as an update. Only a later write can say that they were applied.
    if any(owner["operation"] == "Apply" for owner in owners):
        patch = json.dumps({"metadata": {"managedFields": owners}})
        there = Kubectl(kube.environment, metadata.get("namespace", "default"))
        there("patch", one["kind"], metadata["name"], "--type=merge", f"--patch={patch}")


def record(checkout):
    fixtures = stored_by(yaml.safe_load((checkout / "galaxy.yml").read_text("utf-8"))["version"])
    fixtures.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as work, clusters.shared_or_new() as cluster:
        link = Path(work, "collections/ansible_collections/kubernetes/core")
        link.parent.mkdir(parents=True)
        link.symlink_to(checkout)
        with open_stage(cluster, Path(work)) as stage:
            stage.kube("delete", "namespace", *NAMESPACES, "--ignore-not-found")
            stage.kube("create", "namespace", "released-tasks")
            run_tasks(stage.play, stored_tasks(), ANSIBLE_COLLECTIONS_PATH=link.parents[2])
            run_examples(stage.play, ANSIBLE_COLLECTIONS_PATH=link.parents[2])
            stored = {name: _objects_of(Kubectl(stage.kube.environment, name)) for name in NAMESPACES}
            stage.kube("delete", "namespace", *NAMESPACES, "--wait=false")
        shutil.copyfile(Path(work, "kubeconfig"), fixtures / "kubeconfig")
    (fixtures / "objects.json").write_text(json.dumps(stored, indent=1, ensure_ascii=False) + "\n", "utf-8")


def _objects_of(kube):
    """Return the namespace and its objects, without what a server allocates."""
    contents = kube.get(KINDS, "--show-managed-fields", "--field-selector=metadata.name!=kube-root-ca.crt")["items"]
    objects = [kube.get("namespace", kube.namespace, "--show-managed-fields"), *contents]
    for one in objects:
        one.pop("status", None)
        for key in ("uid", "resourceVersion", "creationTimestamp", "generation"):
            one["metadata"].pop(key, None)
        for key in ("clusterIP", "clusterIPs"):
            one.get("spec", {}).pop(key, None)
    return objects


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())
