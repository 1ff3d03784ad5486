import json

import pytest

from tests.support.objects import crd, custom, deployment
from tests.support.playbook import CHECK, DIFF, FAILS, task


class TestStatus:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube, group = stage.kube, stage.group
        stage.define(crd(group, status={}))
        kube.create(custom(group, "ours", spec={"size": 1}), custom(group, "theirs", spec={"size": 1}))
        up = {"status": {"phase": "Up"}}
        kube("patch", f"widgets.{group}", "theirs", "--subresource=status", "--type=merge", "--patch", json.dumps(up))
        status = {"namespace": stage.ns, "subresource": "status"}
        widget = {"api_version": f"{group}/v1", "kind": "Widget", "name": "ours", **status}
        down = [{"op": "replace", "path": "/status/phase", "value": "Down"}]
        forced = {"field_manager": "m", "force_conflicts": True}
        return stage.run(
            {
                "predicted": task("k8s", **widget, definition=up) | CHECK,
                "written": task("k8s", **widget, definition=up) | DIFF,
                "again": task("k8s", **widget, definition=up),
                "patched": task("k8s_json_patch", **widget, patch=down),
                "read": task("k8s_info", **widget),
                "applied": task("k8s", **widget, definition=up, apply=True, server_side_apply=forced),
                "missing": task("k8s", **{**widget, "name": "missing"}, definition=up) | FAILS,
                "lacking": task("k8s_info", kind="ConfigMap", **status) | FAILS,
            }
        )

    @pytest.mark.parametrize(("name", "changed"), [("predicted", True), ("again", False), ("patched", True)])
    def test_what_is_a_change(self, results, name, changed):
        assert results[name]["changed"] == changed

    def test_the_diff_shows_the_status(self, results):
        assert results["written"]["diff"]["after"]["status"] == {"phase": "Up"}

    def test_k8s_info_reads_it(self, results):
        assert results["read"]["resources"][0]["status"] == {"phase": "Down"}

    def test_a_missing_object_is_not_created(self, results):
        assert results["missing"]["reason"] == "Not Found"

    def test_a_kind_without_it_is_named(self, results):
        assert results["lacking"]["msg"] == "v1.ConfigMap has no subresource status"

    def test_the_outcome_is_that_of_kubectl(self, results, stage):
        ours, theirs = (stage.kube.get(f"widgets.{stage.group}", name) for name in ("ours", "theirs"))
        assert (ours["spec"], ours["status"]) == (theirs["spec"], theirs["status"])


class TestScale:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(deployment("d", replicas=0, paused=True))
        target = {"kind": "Deployment", "name": "d", "namespace": stage.ns, "subresource": "scale"}
        return stage.run(
            {
                "written": task("k8s", **target, definition={"spec": {"replicas": 2}}),
                "again": task("k8s", **target, definition={"spec": {"replicas": 2}}),
                "patched": task(
                    "k8s_json_patch", **target, patch=[{"op": "replace", "path": "/spec/replicas", "value": 3}]
                ),
                "read": task("k8s_info", **target),
            }
        )

    @pytest.mark.parametrize(("name", "changed"), [("written", True), ("again", False), ("patched", True)])
    def test_what_is_a_change(self, results, name, changed):
        assert results[name]["changed"] == changed

    def test_k8s_info_returns_a_scale(self, results):
        scale = results["read"]["resources"][0]
        assert (scale["kind"], scale["spec"]) == ("Scale", {"replicas": 3})

    def test_the_deployment_follows(self, results, stage):
        assert stage.kube.get("deployment", "d")["spec"]["replicas"] == 3


class TestToken:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube("create", "serviceaccount", "bot")
        account = {"kind": "ServiceAccount", "name": "bot", "namespace": stage.ns, "subresource": "token"}
        return stage.run(
            {
                "predicted": task("k8s", **account, kubeconfig=stage.proxy.kubeconfig) | CHECK,
                "issued": task("k8s", **account, definition={"spec": {"expirationSeconds": 700}}),
            }
        )

    def test_check_mode_predicts_a_change(self, results):
        assert results["predicted"]["changed"]

    def test_check_mode_asks_for_no_token(self, results, stage):
        assert "status" not in results["predicted"]["result"]
        assert {method for method, *_ in stage.proxy.log} == {"GET"}

    def test_the_definition_is_the_request(self, results):
        assert results["issued"]["result"]["spec"]["expirationSeconds"] == 700

    def test_the_server_accepts_the_token(self, results, stage):
        spec = {"token": results["issued"]["result"]["status"]["token"]}
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": spec}
        answer = json.loads(stage.kube("create", "--filename=-", "--output=json", stdin=json.dumps(review)))
        assert answer["status"]["user"]["username"] == f"system:serviceaccount:{stage.ns}:bot"
