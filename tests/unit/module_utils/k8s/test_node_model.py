import json
from importlib.metadata import version

from ansible.module_utils.compat.version import LooseVersion
from kubernetes import client

from ansible_collections.kubernetes.core.plugins.module_utils.k8s._node_model import model_form

NODE = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {
        "name": "n",
        "creationTimestamp": "2024-01-01T00:00:00Z",
        "labels": {"camelCase": "kept"},
        "managedFields": [{"fieldsV1": {"f:spec": {}}, "time": "2024-01-01T00:00:00Z"}],
    },
    "spec": {"podCIDR": "a", "podCIDRs": ["a"], "providerID": "p", "taints": [{"key": "k", "effect": "NoSchedule"}]},
    "status": {
        "conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": "2024-01-01T00:00:00Z"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 1}},
        "images": [{"sizeBytes": 1}],
    },
}


def includes(ours, theirs):
    """Fields of a newer package may be missing from ours only while they are unset."""
    if isinstance(theirs, dict):
        return all(includes(ours[key], value) if key in ours else value is None for key, value in theirs.items())
    return all(map(includes, ours, theirs)) if isinstance(theirs, list) else ours == theirs


def test_form_is_that_of_the_packages_model(mocker):
    text = json.dumps(NODE)
    if LooseVersion(version("kubernetes")) >= LooseVersion("37"):
        model = client.ApiClient().deserialize(text, "V1Node", "application/json")
    else:
        model = client.ApiClient().deserialize(mocker.Mock(data=text), "V1Node")
    theirs = json.loads(json.dumps(model.to_dict(), default=lambda time: time.isoformat()))
    assert includes(model_form(NODE), theirs) and set(model_form(NODE)["spec"]) >= {"pod_cidr", "unschedulable"}
