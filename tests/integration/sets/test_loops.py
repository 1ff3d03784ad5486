"""Loops over sets. This depends on the version of ansible-core, so tox runs it too."""

import pytest

from tests.integration.sets.helpers import config_maps, pruning
from tests.support.objects import config_map
from tests.support.playbook import FAILS, task


class TestLoops:
    SHARING = ["constant", "with_items", "variable", "partly", "defaults"]
    APART = ["each its own", "one item", "one chosen", "by index", "own defaults"]

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = stage.ns

        def looped(name, **keywords):
            prune = {"prune": {"name": name, "namespace": ns}} if name else {}
            return task("k8s", kind="ConfigMap", name="{{ item }}", namespace=ns, **prune) | keywords

        def defaults(name):
            return {"kubernetes.core.k8s": {"prune": {"name": name, "namespace": ns}}}

        return stage.run(
            {
                "installed": pruning(ns, config_map("old")),
                "constant": looped("set", loop=["x", "y"]) | FAILS,
                "with_items": looped("set", with_items="{{ [['x'], ['y']] }}") | FAILS,
                "variable": looped("{{ chosen }}", loop="{{ ['x', 'y'] }}", vars={"chosen": "set"}) | FAILS,
                "partly": looped("{{ 'z' if item == 'z' else 'set' }}", loop=["x", "z", "y"]) | FAILS,
                "defaults": looped(None, loop=["x", "y"], module_defaults=defaults("set")) | FAILS,
                "each its own": looped("{{ item }}", loop=["a", "b"]),
                "one item": looped("c", loop=["c"]),
                "one chosen": looped("d", loop=["x", "d"], when="item == 'd'"),
                "by index": looped("n{{ n }}", loop=["e", "f"], loop_control={"index_var": "n"}),
                "own defaults": looped(None, loop=["g", "h"], module_defaults=defaults("{{ item }}")),
            }
        )

    @pytest.mark.parametrize("name", SHARING)
    def test_an_item_that_shares_its_set_fails_where_it_would_delete(self, results, name):
        first, *_, last = results[name]["results"]
        assert "Two items of this loop" in first["msg"]
        assert "Two items of this loop" in last["msg"]

    @pytest.mark.parametrize("name", APART)
    def test_other_loops_run(self, results, name):
        assert results[name]["changed"]

    def test_the_refused_ones_have_deleted_nothing(self, results, stage):
        assert config_maps(stage.kube) == {"old", *"abcdefghxyz"}
