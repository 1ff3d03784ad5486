"""A module in a process of its own compiles only what its options need, and nothing twice."""

import collections

from tests.support.objects import config_map
from tests.support.playbook import task

WATCHER = """
import os, sys
def note(event, args):
    if event == "compile" and "/plugins/module_utils/" in str(args[1]):
        with open(os.environ["COMPILED"], "a") as log:
            print(args[1].partition("/plugins/module_utils/")[2], file=log)
sys.addaudithook(note)
"""
FEATURES = {
    "_apply/check.py",
    "_apply/preflight.py",
    "_apply/prune/run.py",
    "_apply/restarts.py",
    "_cluster/server_side.py",
    "_cluster/waiting/observer.py",
    "_cluster/waiting/readiness.py",
    "_objects/merging/ignore_fields.py",
    "_objects/merging/three_way.py",
}


def test_a_plain_task_compiles_no_optional_feature(play, ns, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCHER)

    def watched(name, **options):
        environment = {"PYTHONPATH": tmp_path, "COMPILED": tmp_path / name}
        return task("k8s", definition=config_map(name), namespace=ns, **options) | {"environment": environment}

    prune = {"name": "set", "namespace": ns}
    features = {"preflight": True, "prune": prune, "restart_on_config_change": True, "wait": True}
    play(watched("plain"), watched("rich", apply=True, server_side_apply={"field_manager": "m"}, **features))
    plain, rich = (collections.Counter((tmp_path / name).read_text().split()) for name in ("plain", "rich"))
    assert FEATURES - rich.keys() == set()
    assert FEATURES & plain.keys() == set()
    assert [name for name, count in plain.items() if count > 1 and not name.endswith("__init__.py")] == []
