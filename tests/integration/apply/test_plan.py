"""The plan that Ansible prints for several documents and for a set."""

import pytest

from tests.support.objects import config_map, container, deployment, secret
from tests.support.playbook import CHECK, FAILS, task


def bundle(version, *others):
    # No node has this label, so nothing runs.
    web = deployment("web", container(image=f"shop/web:{version}"))
    web["spec"]["template"]["spec"]["nodeSelector"] = {"pool": "none"}
    return [config_map("settings", {"version": str(version)}), secret("db", password=f"hush-{version}"), web, *others]


def plan(result):
    return result["diff"]["prepared"]


class TestLifeOfASet:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        here = {"namespace": stage.ns, "apply": True}
        as_set = {"prune": {"name": "shop", "namespace": stage.ns}, **here}
        upgrade = task("k8s", definition=bundle(2), **as_set)
        tasks = {
            "installed": task("k8s", definition=bundle(1, config_map("old")), **as_set),
            "documents": task("k8s", definition=bundle(2), **here) | CHECK,
            "one": task("k8s", definition=bundle(2)[0], **here) | CHECK,
            "one as a summary": task("k8s", definition=bundle(2)[0], diff_format="summary", **here) | CHECK,
            "config": task(
                "k8s_config", name="settings", namespace=stage.ns, literals={"a": "hush"}, diff_format="plan"
            )
            | CHECK,
            "failed": task("k8s", definition=[config_map("first"), config_map("Bad")], **here) | CHECK | FAILS,
            "predicted": upgrade | CHECK,
            "upgraded": upgrade,
            "again": upgrade,
            "removed": task("k8s", state="absent", **as_set),
        }
        return stage.run(tasks, args=["--diff"])

    def test_the_summary_says_what_goes_and_what_restarts(self, results, stage):
        assert plan(results["predicted"]).splitlines()[:7] == [
            "Plan: delete 1, change 3. Workloads that restart: 1.",
            "Delete:",
            f"  ConfigMap {stage.ns}/old",
            "Restart:",
            f"  Deployment {stage.ns}/web",
            "New images:",
            "  shop/web:2",
        ]

    def test_the_real_run_prints_what_was_predicted(self, results, stage):
        assert plan(results["upgraded"]) == plan(results["predicted"])
        assert stage.play.output.count(plan(results["upgraded"])) == 2

    def test_an_unchanged_set_has_no_plan(self, results):
        assert "diff" not in results["again"]

    def test_an_uninstall_names_its_objects(self, results, stage):
        assert f"Secret {stage.ns}/db" in plan(results["removed"])

    def test_several_documents_have_a_plan_and_keep_their_own_diffs(self, results):
        assert "+         image: shop/web:2" in plan(results["documents"])
        assert results["documents"]["result"]["results"][0]["diff"]["after"]["data"] == {"version": "2"}

    def test_one_document_has_a_plan_only_if_asked(self, results, stage):
        assert results["one"]["diff"]["after"]["data"] == {"version": "2"}
        assert plan(results["one as a summary"]).splitlines()[1:] == ["Change:", f"  ConfigMap {stage.ns}/settings"]

    def test_a_failure_has_the_plan_up_to_there(self, results, stage):
        assert f"Create ConfigMap {stage.ns}/first:" in plan(results["failed"])

    @pytest.mark.parametrize("name", ["installed", "config", "upgraded", "removed"])
    def test_no_value_of_a_secret_is_shown(self, results, name):
        assert not any(form in plan(results[name]) for form in ("hush", "aHVzaC"))
