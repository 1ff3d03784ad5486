import pytest

from tests.support.objects import config_map, secret
from tests.support.playbook import CHECK, DIFF, FAILS, task
from tests.support.stage import both_paths

LABEL = [{"op": "add", "path": "/metadata/labels", "value": {"a": "b"}}]


@both_paths()
class TestPatching:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(config_map("c"))
        target = {"kind": "ConfigMap", "name": "c", "namespace": stage.ns}
        return stage.run(
            {
                "predicted": task("k8s_json_patch", **target, patch=LABEL) | CHECK,
                "patched": task("k8s_json_patch", **target, patch=LABEL) | DIFF,
                "again": task("k8s_json_patch", **target, patch=LABEL),
                "refused": task("k8s_json_patch", **target, patch=[{"op": "remove", "path": "/data/none"}]) | FAILS,
                "missing": task("k8s_json_patch", **{**target, "name": "none"}, patch=LABEL) | FAILS,
                "unknown": task("k8s_json_patch", **{**target, "kind": "Nope"}, patch=LABEL) | FAILS,
            }
        )

    def test_check_mode_predicts_the_change(self, results):
        assert results["predicted"]["changed"]

    def test_the_diff_shows_the_change(self, results):
        assert results["patched"]["diff"]["after"]["metadata"]["labels"] == {"a": "b"}

    def test_a_second_run_is_no_change(self, results):
        assert not results["again"]["changed"]

    @pytest.mark.parametrize("key", ["diff", "method"])
    def test_keys_that_the_result_lacks(self, results, key):
        assert key not in results["again"]

    def test_a_refused_patch_fails_with_422(self, results):
        assert results["refused"]["msg"].startswith("Failed to patch existing object: ")
        assert results["refused"]["status"] == results["refused"]["error"] == 422

    def test_a_missing_object_fails_with_404(self, results):
        assert results["missing"]["msg"].startswith("ConfigMap none: Failed to retrieve requested object: ")
        assert results["missing"]["status"] == 404

    def test_an_unknown_kind_is_named(self, results):
        assert results["unknown"]["msg"].startswith("Failed to find exact match for v1.Nope")


class TestWaiting:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(secret("s", a="b"))
        options = {"kind": "Secret", "name": "s", "namespace": stage.ns, "hidden_fields": ["data"], "patch": LABEL}
        never = {"wait_condition": {"type": "Never"}, "wait_timeout": 0}
        return stage.run(
            {
                "waited": task("k8s_json_patch", **options, wait=True),
                "timed out": task("k8s_json_patch", **options, wait=True, **never) | FAILS,
            }
        )

    @pytest.mark.parametrize("name", ["waited", "timed out"])
    def test_fields_stay_hidden(self, results, name):
        assert "data" not in results[name]["result"]

    def test_a_wait_has_a_duration(self, results):
        assert results["waited"]["duration"] == 0

    def test_a_timeout_says_so(self, results):
        assert results["timed out"]["msg"].startswith("Resource update timed out")
