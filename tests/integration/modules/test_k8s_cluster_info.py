import json
from importlib.metadata import version

import pytest

from tests.support.playbook import task


@pytest.mark.both_paths
def test_description(play, kube):
    result = play.one(task("k8s_cluster_info", proxy="http://me:proxy-pass@127.0.0.1:1", no_proxy="127.0.0.1"))
    assert result["apis"]["apps/v1"]["Deployment"] == {
        "name": "deployments",
        "singular_name": "deployment",
        "namespaced": True,
        "preferred": True,
        "categories": ["all"],
        "short_names": ["deploy"],
    }
    assert not result["apis"]["autoscaling/v1"]["HorizontalPodAutoscaler"]["preferred"]
    assert "Pod" in result["apis"]["v1"]
    assert not {"Scale", "PodList"} & set(result["apis"]["v1"])
    assert result["connection"]["host"] == kube("config", "view", "--output=jsonpath={.clusters[0].cluster.server}")
    assert result["version"]["client"] == version("kubernetes")
    assert result["version"]["server"]["kubernetes"] == json.loads(kube("get", "--raw=/version"))
    assert "proxy-pass" not in str(result)
