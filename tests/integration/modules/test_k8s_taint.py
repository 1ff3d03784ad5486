import pytest

from tests.support.faultproxy import Rule
from tests.support.playbook import CHECK, FAILS, task


@pytest.fixture
def node(kube, ns):
    """A node without a kubelet, so that its taints keep no other test's pods from running."""
    kube.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": ns, "labels": {"kubernetes.io/os": "none"}}})
    yield ns
    kube("delete", "node", ns)


def taint(key, effect="NoSchedule", **more):
    return {"key": key, "effect": effect, **more}


def ours(taints):
    return [
        (t["key"], t["effect"], t.get("value")) for t in taints or [] if not t["key"].startswith("node.kubernetes.io")
    ]


def test_tainting(play, kube, node):
    def tainting(*taints, **options):
        return task("k8s_taint", name=node, taints=list(taints), **options)

    results = play(
        tainting(taint("a")) | CHECK,
        tainting(taint("a"), taint("a", "PreferNoSchedule"), taint("b", value="1", timeAdded="2024-01-01T00:00:00Z")),
        tainting(taint("a"), replace=True),
        tainting({"key": "a", "value": "x"}),
        tainting(state="absent"),
        tainting({"key": "a"}, state="absent"),
        tainting(taint("c"), replace=True),
        task("k8s_taint", name="none", taints=[]) | FAILS,
    )
    assert [result["changed"] for result in results[:7]] == [True, True, False, True, False, True, True]
    assert results[0]["result"] == results[5]["result"] == {}
    revalued = results[3]["result"]
    assert ours(revalued["spec"]["taints"]) == [
        ("b", "NoSchedule", "1"),
        ("a", "NoSchedule", "x"),
        ("a", "PreferNoSchedule", "x"),
    ]
    assert "2024-01-01T00:00:00+00:00" in [t["time_added"] for t in revalued["spec"]["taints"]]
    assert revalued["api_version"] == "v1" and revalued["metadata"]["resource_version"]
    assert results[7]["msg"] == "Node 'none' has not been found."
    assert ours(kube.get("node", node)["spec"]["taints"]) == [("c", "NoSchedule", None)]


@pytest.mark.both_paths
def test_ten_forks_keep_all_taints(ten_forks, kube, proxy, node):
    proxy.rules.append(Rule("delay", method="PATCH", seconds=1, times=10))
    changed = ten_forks(
        task("k8s_taint", name=node, taints=[taint("{{ inventory_hostname }}")], kubeconfig=proxy.kubeconfig)
    )
    assert changed == 10 and len(ours(kube.get("node", node)["spec"]["taints"])) == 10
