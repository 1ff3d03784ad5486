import base64
import gzip
import json

from tests.support.playbook import task

PREFIX = "applyset.kubernetes.io"
PART_OF = f"{PREFIX}/part-of"
CLAIM_SPEC = {"accessModes": ["ReadWriteOnce"], "storageClassName": "", "resources": {"requests": {"storage": "1Mi"}}}
EVERYTHING = ["PersistentVolumeClaim", "CustomResourceDefinition", "Namespace"]


def claim(name, **metadata):
    identity = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name, **metadata}}
    return {**identity, "spec": CLAIM_SPEC}


def pruning(ns, *documents, name="set", purge=(), **options):
    prune = {"name": name, "namespace": ns, "purge": list(purge)}
    return task("k8s", definition=list(documents), namespace=ns, prune=prune, **options)


def uninstalling(ns, name="set", purge=(), **options):
    return task("k8s", state="absent", prune={"name": name, "namespace": ns, "purge": list(purge)}, **options)


def pruned(result):
    return [member["name"] for member in result["pruned"]]


def kept(result):
    return {member["name"]: member["reason"] for member in result["kept"]}


def config_maps(kube):
    return set(kube.names("configmaps")) - {"kube-root-ca.crt"}


def states(secret):
    """Read a record as docs/sets.md describes it."""
    rows = json.loads(gzip.decompress(base64.b64decode(secret["data"]["inventory"])))
    return {name: state for _kind, _namespace, name, state in rows}
