"""A name is only ever a name."""

import pytest

from tests.support.objects import config_map, secret
from tests.support.playbook import FAILS, task

REFUSED = ("..", ".", "../secrets/s", "%6fne")


@pytest.mark.both_paths
def test_names_stay_text(play, kube, proxy, ns):
    kube.create(config_map("one"), secret("s", a="b"))
    common = {"kind": "ConfigMap", "kubeconfig": proxy.kubeconfig}
    results = play(
        *(task("k8s", **common, name=name, namespace=ns, state="absent") | FAILS for name in REFUSED),
        task("k8s_info", **common, name="../secrets/s", namespace=ns) | FAILS,
        task("k8s_info", **common, namespace=f"x/../{ns}") | FAILS,
        task("k8s_info", **common, api_version="../api/v1") | FAILS,
        task("k8s", **common, name="one?x", namespace=ns, state="absent"),
        task("k8s_info", **common, name="one#x", namespace=ns),
        task("k8s_info", **common, name="one é", namespace=ns),
    )
    assert all("invalid name" in result["msg"] for result in results[:7])
    assert not results[7]["changed"] and results[8]["resources"] == results[9]["resources"] == []
    assert {method for method, *_ in proxy.log} == {"GET"}
    assert kube.get("configmap", "one") and kube.get("secret", "s")


def test_every_module_refuses_a_path_as_a_name(play, proxy, ns):
    common = {"kubeconfig": proxy.kubeconfig, "name": ".."}
    named = {**common, "namespace": ns}
    workload = {**named, "kind": "Deployment"}
    pod = {"kubeconfig": proxy.kubeconfig, "namespace": ns, "pod": ".."}
    tasks = [
        task("k8s_config", **named),
        task("k8s_cp", **pod, content="", remote_path="/x"),
        task("k8s_drain", **common),
        task("k8s_exec", **pod, command="true"),
        task("k8s_json_patch", **workload, patch=[]),
        task("k8s_log", **named),
        task("k8s_rollback", **workload),
        task("k8s_rollout", **workload, state="restarted"),
        task("k8s_rollout_info", **workload),
        task("k8s_scale", **workload, replicas=0),
        task("k8s_service", **named, state="absent"),
        task("k8s_taint", **common, taints=[]),
    ]
    assert all("invalid name '..'" in result["msg"] for result in play(*(step | FAILS for step in tasks)))
    assert not [path for _, path, _ in proxy.log if ".." in path]


def test_header_cannot_be_split(play, proxy):
    result = play.one(task("k8s_info", kind="Pod", impersonate_user="a\r\nX: y", kubeconfig=proxy.kubeconfig) | FAILS)
    assert "Impersonate-User header contains a line break" in result["msg"] and not proxy.log
