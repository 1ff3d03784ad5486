import json
from importlib.metadata import version

import pytest

from tests.support.playbook import task
from tests.support.stage import both_paths


@both_paths()
class TestDescription:
    @pytest.fixture(scope="class")
    @classmethod
    def result(cls, stage):
        return stage.play.one(task("k8s_cluster_info", proxy="http://me:proxy-pass@127.0.0.1:1", no_proxy="127.0.0.1"))

    def test_a_kind_is_described_in_full(self, result):
        assert result["apis"]["apps/v1"]["Deployment"] == {
            "name": "deployments",
            "singular_name": "deployment",
            "namespaced": True,
            "preferred": True,
            "categories": ["all"],
            "short_names": ["deploy"],
        }

    def test_an_older_version_is_not_preferred(self, result):
        assert not result["apis"]["autoscaling/v1"]["HorizontalPodAutoscaler"]["preferred"]

    def test_the_core_group_has_kinds_but_no_subresources_or_lists(self, result):
        assert "Pod" in result["apis"]["v1"]
        assert not {"Scale", "PodList"} & set(result["apis"]["v1"])

    def test_the_host_is_the_kubeconfigs(self, result, stage):
        assert result["connection"]["host"] == stage.kube(
            "config", "view", "--output=jsonpath={.clusters[0].cluster.server}"
        )

    def test_the_client_version_is_the_packages(self, result):
        assert result["version"]["client"] == version("kubernetes")

    def test_the_server_version_is_what_kubectl_sees(self, result, stage):
        assert result["version"]["server"]["kubernetes"] == json.loads(stage.kube("get", "--raw=/version"))

    def test_the_proxys_password_is_left_out(self, result):
        assert "proxy-pass" not in str(result)
