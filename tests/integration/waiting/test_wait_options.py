"""wait_state, wait_count, wait_fail_fields and the comparisons of wait_fields."""

import json
import subprocess
import sys
import threading

import pytest

from devel.workspace import collections_path
from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, crd, custom, deployment
from tests.support.playbook import FAILS, task

HOLD = "example.test/hold"
UP, FAILED = [{"path": "status.phase", "value": "Up"}], [{"path": "status.phase", "one_of": ["Failed", "Lost"]}]
REFUSED = {
    "wait_state=absent needs wait: true": {"wait": False, "wait_state": "absent"},
    "wait_count needs wait: true": {"wait": False, "wait_count": 0},
    "wait_fail_fields needs wait: true": {"wait": False, "wait_fail_fields": FAILED},
    "wait_count must be at least 1": {"wait_count": 0},
    "wait_count cannot be above 1 with name": {"wait_count": 2, "name": "one"},
    "wait_count cannot be used with wait_state=absent": {"wait_count": 1, "wait_state": "absent"},
    "wait_fields cannot be used with wait_state=absent": {"wait_fields": UP, "wait_state": "absent"},
    "wait_fail_fields: regex '[' is not valid": {"wait_fail_fields": [{"path": "a", "regex": "["}]},
}


class TestWaits:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube, ns = stage.kube, stage.ns
        stage.define(crd(stage.group))

        def widget(name, team=None, **status):
            definition = custom(stage.group, name, status=status)
            definition["metadata"]["labels"] = {"team": team or name}
            return definition

        def patch(what, **fields):
            kube("patch", what, "--type=merge", "-p", json.dumps(fields))

        def once_watching(text, action):
            def watch_has_begun():
                return any("watch=true" in path and text in path for _, path, _ in stage.proxy.log)

            threading.Thread(target=lambda: (eventually(watch_has_begun, 300), action()), daemon=True).start()

        kube.create(
            config_map("leaving", labels={"team": "leaving"}),
            config_map("held", finalizers=[HOLD]),
            *(widget("a", "trio", phase="Up"), widget("b", "trio", phase="Starting")),
            *(widget("x", "mixed", phase="Up"), widget("y", "mixed", phase="Failed")),
            widget("rerun", phase="Failed", observedGeneration=0),
            widget("breaking", phase="Starting"),
            widget("sized", phase="Up", ready=2, wanted=2, version="v1.34.3"),
        )
        kube("delete", "cm/held", "--wait=false")
        widgets = f"widgets.{stage.group}"
        once_watching("leaving", lambda: kube("delete", "cm/leaving"))
        once_watching("trio", lambda: kube.create(widget("c", "trio", phase="Up")))
        once_watching("rerun", lambda: patch(f"{widgets}/rerun", status={"phase": "Up", "observedGeneration": 2}))
        once_watching("breaking", lambda: patch(f"{widgets}/breaking", status={"phase": "Lost"}))
        stage.proxy.rules += [Rule(403, path="/secrets"), Rule(403, path="configmaps.*held", skip=1)]
        common = {"namespace": ns, "wait": True, "wait_timeout": 100, "kubeconfig": stage.proxy.kubeconfig}

        def gone(**options):
            return task("k8s_info", **{**common, "kind": "ConfigMap", "wait_state": "absent", **options})

        def wait(module="k8s_info", **options):
            return task(module, **{**common, "api_version": f"{stage.group}/v1", "kind": "Widget", **options})

        comparisons = [
            {"path": "status.phase", "one_of": ["Up", "Done"], "not_value": "Done"},
            {"path": "status.ready", "min": "2", "max": 2, "equals_path": "status.wanted"},
            {"path": "status.version", "regex": r"^v1\.34\."},
            {"path": "status.failures", "value": 0},
        ]
        scaled = [{"path": "status.readyReplicas", "equals_path": "spec.replicas"}]
        trio, mixed = {"label_selectors": ["team=trio"]}, {"label_selectors": ["team=mixed"]}
        yield stage.run(
            {
                "gone": gone(label_selectors=["team=leaving"]),
                "never there": gone(name="never"),
                "held": gone(name="held", wait_timeout=0, kubeconfig=None) | FAILS,
                "forbidden": gone(kind="Secret", name="s") | FAILS,
                "forbidden later": gone(name="held", wait_timeout=1) | FAILS,
                "mistyped": gone(kind="ConfigMapp") | FAILS,
                "mistyped custom": gone(api_version=f"{stage.group}/v1", kind="Widgit") | FAILS,
                "no namespace": gone(name="held", namespace=None) | FAILS,
                "counted": wait(**trio, wait_count=2, wait_fields=UP),
                "too few": wait(**trio, wait_count=3, wait_fields=UP, wait_timeout=0) | FAILS,
                "none": wait(label_selectors=["team=none"], wait_count=1, wait_timeout=0) | FAILS,
                "one has failed": wait(**mixed, wait_count=2, wait_fields=UP, wait_fail_fields=FAILED) | FAILS,
                "old failure": wait(name="rerun", wait_fields=UP, wait_fail_fields=FAILED),
                "new failure": wait("k8s", name="breaking", wait_fields=UP, wait_fail_fields=FAILED) | FAILS,
                "compared": wait(name="sized", wait_fields=comparisons, wait_timeout=0),
                "unmet": wait(name="sized", wait_fields=[{"path": "status.ready", "min": 3}], wait_timeout=0) | FAILS,
                "no replicas": task("k8s", **common, definition=deployment("idle", replicas=0), wait_fields=scaled),
                "deletion": wait("k8s", name="sized", state="absent", wait_fail_fields=FAILED) | FAILS,
                **{text: wait(api_version="refused/v1", **options) | FAILS for text, options in REFUSED.items()},
            }
        )
        patch("cm/held", metadata={"finalizers": None})

    def test_absent_ends_when_kubectl_says_so(self, stage, results):
        assert results["gone"]["resources"] == results["never there"]["resources"] == []
        stage.kube("wait", "--for=delete", "cm/leaving", "--timeout=0")

    def test_absent_names_what_holds_the_object(self, results):
        assert f"it still exists, held by the finalizers {HOLD}" in results["held"]["msg"]

    @pytest.mark.parametrize(
        ("name", "cause"),
        [
            ("forbidden", "403"),
            ("forbidden later", "403"),
            ("mistyped", "Failed to find exact match for v1.ConfigMapp"),
            ("mistyped custom", "Cannot wait until no Widgit exists"),
            ("no namespace", "Namespace is required"),
        ],
    )
    def test_what_cannot_be_read_is_not_gone(self, results, name, cause):
        assert cause in results[name]["msg"]

    def test_count_ends_without_the_others_and_returns_all(self, results):
        assert [live["status"]["phase"] for live in results["counted"]["resources"]] == ["Up", "Starting", "Up"]

    def test_count_fails_when_time_runs_out(self, stage, results):
        assert "2 of the 3 required are ready" in results["too few"]["msg"]
        assert f"Widget {stage.ns}/b: status.phase is Starting" in results["too few"]["msg"]
        assert "nothing matches" in results["none"]["msg"]

    def test_fail_field_ends_the_wait(self, stage, results):
        assert results["one has failed"]["msg"] == f"Widget {stage.ns}/y has failed: status.phase is Failed"
        assert results["new failure"]["msg"] == f"Widget {stage.ns}/breaking has failed: status.phase is Lost"
        assert results["new failure"]["duration"] < 50

    def test_failure_of_an_older_generation_is_ignored(self, results):
        assert results["old failure"]["resources"][0]["status"]["phase"] == "Up"

    def test_comparisons(self, results):
        assert results["compared"]["resources"]
        assert results["unmet"]["msg"].endswith("status.ready is 2")

    def test_missing_count_is_zero_once_the_controller_has_reported(self, results):
        status = results["no replicas"]["result"]["status"]
        assert (status["observedGeneration"], status.get("readyReplicas")) == (1, None)

    @pytest.mark.parametrize("text", REFUSED)
    def test_bad_input_is_refused_before_any_request(self, stage, results, text):
        assert text in results[text]["msg"]
        assert not [path for _, path, _ in stage.proxy.log if "refused" in path]

    def test_deletion_has_no_fail_fields(self, results):
        assert results["deletion"]["msg"] == "wait_fail_fields cannot be used with state=absent"


def test_modules_import_the_code_of_a_wait_only_when_they_wait():
    modules = ("k8s", "k8s_info", "k8s_rollout", "k8s_rollback", "k8s_certificate", "k8s_metadata")
    imports = [f"import ansible_collections.kubernetes.core.plugins.modules.{name}" for name in modules]
    code = "\n".join([*imports, "import sys; print(*sys.modules)"])
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=collections_path(), text=True).split()
    waiting = {name.rpartition(".")[2] for name in loaded if "._waiting." in name}
    assert "wait" in waiting
    assert waiting.isdisjoint({"diagnosis", "fields", "matches", "observer"})
