"""A module in a process of its own compiles only what its options need, and what no earlier task has compiled."""

import collections

from tests.support.objects import config_map
from tests.support.playbook import CHECK, task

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
# They are needed before the importer that keeps bytecode is in place.
FIRST = {"_apply/__init__.py", "_runtime/__init__.py", "_runtime/bytecode.py"}


def test_a_task_compiles_only_what_it_needs_and_only_once(play, ns, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCHER)

    def watched(name, **options):
        environment = {"PYTHONPATH": tmp_path, "COMPILED": tmp_path / name}
        return task("k8s", definition=config_map(name), namespace=ns, **options) | {"environment": environment}

    def compiled(name):
        files = (tmp_path / name).read_text().split()
        return collections.Counter(file for file in files if file not in FIRST and file != "__init__.py")

    prune = {"name": "set", "namespace": ns}
    features = {"preflight": True, "prune": prune, "restart_on_config_change": True, "wait": True}
    rich = watched("rich", apply=True, server_side_apply={"field_manager": "m"}, **features)
    play(watched("check") | CHECK, watched("plain"), watched("again"), rich)
    assert FEATURES - compiled("rich").keys() == set()
    assert FEATURES & compiled("plain").keys() == set()
    assert set(compiled("plain").values()) == {1}
    # The task in check mode has stored nothing.
    assert "_apply/task.py" in compiled("check").keys() & compiled("plain").keys()
    assert compiled("again") == {}
