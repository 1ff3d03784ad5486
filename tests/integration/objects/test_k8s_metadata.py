"""k8s_metadata."""

import json
import random

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.modules.k8s_metadata import Edit
from tests.support.faultproxy import Rule
from tests.support.objects import config_map, secret
from tests.support.playbook import CHECK, DIFF, FAILS, task, warnings_of

OURS, THEIRS = "example.test/ours", "example.test/theirs"
REFUSED = {
    "name is empty": {"name": "", "labels": {"a": "1"}},
    "Set name or label_selectors": {"label_selectors": [], "labels": {"a": "1"}},
    "exclusive: name|label_selectors": {"name": "c", "label_selectors": ["a"], "labels": {"a": "1"}},
    "labels: 'a-' is not a valid key": {"name": "c", "labels": {"a-": "1"}},
    "labels: 'x y' is not a valid value": {"name": "c", "labels": {"a": "x y"}},
    "labels: the value of v must be in quotes": {"name": "c", "labels": {"v": 1.1}},
    "annotations: the value of a must be text": {"name": "c", "annotations": {"a": {"b": 1}}},
    "remove_finalizers takes the full name": {"name": "c", "remove_finalizers": ["*"]},
}


class TestMetadata:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube, doomed = stage.kube, f"{stage.ns}-doomed"
        start = {"labels": {"old": "1", "kept": "1", "tier": "a"}, "annotations": {"old": "1", "kept": "1"}}
        kube.create(
            *(config_map(name, **start) for name in ("ours", "theirs")),
            *(config_map(name, labels={"app": app}) for name, app in (("w1", "web"), ("w2", "web"), ("d", "db"))),
            *(config_map(name, finalizers=[OURS], labels={"held": "1"}) for name in ("alive", "stuck", "lost")),
            config_map("shared", finalizers=[OURS, THEIRS]),
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": doomed}, "spec": {"finalizers": [OURS]}},
        )
        kube.apply(secret("s", password="marked-value"))
        kube("delete", "cm/stuck", "cm/lost", "cm/shared", f"namespace/{doomed}", "--wait=false")
        kube("label", "--overwrite", "cm/theirs", "old-", "tier=b", "n=3", "on=true", "example.test/empty=")
        kube("annotate", "--overwrite", "cm/theirs", "old-", "Example.Test/note=Grüße, a/b")
        stage.proxy.rules.append(Rule("reset_after", method="PATCH", path="/lost", times=1))
        stage.proxy.rules.append(Rule(403, method="PATCH", path="/w2"))

        def edit(**options):
            return task("k8s_metadata", **{"kind": "ConfigMap", "namespace": stage.ns, **options})

        labels = {"old": None, "never": None, "tier": "b", "n": 3, "on": True, "example.test/empty": ""}
        by_name = edit(name="ours", labels=labels, annotations={"old": None, "Example.Test/note": "Grüße, a/b"})
        proxied = {"kubeconfig": stage.proxy.kubeconfig}
        tasks = {
            "predicted": by_name | CHECK | DIFF,
            "set": by_name,
            "again": by_name,
            "selected": edit(label_selectors=["app=web"], labels={"seen": "1"}),
            "by field": edit(field_selectors=["metadata.name=d"], annotations={"seen": "1"}),
            "no match": edit(label_selectors=["app=none"], labels={"seen": "1"}),
            "partly": edit(label_selectors=["app=web"], labels={"more": "1"}, **proxied) | FAILS,
            "missing": edit(name="missing", labels={"a": "1"}) | FAILS,
            "no namespace": edit(label_selectors=["app=web"], labels={"a": "1"}, namespace="") | FAILS,
            "secret": edit(kind="Secret", name="s", annotations={"a": "1"}) | DIFF,
            "alive": edit(name="alive", remove_finalizers=[OURS], labels={"a": "1"}) | FAILS,
            "alive predicted": edit(name="alive", remove_finalizers=[OURS]) | CHECK,
            "lost": edit(name="lost", remove_finalizers=[OURS], **proxied),
            "release predicted": edit(name="stuck", remove_finalizers=[OURS]) | CHECK,
            "released": edit(label_selectors=["held"], remove_finalizers=[OURS]),
            "gone": edit(name="stuck", remove_finalizers=[OURS]),
            "kind gone": edit(api_version=f"{stage.group}/v1", kind="Widget", name="w", remove_finalizers=[OURS]),
            "shared": edit(name="shared", remove_finalizers=[OURS]),
            "namespace predicted": edit(kind="Namespace", name=doomed, remove_finalizers=[OURS]) | CHECK,
            "namespace": edit(kind="Namespace", name=doomed, remove_finalizers=[OURS]),
            **{text: edit(**options, **proxied, api_version="refused/v1") | FAILS for text, options in REFUSED.items()},
        }
        yield stage.run(tasks, args=["-vvv"])
        for name in ("alive", "shared"):
            kube("patch", "cm", name, "--type=merge", "-p", json.dumps({"metadata": {"finalizers": None}}))

    def test_result_is_kubectls(self, stage, results):
        ours, theirs = (stage.kube.get("cm", name)["metadata"] for name in ("ours", "theirs"))
        assert (ours["labels"], ours["annotations"]) == (theirs["labels"], theirs["annotations"])
        assert results["set"]["resources"][0]["metadata"]["labels"] == theirs["labels"]

    def test_check_mode_predicts_and_a_second_run_is_ok(self, results):
        assert [results[name]["changed"] for name in ("predicted", "set", "again")] == [True, True, False]
        assert results["predicted"]["diff"][0]["before"]["metadata"]["labels"] == {"old": "1", "tier": "a"}

    def test_selectors_choose_the_objects(self, stage, results):
        assert stage.kube.names("cm", "--selector=seen") == ["w1", "w2"]
        assert [entry["metadata"]["name"] for entry in results["by field"]["resources"]] == ["d"]
        assert not results["no match"]["changed"]
        assert "match no ConfigMap" in warnings_of(results["no match"])

    def test_failure_reports_what_was_changed(self, results):
        assert results["partly"]["changed"]
        assert [entry["metadata"]["name"] for entry in results["partly"]["resources"]] == ["w1"]

    def test_missing_object_or_namespace_fails(self, results):
        assert '"missing" not found' in results["missing"]["msg"]
        assert "namespace is empty" in results["no namespace"]["msg"]

    def test_values_of_a_secret_are_not_shown(self, stage, results):
        assert results["secret"]["changed"]
        assert "marked-value" not in stage.play.output
        assert "bWFya2Vk" not in stage.play.output

    def test_object_that_is_not_being_deleted_keeps_its_finalizer(self, stage, results):
        metadata = stage.kube.get("cm", "alive")["metadata"]
        assert (metadata["finalizers"], metadata["labels"]) == ([OURS], {"held": "1"})
        assert "is not being deleted" in results["alive"]["msg"]
        for name in ("alive predicted", "released"):
            assert "alive is not being deleted" in warnings_of(results[name])

    def test_deletion_finishes(self, stage, results):
        names = ("lost", "release predicted", "released", "gone", "kind gone")
        assert [results[name]["changed"] for name in names] == [True, True, True, False, False]
        assert stage.kube.names("cm", "--selector=held") == ["alive"]

    def test_other_finalizers_stay(self, stage, results):
        assert stage.kube.get("cm", "shared")["metadata"]["finalizers"] == [THEIRS]

    def test_finalizer_in_the_spec_of_a_namespace(self, stage, results):
        assert results["namespace predicted"]["changed"]
        assert results["namespace"]["changed"]
        assert OURS not in json.dumps(stage.kube.get("namespace", f"{stage.ns}-doomed"))

    @pytest.mark.parametrize("text", REFUSED)
    def test_bad_input_is_refused_before_any_request(self, stage, results, text):
        assert text in results[text]["msg"]
        assert not [path for _, path, _ in stage.proxy.log if "refused" in path]


@pytest.mark.slow
@pytest.mark.parametrize("field", ["labels", "annotations"])
def test_exactly_what_the_server_accepts_is_accepted(kube, field):
    generator = random.Random(17)
    parts = ["a", "a", "b7", "Z", "-", "_", ".", "/", "/", "é", " ", "\n", "x" * 62]
    texts = ["".join(generator.choices(parts, k=generator.randint(1, 4))) for _ in range(400)]
    texts += [f"{'p' * length}/a" for length in (253, 254)]
    entries = [entry for text in dict.fromkeys(texts) for entry in ({text: "v"}, {"k": text})]

    def is_accepted(entry):
        try:
            Edit.of({"labels": None, "annotations": None, "remove_finalizers": None, field: entry})
        except CoreException:
            return False
        return True

    items = [config_map(f"c{index}", **{field: entry}) for index, entry in enumerate(entries)]
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    created = kube(
        "create", "--dry-run=server", "--validate=false", "--output=name", "--filename=-", stdin=listed, check=False
    )
    by_server = [entries[int(name.removeprefix("configmap/c"))] for name in created.split()]
    assert 0 < len(by_server) < len(entries)
    assert list(filter(is_accepted, entries)) == by_server
