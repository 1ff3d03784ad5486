import json

import pytest

from tests.support.objects import config_map, crd, custom, deployment
from tests.support.playbook import FAILS, task
from tests.support.stage import both_paths


def names(result):
    return [found["metadata"]["name"] for found in result["resources"]]


@both_paths()
class TestReading:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = stage.ns
        stage.kube.create(config_map("b", labels={"set": ns}), config_map("a", labels={"set": ns}), config_map("c"))
        return stage.run(
            {
                "by name": task("k8s_info", kind="ConfigMap", name="a", namespace=ns),
                "by label": task("k8s_info", kind="ConfigMapList", label_selectors=[f"set={ns}"]),
                "by field": task("k8s_info", kind="cm", namespace=ns, field_selectors=["metadata.name=c"]),
                "anywhere": task("k8s_info", kind="cm", name="a", label_selectors=[f"set={ns}"]),
                "ruled out": task("k8s_info", kind="cm", name="c", namespace=ns, label_selectors=["set"]),
                "by field too": task(
                    "k8s_info", kind="cm", name="a", namespace=ns, field_selectors=["metadata.name=c"]
                ),
                "waited": task("k8s_info", kind="cm", name="a", namespace=ns, metadata_only=True, wait=True),
                "hidden": task(
                    "k8s_info", kind="cm", name="a", namespace=ns, hidden_fields=["data.a", "metadata.managedFields"]
                ),
                "partial": task("k8s_info", kind="cm", namespace=ns, label_selectors=["set"], metadata_only=True),
                "missing": task("k8s_info", kind="cm", name="a", namespace=f"{ns}-none"),
                "unknown": task("k8s_info", kind="Gone", api_version="nope.test/v1"),
            }
        )

    def test_a_named_object_is_returned_without_a_change(self, results):
        result = results["by name"]
        assert (result["resources"][0]["data"], result["api_found"], result["changed"]) == ({"a": "1"}, True, False)

    @pytest.mark.parametrize(
        ("name", "expected"),
        [
            ("by label", "ab"),
            ("by field", "c"),
            ("anywhere", "a"),
            ("missing", ""),
            ("ruled out", ""),
            ("by field too", ""),
        ],
    )
    def test_only_the_matches_are_returned(self, results, name, expected):
        assert names(results[name]) == list(expected)

    def test_the_items_of_a_list_have_their_kind(self, results):
        kinds = {(found["apiVersion"], found["kind"]) for found in results["by label"]["resources"]}
        assert kinds == {("v1", "ConfigMap")}

    def test_hidden_fields_are_left_out(self, results):
        assert set(results["hidden"]["resources"][0]) == {"apiVersion", "kind", "metadata"}

    def test_metadata_only_returns_no_data(self, results):
        found = [
            (each["kind"], "data" in each) for name in ("partial", "waited") for each in results[name]["resources"]
        ]
        assert found == [("PartialObjectMetadata", False)] * 3

    def test_an_unknown_kind_is_reported_without_a_failure(self, results):
        result = results["unknown"]
        assert (result["api_found"], result["resources"]) == (False, [])
        assert result["msg"] == 'Failed to find API for resource with apiVersion "nope.test/v1" and kind "Gone"'

    def test_nothing_but_bytecode_is_cached_on_disk(self, results, stage):
        files = [path for name in ("tmp", "home") for path in (stage.directory / name).rglob("*") if path.is_file()]
        assert [path for path in files if ".kube" not in path.parts and path.suffix != ".bytecode"] == []


class TestSpellingsOfAKind:
    SPELLINGS = ("Deployment", "deployments", "deployment", "deploy")

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns, group = stage.ns, stage.group
        stage.kube.create(deployment("d", replicas=0))
        stage.define(crd(group, "Twin"), crd(f"other.{group}", "Twin"))
        twin = json.dumps(custom(group, "t", "Twin", items={"a": 1}))
        stage.kube("create", f"--raw=/apis/{group}/v1/namespaces/{ns}/twins", "--filename=-", stdin=twin)
        return stage.run(
            {
                **{kind: task("k8s_info", kind=kind, namespace=ns) for kind in cls.SPELLINGS},
                "crd": task("k8s_info", kind="crd", name=f"twins.{group}"),
                "with items": task("k8s_info", kind="Twin", api_version=f"{group}/v1", name="t", namespace=ns),
                "ambiguous": task("k8s_info", kind="Twin", namespace=ns) | FAILS,
                "ambiguous deletion": task("k8s", kind="Twin", name="t", namespace=ns, state="absent") | FAILS,
                "bare group": task("k8s_info", kind="Deployment", api_version="apps", namespace=ns),
            }
        )

    @pytest.mark.parametrize("spelling", SPELLINGS)
    def test_each_spelling_finds_the_object(self, results, spelling):
        assert names(results[spelling]) == ["d"]

    def test_a_short_name_is_found_in_another_group(self, results):
        assert results["crd"]["resources"]

    def test_an_object_with_a_field_named_items_is_no_list(self, results):
        assert results["with items"]["resources"][0]["items"] == {"a": 1}

    @pytest.mark.parametrize("name", ["ambiguous", "bare group"])
    def test_an_unclear_kind_is_not_found(self, results, name):
        assert not results[name]["api_found"]

    @pytest.mark.parametrize("name", ["ambiguous", "ambiguous deletion"])
    def test_an_ambiguous_kind_fails_with_the_choices(self, results, stage, name):
        choices = f"other.{stage.group}/v1, {stage.group}/v1"
        assert f"set api_version to one of {choices}" in results[name]["msg"]
