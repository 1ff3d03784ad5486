"""The records that released versions stored. The id of a set depends on its namespace, whose name is fixed."""

import json

import pytest

from devel.workspace import CHECKOUT
from tests.integration.sets.helpers import (
    EVERYTHING,
    PREFIX,
    kept,
    pruned,
    pruning,
    states,
    uninstalling,
)
from tests.support.kubectl import Kubectl
from tests.support.objects import config_map, service
from tests.support.playbook import CHECK, FAILS, command

STAYS = {"kind": "ConfigMap", "metadata": {"name": "stays"}, "data": {"a": "1"}}


def restore(stage, fixture):
    """Put the stored objects back, and return their namespaces. Like a restored backup, they get new UIDs."""
    stored = json.loads((CHECKOUT / "tests/fixtures" / fixture).read_text())["items"]
    namespaces = sorted({one["metadata"]["namespace"] for one in stored})
    stage.kube("delete", "namespace", *namespaces, "--ignore-not-found")
    for namespace in namespaces:
        stage.kube("create", "namespace", namespace)
        members = [one for one in stored if one["metadata"]["namespace"] == namespace]
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": members})
        # Under this name the server leaves the stored managedFields as they are.
        Kubectl(stage.kube.environment, namespace)("create", "--field-manager=OpenAPI-Generator", "-f-", stdin=listed)
    return namespaces


def record_of(ns):
    return command("kubectl", "-n", ns, "get", "secret", "set", "--output=json")


class TestFormatV1:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        namespaces, ns = restore(stage, "prune-set-v1.json"), "released-set"
        Kubectl(stage.kube.environment, ns)("expose", "service", "web", "--name=copy", "--port=9000")
        web = service("web", clusterIP="None", selector={"app": "web"})
        current = pruning(ns, STAYS, web)
        yield stage.run(
            {
                "failed": pruning(ns, config_map("new"), config_map("bad", {"port": 80})) | FAILS,
                "predicted": current | CHECK,
                "migrated": current,
                "again": current,
                "delete the copy": command("kubectl", "-n", ns, "delete", "service", "copy"),
                "later": pruning(ns, web),
                "record": record_of(ns),
            }
        )
        stage.kube("delete", "namespace", *namespaces, "--wait=false")

    @pytest.mark.parametrize("name", ["predicted", "migrated"])
    def test_what_has_left_is_pruned_and_a_copy_is_not(self, results, name):
        assert set(pruned(results[name])) == {"goes", "elsewhere", "new"}
        assert list(kept(results[name])) == ["copy"]

    def test_it_migrates_once(self, results):
        assert not results["again"]["changed"]

    def test_nothing_is_orphaned(self, results):
        assert pruned(results["later"]) == ["stays"]

    def test_the_record_names_its_members(self, results):
        states_by_name = states(json.loads(results["record"]["stdout"]))
        assert states_by_name == {"web": "written"}


class TestFormatV2:
    """The last run of this set failed, and left a name with a slash and a mistyped namespace in the record."""

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        namespaces, ns = restore(stage, "prune-set-v2.json"), "released-set-v2"
        current = pruning(ns, STAYS, apply=True)
        yield stage.run(
            {
                "predicted": current | CHECK,
                "migrated": current,
                "again": current,
                "record": record_of(ns),
                "purged": uninstalling(ns, purge=EVERYTHING),
            }
        )
        stage.kube("delete", "namespace", *namespaces, "--wait=false")

    @pytest.mark.parametrize("name", ["predicted", "migrated"])
    def test_what_has_left_is_pruned(self, results, name):
        assert set(pruned(results[name])) == {"goes", "elsewhere", "half-way"}

    def test_it_migrates_once(self, results):
        assert not results["again"]["changed"]

    def test_the_record_is_of_format_v3(self, results):
        record = json.loads(results["record"]["stdout"])
        assert record["metadata"]["annotations"][f"{PREFIX}/tooling"] == "kubernetes.core/v3"
        assert "kubernetes.core/latest-run" not in record["metadata"]["annotations"]
        assert states(record) == {"stays": "written", "data": "kept"}

    def test_nothing_is_orphaned(self, results):
        assert set(pruned(results["purged"])) == {"stays", "data"}
