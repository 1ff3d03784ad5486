"""create_only, ignore_fields, and the advice in a refusal."""

import json

import pytest

from tests.support.objects import config_map, container, crd, custom, deployment, job, secret
from tests.support.playbook import DIFF, FAILS, command, task, warnings_of

WRITE_MODES = {
    "patch": {},
    "force": {"force": True},
    "apply": {"apply": True},
    "server": {"apply": True, "server_side_apply": {"field_manager": "ci", "force_conflicts": True}},
}


class TestCreateOnly:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        options = {"namespace": stage.ns, "prune": {"name": "set", "namespace": stage.ns}, "create_only": True}
        return stage.run(
            {
                "first": task("k8s", definition=[config_map("c", {"a": "first"}), config_map("d")], **options),
                "second": task("k8s", definition=[config_map("c", {"a": "second"}), config_map("d")], **options),
                "dropped": task("k8s", definition=config_map("c"), **options),
            }
        )

    def test_it_is_changed_once(self, results):
        assert (results["first"]["changed"], results["second"]["changed"]) == (True, False)

    def test_the_first_value_stays(self, results, stage):
        assert stage.kube.get("configmap", "c")["data"] == {"a": "first"}

    def test_it_stays_a_member(self, results):
        assert [member["name"] for member in results["dropped"]["pruned"]] == ["d"]


class TestIgnoreFields:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.define(crd(stage.group))
        ignored = ["spec.revisionHistoryLimit", "spec.hooks[*].config.bundle", "data.password"]
        tasks = {}
        for mode, options in WRITE_MODES.items():

            def write(*documents, options=options):
                return task("k8s", definition=documents, namespace=stage.ns, ignore_fields=ignored, **options) | DIFF

            def documents(value, hooks="ab", mode=mode):
                hooks = [{"name": name, "config": {"bundle": str(value), "path": "/"}} for name in hooks]
                workload = deployment(mode, replicas=0, paused=True, revisionHistoryLimit=value)
                return [workload, custom(stage.group, mode, spec={"hooks": hooks}), secret(mode, password=str(value))]

            patch = ["kubectl", "-n", stage.ns, "patch", "--type=json", "--patch"]
            limit = [{"op": "replace", "path": "/spec/revisionHistoryLimit", "value": 7}]
            bundle = [{"op": "replace", "path": "/spec/hooks/1/config/bundle", "value": "injected"}]
            tasks[f"{mode}: created"] = write(*documents(1))
            tasks[f"{mode}: their limit"] = command(*patch, json.dumps(limit), "deployment", mode)
            tasks[f"{mode}: their bundle"] = command(*patch, json.dumps(bundle), f"widgets.{stage.group}", mode)
            tasks[f"{mode}: edited"] = write(*documents(2))
            without_limit = deployment(mode, container(image="new"), replicas=0, paused=True)
            tasks[f"{mode}: dropped"] = write(without_limit, *documents(3, hooks="cb")[1:])
        return stage.run(tasks)

    @staticmethod
    def objects(result):
        return [entry["result"] for entry in result["result"]["results"]]

    @pytest.mark.parametrize("mode", WRITE_MODES)
    def test_creation_sends_them(self, results, mode):
        assert self.objects(results[f"{mode}: created"])[0]["spec"]["revisionHistoryLimit"] == 1

    @pytest.mark.parametrize("mode", WRITE_MODES)
    def test_an_edit_of_them_is_neither_counted_nor_shown(self, results, mode):
        result = results[f"{mode}: edited"]
        entries = result["result"]["results"]
        # A replacement also drops the annotation of the Deployment's controller, which is a change.
        assert [entry["diff"] for entry in (entries[1:] if mode == "force" else entries) if entry["changed"]] == []

    @pytest.mark.parametrize("mode", WRITE_MODES)
    def test_they_outlast_a_real_change(self, results, mode):
        workload, widget, stored = self.objects(results[f"{mode}: dropped"])
        assert {
            "image": workload["spec"]["template"]["spec"]["containers"][0]["image"],
            "limit": workload["spec"]["revisionHistoryLimit"],
            "bundles": [(hook["name"], hook["config"]["bundle"]) for hook in widget["spec"]["hooks"]],
            "secret": stored["data"],
        } == {"image": "new", "limit": 7, "bundles": [("c", "3"), ("b", "injected")], "secret": {"password": "MQ=="}}


class TestRefusals:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def write(document, **options):
            return task("k8s", definition=document, namespace=stage.ns, **options)

        (stage.directory / "app").mkdir()
        (stage.directory / "app/a.yml").write_text(json.dumps(config_map("from-directory")))
        (stage.directory / "app/kustomization.yaml").write_text("resources: [a.yml]")
        suspended = job("j", "true")
        suspended["spec"]["suspend"] = True
        stage.kube.create(suspended)
        return stage.run(
            {
                "immutable": write(job("j", "false")) | FAILS,
                "too long": write(config_map("big", {"a": "x" * 300_000}), apply=True) | FAILS,
                "server side alone": write(secret("s"), server_side_apply={"field_manager": "m"}),
                "kustomization": task("k8s", src="app", namespace=stage.ns) | FAILS,
            }
        )

    @pytest.mark.parametrize(
        ("name", "advice"),
        [
            ("immutable", "spec.template: field is immutable. Set recreate: true"),
            ("too long", "Set server_side_apply"),
            ("kustomization", "is input for kustomize"),
        ],
    )
    def test_the_cause_and_the_remedy_come_first(self, results, name, advice):
        assert advice in results[name]["msg"][:200]

    def test_server_side_apply_without_apply_warns(self, results):
        assert "Set apply: true" in warnings_of(results["server side alone"])

    def test_nothing_was_written(self, results, stage):
        assert set(stage.kube.names("configmaps")) <= {"kube-root-ca.crt"}
