"""`diff_format: yaml` gives a plan that a person can review."""

import difflib
import json

import pytest

from tests.support.kubectl import eventually
from tests.support.objects import config_map, deployment, secret, service
from tests.support.playbook import CHECK, DIFF, FAILS, task

CONFIGURATION = "server {\n\tlisten 80; \n\troot /srv/%s;\n}\n"


def changed_lines(diff):
    (diff,) = diff if isinstance(diff, list) else [diff]
    lines = difflib.unified_diff(diff["before"].splitlines(), diff["after"].splitlines(), lineterm="", n=0)
    return [line[0] + line[1:].strip() for line in lines if not line.startswith(("---", "+++", "@@"))]


class TestEveryModule:
    EXPECTED = {
        "k8s": ["-root /srv/old;", "+root /srv/new;"],
        "k8s with a Secret": ["-password: '******** (before)'", "+password: '******** (after)'"],
        "k8s_config": ["-file: '******** (before)'", "+file: '******** (after)'"],
        "k8s_config with values": ["-root /srv/old;", "+root /srv/new;"],
        "k8s_service": ["-app: old", "+app: new"],
        "k8s_scale": ["-replicas: 0", "+replicas: 2"],
        "k8s_json_patch": ["+minReadySeconds: 5"],
        "k8s_rollout": ["+paused: true"],
        "k8s_rollback": ["-- image: new", "+- image: localhost/busybox:1"],
    }

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube, here = stage.kube, {"namespace": stage.ns}
        kube.apply(config_map("c", {"file": CONFIGURATION % "old"}), secret("s", password="hush-old", same="hush"))
        kube.create(service("web", selector={"app": "old"}), deployment("web", replicas=0))
        eventually(lambda: kube.names("replicasets"))
        kube("set", "image", "deployment/web", "app=new")
        eventually(lambda: len(kube.names("replicasets")) == 2)
        web = {"kind": "Deployment", "api_version": "apps/v1", "name": "web", **here}
        literals = {"name": "c", "literals": {"file": CONFIGURATION % "new"}, **here}
        new = config_map("c", {"file": CONFIGURATION % "new"})
        previews = {
            "k8s": task("k8s", definition=new, apply=True, **here),
            "k8s with a Secret": task(
                "k8s", definition=secret("s", password="hush-new", same="hush"), apply=True, **here
            ),
            "k8s_config": task("k8s_config", **literals),
            "k8s_config with values": task("k8s_config", **literals, show_values=True),
            "k8s_service": task("k8s_service", name="web", selector={"app": "new"}, **here),
            "k8s_scale": task("k8s_scale", **web, replicas=2),
            "k8s_json_patch": task(
                "k8s_json_patch", **web, patch=[{"op": "add", "path": "/spec/minReadySeconds", "value": 5}]
            ),
            "k8s_rollout": task("k8s_rollout", **web, state="paused"),
            "k8s_rollback": task("k8s_rollback", **web),
            "created": task("k8s", definition=config_map("new"), **here),
            "deleted": task("k8s", definition=secret("s"), state="absent", **here),
            "option wins": task("k8s", definition=new, diff_format="json", **here),
            "values of a Secret": task("k8s_config", **literals, kind="Secret", show_values=True) | FAILS,
            "without a diff": task("k8s_info", kind="ConfigMap", name="c", **here),
        }
        tasks = {name: step | CHECK | DIFF for name, step in previews.items()}
        tasks["real run"] = previews["k8s"] | DIFF
        return stage.run(tasks, vars={"kubernetes_core_diff_format": "yaml"})

    @pytest.mark.parametrize("name", EXPECTED)
    def test_one_change_is_one_line(self, results, name):
        assert changed_lines(results[name]["diff"]) == self.EXPECTED[name]

    def test_the_real_run_shows_the_same(self, results):
        assert results["real run"]["diff"] == results["k8s"]["diff"]

    def test_the_header_names_the_object(self, results, stage):
        assert f"+++ after: ConfigMap {stage.ns}/c" in stage.play.output

    @pytest.mark.parametrize("noise", ["managedFields", "status:", "last-applied-configuration", "hush", "aHVzaA"])
    def test_what_is_left_out(self, results, noise):
        assert noise not in json.dumps(
            [result.get("diff") for name, result in results.items() if name != "option wins"]
        )

    def test_a_missing_side_is_empty(self, results):
        assert (results["created"]["diff"]["before"], results["deleted"]["diff"]["after"]) == ("", "")

    def test_the_option_beats_the_variable(self, results):
        assert results["option wins"]["diff"]["after"]["data"] == {"file": CONFIGURATION % "new"}

    def test_the_values_of_a_secret_are_never_shown(self, results):
        assert results["values of a Secret"]["msg"] == "show_values cannot be used with kind=Secret"


@pytest.mark.pods
def test_a_taint(play):
    taints = [{"key": "example.test/preview", "effect": "PreferNoSchedule"}]
    result = play.one(task("k8s_taint", name="node-1", taints=taints, diff_format="yaml") | CHECK | DIFF)
    assert "+key: example.test/preview" in changed_lines(result["diff"])
