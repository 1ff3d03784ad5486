import json

import pytest

from tests.support.objects import config_map
from tests.support.playbook import FAILS, task

REFUSED = {
    "has no keyword labels": "kind='cm', labels='set=x'",
    "name and resource_name are the same keyword": "kind='cm', name='a', resource_name='b'",
    "name is empty": "kind='cm', resource_name=''",
    "label_selectors is empty": "kind='cm', label_selector=''",
    "label_selectors must be text": "kind='cm', label_selectors={'set': 'x'}",
    "takes only keywords": "'a', kind='cm'",
    "cluster_info must be one of": "cluster_info='nodes'",
}


def show(expression):
    return task("ansible.builtin.debug", msg="{{ " + expression.replace("K8S", "'kubernetes.core.k8s'") + " }}")


class TestLookup:
    @pytest.fixture(scope="class")
    @classmethod
    def found(cls, stage):
        stage.kube.create(config_map("a", labels={"set": "x"}), config_map("b", labels={"set": "x"}))
        (stage.directory / "b.yml").write_text(json.dumps(config_map("b", namespace=stage.ns)))
        (stage.directory / "both.yml").write_text("\n---\n".join(json.dumps(config_map(name)) for name in "ba"))
        tasks = {
            "name": show("lookup(K8S, kind='cm', namespace=ns, name='b')"),
            "selectors": show(
                "query(K8S, kind='cm', namespace=ns, label_selectors=['set'], field_selectors='metadata.name!=a')"
            ),
            "every document": show("query(K8S, src='both.yml', namespace=ns)"),
            "ruled out": show("query(K8S, kind='cm', namespace=ns, name='a', label_selector='set=y')"),
            **{text: show(f"query(K8S, {arguments})") | FAILS for text, arguments in REFUSED.items()},
            "by name": show(
                "lookup(K8S, kind='cm', namespace=ns, resource_name='a', validate_certs='false', ca_cert='/dev/null')"
            ),
            "by selector": show("lookup(K8S, kind='ConfigMap', namespace=ns, label_selector='set=x')"),
            "missing": show("query(K8S, kind='ConfigMap', namespace=ns, resource_name='none')"),
            "src over a name": show("lookup(K8S, src='b.yml', resource_name='a')"),
            "definition over src": show("lookup(K8S, src='b.yml', resource_definition={'metadata': {'name': 'a'}})"),
            "version": show("lookup(K8S, cluster_info='version')"),
            "groups": show("lookup(K8S, cluster_info='api_groups')"),
            "ignored error": show("query(K8S, kind='Nope', errors='ignore')"),
            "unknown kind": show("lookup(K8S, kind='Nope')") | FAILS,
            "no kind": show("lookup(K8S)") | FAILS,
        }
        return {name: result["msg"] for name, result in stage.run(tasks, vars={"ns": stage.ns}).items()}

    @pytest.mark.parametrize(
        ("case", "name"), [("by name", "a"), ("name", "b"), ("src over a name", "b"), ("definition over src", "a")]
    )
    def test_which_object_is_meant(self, found, case, name):
        assert found[case]["metadata"]["name"] == name

    @pytest.mark.parametrize(("case", "names"), [("by selector", "ab"), ("selectors", "b"), ("every document", "ba")])
    def test_what_gives_a_list(self, found, case, names):
        assert [one["metadata"]["name"] for one in found[case]] == list(names)

    @pytest.mark.parametrize("text", REFUSED)
    def test_input_that_would_be_ignored_is_refused(self, found, text):
        assert text in found[text]

    @pytest.mark.parametrize("case", ["missing", "ruled out", "ignored error"])
    def test_what_gives_an_empty_list(self, found, case):
        assert found[case] == []

    def test_the_servers_version(self, found):
        assert found["version"]["kubernetes"]["minor"] == "34"

    def test_the_api_groups(self, found):
        assert {"", "apps"} <= set(found["groups"])

    def test_an_unknown_kind_is_named(self, found):
        assert "Failed to find exact match for v1.Nope" in found["unknown kind"]

    def test_a_kind_is_required(self, found):
        assert "Error: no Kind specified." in found["no kind"]
