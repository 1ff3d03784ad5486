"""The main job through what stands between real playbooks and their API servers."""

import pytest

from devel import programs
from tests.integration.modules.helm.helpers import write_chart
from tests.support.by_name import by_name
from tests.support.gateway import IDLE_SECONDS, gateway
from tests.support.objects import config_map, deployment, pod
from tests.support.playbook import task
from tests.support.pods import start

pytestmark = pytest.mark.pods


@pytest.mark.parametrize("mode", ["operator", "redirect", "buffer", "idle"])
def test_main_job(play, kube, ns, cluster, tmp_path, mode):
    start(kube, pod("p"))
    web = deployment("web")
    web["metadata"]["labels"] = {"app": "web"}
    quiet_seconds = IDLE_SECONDS + 3 if mode == "idle" else 0
    chart = {"name": "a", "binary_path": programs.helm("4") / "helm"}
    write_chart(tmp_path / "demo")
    with gateway(mode, cluster.kubeconfig, tmp_path) as running:

        def through(module, **options):
            return task(module, kubeconfig=running.kubeconfig, namespace=ns, **options)

        results = by_name(
            play,
            deployed=through("k8s", definition=[config_map("c"), web], wait=True, wait_sleep=1),
            listed=through("k8s_info", kind="Deployment", label_selectors=["app=web"]),
            changed_twice=through("k8s", definition=[config_map("c", {"b": "2"}), config_map("c", {"c": "3"})]),
            executed=through("k8s_exec", pod="p", command=f"sh -c 'sleep {quiet_seconds}; cat'", stdin="done"),
            installed=through("helm", **chart, chart_ref="./demo", values={"v": 1}),
            upgraded=through("helm", **chart, chart_ref="./demo", values={"v": 2}),
            uninstalled=through("helm", **chart, state="absent"),
            deleted=through("k8s", definition=web, state="absent", wait=True, wait_sleep=1),
        )
    rollout = results.deployed["result"]["results"][1]
    assert rollout["result"]["status"]["availableReplicas"] == 1
    assert rollout["duration"] < 25
    assert [found["metadata"]["name"] for found in results.listed["resources"]] == ["web"]
    assert kube.get("configmap", "c")["data"] == {"a": "1", "b": "2", "c": "3"}
    assert results.executed["stdout"] == "done"
    assert results.upgraded["status"]["revision"] == "2"
    assert kube.names("secrets") == []
    assert kube.names("deployments") == []
