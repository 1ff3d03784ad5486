"""An uninstall removes a set in order, keeps its data until it is purged, and ends when that is done."""

import pytest

from tests.integration.sets.helpers import EVERYTHING, claim, kept, pruned, pruning, uninstalling
from tests.support.objects import config_map, container, crd, custom, deployment
from tests.support.playbook import CHECK, FAILS


class TestWholeLife:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = f"{stage.ns}-in"
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": ns}}
        early = deployment("early", replicas=0)
        early["metadata"]["annotations"] = {"kubernetes.core/wave": "-1"}
        members = [config_map("c"), namespace, crd(stage.group), custom(stage.group, "w"), claim("data")]
        install = pruning(ns, *members, deployment("web", replicas=0), early, apply=True)
        return stage.run(
            {
                "planned": install | CHECK,
                "installed": install,
                "installed again": install,
                "predicted": uninstalling(ns, wait=True) | CHECK,
                "removed": uninstalling(ns, wait=True),
                "removed again": uninstalling(ns, wait=True),
                "without the claim": uninstalling(ns, purge=["Namespace"]),
                "purge predicted": uninstalling(ns, purge=EVERYTHING, wait=True) | CHECK,
                "purged at once": uninstalling(ns, purge=EVERYTHING),
                "installed while its namespace goes": install,
                "purged": uninstalling(ns, purge=EVERYTHING, wait=True),
                "purged again": uninstalling(ns, purge=EVERYTHING, wait=True),
            }
        )

    def test_only_the_first_run_of_each_task_is_changed(self, results):
        unchanged = [name for name, result in results.items() if not result["changed"]]
        assert unchanged == ["installed again", "removed again", "without the claim", "purged again"]

    @pytest.mark.parametrize("name", ["predicted", "removed"])
    def test_custom_objects_go_first_and_earlier_waves_last(self, results, name):
        assert pruned(results[name]) == ["w", "web", "c", "early"]

    def test_what_holds_data_is_kept_with_one_warning(self, results, stage):
        assert set(kept(results["removed"])) == {"data", f"widgets.{stage.group}", f"{stage.ns}-in"}
        assert len(results["removed"]["warnings"]) == 1

    @pytest.mark.parametrize("name", ["purge predicted", "purged at once"])
    def test_purge_finishes_the_job(self, results, stage, name):
        assert pruned(results[name]) == ["data", f"widgets.{stage.group}", f"{stage.ns}-in"]

    def test_looking_into_a_namespace_brings_no_warning_about_deprecated_kinds(self, results):
        assert "warnings" not in results["purged"]

    def test_nothing_is_left(self, results, stage):
        assert not stage.kube.get("namespace", f"{stage.ns}-in")
        assert not stage.kube.get("crd", f"widgets.{stage.group}")


class TestStuckFinalizer:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns, held = stage.ns, custom(stage.group, "held")
        held["metadata"]["finalizers"] = ["example.test/hold"]
        release = stage.kubectl(
            "patch", f"widgets.{stage.group}/held", "--type=merge", '-p={"metadata":{"finalizers":null}}'
        )
        stage.define(crd(stage.group))
        return stage.run(
            {
                "installed": pruning(ns, held, deployment("operator", replicas=0)),
                "first": uninstalling(ns, wait_timeout=1) | FAILS,
                "second": uninstalling(ns, wait=True, wait_timeout=1) | FAILS,
                "release": release,
                "third": uninstalling(ns),
            }
        )

    @pytest.mark.parametrize("name", ["first", "second"])
    def test_each_run_fails_and_names_the_finalizer(self, results, name):
        assert "example.test/hold" in results[name]["msg"]

    def test_the_operator_goes_only_afterwards(self, results, stage):
        assert pruned(results["third"]) == ["operator"]
        assert not stage.kube.get("secret", "set")


@pytest.mark.pods
def test_pods_are_gone_when_the_task_has_waited(play, kube, ns):
    slow = deployment("web", container(script="trap '' TERM; sleep 300"))
    slow["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 3
    play(pruning(ns, slow, wait=True), uninstalling(ns, wait=True))
    assert kube.names("pods,replicasets,secrets") == []
