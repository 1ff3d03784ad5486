import json

import pytest

from tests.support.objects import config_map, service
from tests.support.playbook import FAILS, task


class TestService:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def web(**options):
            return task("k8s_service", name="web", namespace=stage.ns, **options)

        definition = service("other", {"port": 1}, selector={"a": "1"})
        return stage.run(
            {
                "created": web(definition=definition, type="NodePort", ports=[{"port": 80}], selector={"b": "2"}),
                "partial": web(ports=[{"port": 80, "targetPort": 81}]),
                "deprecated": web(selector={"b": "2"}, merge_type=["json", "merge"]),
                "broken": web(definition="a: [") | FAILS,
                "two": web(definition=[definition, definition], type="ClusterIP") | FAILS,
                "another kind": web(definition=config_map("web"), type="ClusterIP") | FAILS,
                "two sources": web(definition=definition, src=__file__) | FAILS,
                "stored": stage.kubectl("get", "service/web", "--output=jsonpath={.spec}"),
                "deleted": web(state="absent"),
            }
        )

    def test_a_new_service_is_created(self, results):
        assert results["created"]["method"] == "create"

    def test_options_are_laid_over_the_definition(self, results):
        spec = json.loads(results["stored"]["stdout"])
        assert (spec["type"], spec["selector"]) == ("NodePort", {"a": "1", "b": "2"})

    def test_ports_alone_can_be_changed(self, results):
        assert results["partial"]["changed"]
        assert json.loads(results["stored"]["stdout"])["ports"][0]["targetPort"] == 81

    def test_part_of_the_selector_is_no_change(self, results):
        assert not results["deprecated"]["changed"]

    def test_merge_type_json_is_deprecated(self, results, stage):
        assert "The 'merge_type=json' option is deprecated" in stage.play.output

    def test_a_broken_definition_is_refused(self, results):
        assert results["broken"]["msg"].startswith("Failed to load resource definition: ")

    @pytest.mark.parametrize(("name", "given"), [("two", "2 documents"), ("another kind", "a ConfigMap")])
    def test_anything_but_one_service_is_refused(self, results, name, given):
        assert f"was given {given}" in results[name]["msg"]

    def test_a_file_beside_a_definition_is_refused(self, results):
        assert results["two sources"]["msg"] == "parameters are mutually exclusive: resource_definition|src"

    def test_absent_deletes(self, results, stage):
        assert results["deleted"]["changed"]
        assert not stage.kube.get("service", "web")
