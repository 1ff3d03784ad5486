"""A kind that the server does not serve counts as fine only if a missing CRD explains it."""

import pytest

from tests.support.faultproxy import Rule
from tests.support.objects import crd, custom
from tests.support.playbook import CHECK, FAILS, task, warnings_of

ATTEMPTS = {
    "absent": lambda **target: task("k8s", state="absent", name="x", **target),
    "delete_all": lambda **target: task("k8s", state="absent", delete_all=True, **target),
    "check": lambda **target: task("k8s", name="x", **target) | CHECK,
    "patched": lambda **target: task("k8s", state="patched", name="x", **target) | CHECK,
}


class TestWrites:
    @pytest.fixture(scope="class")
    @classmethod
    def served_as(cls, stage):
        """The API version and kind of each case that must fail, and where the message must point."""
        return {
            "removed version": ("policy/v1beta1", "PodDisruptionBudget", "policy/v1"),
            "removed group": ("extensions/v1beta1", "Deployment", "apps/v1"),
            "built-in group with a dot": ("networking.k8s.io/v1", "Ingres", "networking.k8s.io/v1.Ingres"),
            "core group": ("v1", "Configmap", "v1.Configmap"),
            "other version of a CRD": (f"{stage.group}/v2", "Widget", f"as {stage.group}/v1"),
        }

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, served_as):
        stage.define(crd(stage.group), crd(f"a.{stage.group}"))
        tasks = {}
        for name, attempt in ATTEMPTS.items():
            for case, (api_version, kind, _) in served_as.items():
                tasks[f"{name}: {case}"] = attempt(api_version=api_version, kind=kind, namespace=stage.ns) | FAILS
            tasks[f"{name}: no CRD"] = attempt(api_version=f"{stage.group}/v1", kind="Gadget", namespace=stage.ns)
        wrong_version = {**custom(stage.group, "g", "Gadget"), "apiVersion": f"{stage.group}/v2"}
        documents = [crd(stage.group, "Gadget"), wrong_version]
        tasks["version that the task's CRD lacks"] = (
            task("k8s", definition=documents, namespace=stage.ns) | CHECK | FAILS
        )
        return stage.run(tasks)

    @pytest.mark.parametrize("attempt", ATTEMPTS)
    def test_a_failure_names_what_is_served(self, results, served_as, attempt):
        silent = [case for case, (*_, named) in served_as.items() if named not in results[f"{attempt}: {case}"]["msg"]]
        assert silent == []

    @pytest.mark.parametrize("attempt", ATTEMPTS)
    def test_a_missing_crd_only_warns(self, results, attempt):
        assert "Gadget" in warnings_of(results[f"{attempt}: no CRD"])

    def test_a_namesake_in_another_group_is_not_offered(self, results, stage):
        assert results["check: other version of a CRD"]["msg"].endswith(f"serves Widget as {stage.group}/v1")

    def test_check_mode_knows_the_versions_of_the_tasks_own_crd(self, results):
        assert "/v2.Gadget" in results["version that the task's CRD lacks"]["msg"]

    def test_a_group_that_cannot_be_listed_is_no_proof(self, stage):
        stage.proxy.rules.append(Rule(403, path="^/apis$"))
        target = {"api_version": f"{stage.group}/v9", "kind": "Widget", "kubeconfig": stage.proxy.kubeconfig}
        assert "Failed to find exact match" in stage.play.one(ATTEMPTS["absent"](**target) | FAILS)["msg"]
