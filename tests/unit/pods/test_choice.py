import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import Resource
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import PODS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.workload_pods import owned_pods
from ansible_collections.kubernetes.core.plugins.module_utils._pods.containers import choose_container
from ansible_collections.kubernetes.core.plugins.module_utils._pods.logs import Source
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.stub_api import listed, stub_api

WEB = Ref(Resource("apps/v1", "Deployment", "deployments", True), "ns", "web")


def owned(name, kind, owner):
    references = [{"kind": kind, "name": owner, "uid": f"uid-{owner}"}]
    metadata = {"name": name, "uid": f"uid-{name}", "labels": {"pod-template-hash": "1"}, "ownerReferences": references}
    return {"metadata": metadata}


@pytest.mark.parametrize(
    ("replicas", "pods", "replica_sets", "expected"),
    [
        pytest.param(1, {"a": "web-1", "b": "canary-1"}, None, ["a"], id="no history is read if the count is right"),
        pytest.param(1, {"a": "old-1", "b": "canary-1"}, {"old-1": "web", "canary-1": "canary"}, ["a"], id="adopted"),
        pytest.param(2, {"a": "web-1", "b": "old-1"}, {"web-1": "web", "old-1": "web"}, ["a", "b"], id="both"),
        pytest.param(0, {"a": "web-1"}, {"web-1": "renamed"}, [], id="a namesake that another has adopted"),
    ],
)
def test_a_deployments_pods_are_found_by_owner(replicas, pods, replica_sets, expected):
    holders = [owned(name, "Deployment", owner) for name, owner in (replica_sets or {}).items()]
    api = stub_api(*([listed(1, *holders)] if holders else []))
    deployment = {
        "metadata": {"name": "web", "uid": "uid-web"},
        "spec": {"selector": {"matchLabels": {"app": "web"}}},
        "status": {"replicas": replicas},
    }
    found = owned_pods(api, WEB, deployment, [owned(name, "ReplicaSet", owner) for name, owner in pods.items()])
    assert [pod["metadata"]["name"] for pod in found] == expected


@pytest.mark.parametrize(
    ("named", "annotated", "expected"),
    [
        (None, None, "proxy"),
        (None, "app", "app"),
        (None, "gone", "proxy"),
        ("proxy", "app", "proxy"),
        ("", "app", "app"),
    ],
)
def test_the_container_is_the_named_the_annotated_or_the_first(named, annotated, expected):
    pod = {
        "metadata": {"annotations": {"kubectl.kubernetes.io/default-container": annotated}},
        "spec": {"containers": [{"name": "proxy"}, {"name": "app"}]},
    }
    assert choose_container(pod, named) == expected


def test_one_log_is_not_picked_among_namespaces():
    pods = [{"metadata": {"name": "p", "namespace": namespace}} for namespace in ("staging", "production")]
    with pytest.raises(CoreException, match=r"production, staging\. Set namespace"):
        Source(Ref(PODS), pods).first(None)
