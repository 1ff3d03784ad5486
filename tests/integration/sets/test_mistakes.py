"""Tasks that would delete more than they seem to are refused before anything is written."""

import json
import random
import string

import pytest

from tests.integration.sets.helpers import (
    pruned,
    pruning,
)
from tests.support.objects import config_map
from tests.support.playbook import FAILS, task


class TestInput:
    EMPTY = {"text": {"definition": ""}, "null": {"definition": None}, "src": {"src": ""}, "template": {"template": ""}}
    ABSENT = {
        "name": ({"kind": "ConfigMap", "name": "a"}, "cannot be used with kind or name"),
        "kind": ({"kind": "ConfigMap"}, "cannot be used with kind or name"),
        "part": ({"definition": config_map("a")}, "documents do not name ConfigMap"),
        "no document": ({"definition": "# Nothing."}, "documents do not name ConfigMap"),
        "empty": ({"definition": ""}, "documents are empty"),
    }

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns, members = stage.ns, [config_map("a"), config_map("b")]
        prune = {"namespace": ns, "prune": {"name": "set", "namespace": ns}}
        chance = random.Random(0)
        huge = [config_map("".join(chance.choices(string.ascii_lowercase, k=250))) for _ in range(7000)]
        (stage.directory / "huge.json").write_text(json.dumps(huge))
        return stage.run(
            {
                "installed": pruning(ns, *members),
                **{
                    f"empty {name}": task("k8s", kind="ConfigMap", name="a", **empty, **prune) | FAILS
                    for name, empty in cls.EMPTY.items()
                },
                **{
                    f"absent {name}": task("k8s", state="absent", **options, **prune) | FAILS
                    for name, (options, _) in cls.ABSENT.items()
                },
                "huge": task("k8s", src="huge.json", **prune) | FAILS,
                "whole set": pruning(ns, *members, state="absent"),
            }
        )

    @pytest.mark.parametrize("name", EMPTY)
    def test_an_empty_input_is_refused(self, results, name):
        assert "prune refuses an empty input" in results[f"empty {name}"]["msg"]

    @pytest.mark.parametrize("name", ABSENT)
    def test_an_uninstall_that_names_less_than_the_set_is_refused(self, results, name):
        assert self.ABSENT[name][1] in results[f"absent {name}"]["msg"]

    def test_more_than_the_record_holds_is_refused(self, results):
        assert results["huge"]["msg"].startswith("prune cannot record 7002 members")

    def test_the_whole_set_is_left_for_an_uninstall_that_names_it_all(self, results):
        assert pruned(results["whole set"]) == ["a", "b"]
