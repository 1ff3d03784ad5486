import contextlib

import pytest

from tests.support.faultproxy import Rule
from tests.support.playbook import CHECK, DIFF, FAILS, task


@contextlib.contextmanager
def node_without_kubelet(kube):
    """Its taints keep no other test's pods from running. It has the namespace's name."""
    metadata = {"name": kube.namespace, "labels": {"kubernetes.io/os": "none"}}
    kube.create({"apiVersion": "v1", "kind": "Node", "metadata": metadata})
    yield kube.namespace
    kube("delete", "node", kube.namespace)


@pytest.fixture
def node(kube):
    with node_without_kubelet(kube) as name:
        yield name


def taint(key, effect="NoSchedule", **more):
    return {"key": key, "effect": effect, **more}


def ours(taints):
    return [
        (t["key"], t["effect"], t.get("value")) for t in taints or [] if not t["key"].startswith("node.kubernetes.io")
    ]


class TestTainting:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def tainting(*taints, **options):
            return task("k8s_taint", name=stage.ns, taints=list(taints), **options)

        timed = taint("b", value="1", timeAdded="2024-01-01T00:00:00Z")
        with node_without_kubelet(stage.kube):
            yield stage.run(
                {
                    "predicted": tainting(taint("a")) | CHECK,
                    "added": tainting(taint("a"), taint("a", "PreferNoSchedule"), timed),
                    "new value": tainting({"key": "a", "value": "x"}),
                    "none removed": tainting(state="absent"),
                    "removed": tainting({"key": "a"}, state="absent"),
                    "added again": tainting(taint("c")),
                    "replaced": tainting(taint("c"), replace=True) | DIFF,
                    "replaced again": tainting(taint("c"), replace=True),
                    "missing node": task("k8s_taint", name="none", taints=[]) | FAILS,
                }
            )

    def test_what_is_a_change(self, results):
        changed = [name for name, result in results.items() if result["changed"]]
        assert changed == ["predicted", "added", "new value", "removed", "added again", "replaced"]

    @pytest.mark.parametrize("name", ["predicted", "removed"])
    def test_the_node_is_left_out(self, results, name):
        assert results[name]["result"] == {}

    def test_a_value_without_an_effect_goes_to_every_effect(self, results):
        assert ours(results["new value"]["result"]["spec"]["taints"]) == [
            ("b", "NoSchedule", "1"),
            ("a", "NoSchedule", "x"),
            ("a", "PreferNoSchedule", "x"),
        ]

    def test_other_taints_keep_their_time(self, results):
        taints = results["new value"]["result"]["spec"]["taints"]
        assert "2024-01-01T00:00:00+00:00" in [one["time_added"] for one in taints]

    def test_the_node_has_snake_case_keys(self, results):
        node = results["new value"]["result"]
        assert (node["api_version"], node["metadata"]["resource_version"].isdecimal()) == ("v1", True)

    def test_a_missing_node_is_named(self, results):
        assert results["missing node"]["msg"] == "Node 'none' has not been found."

    def test_the_diff_shows_the_taints(self, results):
        assert [key for key, _, _ in ours(results["replaced"]["diff"]["before"]["taints"])] == ["b", "c"]

    def test_replace_leaves_only_the_given_taints(self, results, stage):
        assert ours(stage.kube.get("node", stage.ns)["spec"]["taints"]) == [("c", "NoSchedule", None)]


@pytest.mark.both_paths
def test_ten_forks_keep_all_taints(ten_forks, kube, proxy, node):
    proxy.rules.append(Rule("delay", method="PATCH", seconds=1, times=10))
    changed = ten_forks(
        task("k8s_taint", name=node, taints=[taint("{{ inventory_hostname }}")], kubeconfig=proxy.kubeconfig)
    )
    assert changed == 10
    assert len(ours(kube.get("node", node)["spec"]["taints"])) == 10
