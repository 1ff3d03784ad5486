"""The main job through what stands between real playbooks and their API servers."""

import pytest

from devel import programs
from tests.integration.helm.helpers import write_chart
from tests.support.gateway import IDLE_SECONDS, gateway
from tests.support.objects import config_map, deployment, pod
from tests.support.playbook import entries, task
from tests.support.pods import start

pytestmark = pytest.mark.pods


class MainJob:
    """The claims that hold for each kind of gateway. A subclass names one."""

    MODE = None
    QUIET_SECONDS = 0

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, cluster):
        start(stage.kube, pod("p"))
        web = deployment("web")
        web["metadata"]["labels"] = {"app": "web"}
        chart = {"name": "a", "binary_path": programs.helm("4") / "helm"}
        write_chart(stage.directory / "demo")
        with gateway(cls.MODE, cluster.kubeconfig, stage.directory) as running:

            def through(module, **options):
                return task(module, kubeconfig=running.kubeconfig, namespace=stage.ns, **options)

            return stage.run(
                {
                    "deployed": through("k8s", definition=[config_map("c"), web], wait=True, wait_sleep=1),
                    "listed": through("k8s_info", kind="Deployment", label_selectors=["app=web"]),
                    "changed twice": through(
                        "k8s", definition=[config_map("c", {"b": "2"}), config_map("c", {"c": "3"})]
                    ),
                    "executed": through(
                        "k8s_exec", pod="p", command=f"sh -c 'sleep {cls.QUIET_SECONDS}; cat'", stdin="done"
                    ),
                    "installed": through("helm", **chart, chart_ref="./demo", values={"v": 1}),
                    "upgraded": through("helm", **chart, chart_ref="./demo", values={"v": 2}),
                    "uninstalled": through("helm", **chart, state="absent"),
                    "deleted": through("k8s", definition=web, state="absent", wait=True, wait_sleep=1),
                }
            )

    def test_a_wait_sees_the_rollout_promptly(self, results):
        rollout = entries(results["deployed"])[1]
        assert rollout["result"]["status"]["availableReplicas"] == 1
        assert rollout["duration"] < 25

    def test_a_selector_finds_its_objects(self, results):
        assert [found["metadata"]["name"] for found in results["listed"]["resources"]] == ["web"]

    def test_every_patch_arrives(self, results, stage):
        assert stage.kube.get("configmap", "c")["data"] == {"a": "1", "b": "2", "c": "3"}

    def test_a_command_gets_input_and_gives_output(self, results):
        assert results["executed"]["stdout"] == "done"

    def test_helm_upgrades(self, results):
        assert results["upgraded"]["status"]["revision"] == "2"

    def test_helm_uninstalls(self, results, stage):
        assert stage.kube.names("secrets") == []

    def test_k8s_deletes(self, results, stage):
        assert stage.kube.names("deployments") == []


class TestOperator(MainJob):
    MODE = "operator"


@pytest.mark.slow  # test_routes covers redirects of requests and watches.
class TestRedirect(MainJob):
    MODE = "redirect"


class TestBuffer(MainJob):
    MODE = "buffer"


class TestIdle(MainJob):
    MODE = "idle"
    QUIET_SECONDS = IDLE_SECONDS + 3
