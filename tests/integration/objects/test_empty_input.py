"""A variable that turns out empty never widens a write."""

import pytest

from tests.support.objects import config_map
from tests.support.playbook import FAILS, task, warnings_of

EMPTY_TARGETS = {
    "empty name": {"name": ""},
    "empty list": {"definition": []},
    "empty text": {"definition": ""},
    "empty mapping": {"definition": {}},
    "empty src": {"src": ""},
    "null name": {"name": None},
    "null definition": {"definition": None},
    "empty template": {"template": ""},
    "blank selector": {"label_selectors": [" "]},
}


class TestDeleteAll:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(*(config_map(name, labels={stage.ns: name}) for name in ("precious", "chosen")))
        everything = {"state": "absent", "delete_all": True, "kind": "ConfigMap", "namespace": stage.ns}
        return stage.run(
            {
                **{case: task("k8s", **everything, **target) | FAILS for case, target in EMPTY_TARGETS.items()},
                "real selector": task("k8s", **everything, name="", label_selectors=[f"{stage.ns}=chosen"]),
            }
        )

    @pytest.mark.parametrize("case", EMPTY_TARGETS)
    def test_an_empty_target_is_refused(self, results, case):
        assert " is empty" in results[case]["msg"]

    def test_only_what_a_real_selector_matches_is_gone(self, results, stage):
        assert set(stage.kube.names("configmaps")) - {"kube-root-ca.crt"} == {"precious"}


class TestEmptyDefinition:
    DEFINITIONS = {"null": None, "text": "", "list": [], "comments": "# nothing\n", "list of blanks": ["", "# nothing"]}

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        source = stage.directory / "two.yml"
        source.write_text("kind: ConfigMap\nmetadata: {name: a}\n---\nmetadata: {name: b}\n")
        return stage.run(
            {
                **{case: task("k8s", apply=True, definition=given) for case, given in cls.DEFINITIONS.items()},
                "no kind": task("k8s", src=source, namespace=stage.ns) | FAILS,
            }
        )

    @pytest.mark.parametrize("case", DEFINITIONS)
    def test_it_is_ok(self, results, case):
        assert (results[case]["changed"], results[case]["result"]) == (False, {"results": []})

    def test_a_document_without_a_kind_is_named(self, results, stage):
        assert f"without a kind: document 2 of {stage.directory}/two.yml" in results["no kind"]["msg"]


class TestEmptyConnectionAndFiles:
    MESSAGES = {
        "host": "host is empty",
        "context": "context is empty",
        "client_key": "cannot load the client certificate",
    }

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        (stage.directory / "files/conf").mkdir(parents=True)
        (stage.directory / "files/private.key").write_text("private")
        (stage.directory / "files/conf/link").symlink_to(stage.directory / "files/private.key")
        creating = {"kind": "ConfigMap", "name": "c", "namespace": stage.ns}
        return stage.run(
            {
                **{option: task("k8s", **creating, **{option: ""}) | FAILS for option in cls.MESSAGES},
                "client_cert": task("k8s", **creating, client_cert="") | FAILS,
                "files": task("k8s_config", **creating, files=[""]) | FAILS,
                "link": task("k8s_config", **creating, files=["conf"]),
            }
        )

    @pytest.mark.parametrize("option", MESSAGES)
    def test_the_kubeconfig_does_not_stand_in(self, results, option):
        assert self.MESSAGES[option] in results[option]["msg"]

    def test_an_empty_certificate_is_nobody(self, results):
        assert "system:anonymous" in results["client_cert"]["msg"]

    def test_an_empty_file_name_is_not_the_whole_directory(self, results):
        assert results["files"]["msg"] == "The name of a file is empty."

    def test_a_link_in_a_directory_is_stored_with_a_warning(self, results):
        assert "link is a symbolic link" in warnings_of(results["link"])
