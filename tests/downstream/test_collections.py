"""kubevirt.core and community.okd on top of this collection."""

import os
import subprocess
import sys

import pytest

from devel import others, workspace
from tests.support.objects import config_map
from tests.support.playbook import task

pytestmark = pytest.mark.downstream


@pytest.fixture(scope="module")
def collections():
    return f"{workspace.collections_path()}:{others.downstream()}"


def test_unit_tests_of_kubevirt(collections, tmp_path):
    root = others.downstream() / "ansible_collections/kubevirt/core"
    environment = {
        **os.environ,
        "HOME": str(tmp_path),
        "PYTHONPATH": collections,
        "ANSIBLE_COLLECTIONS_PATH": collections,
    }
    command = [sys.executable, "-m", "pytest", "-q", "--import-mode=importlib", "-p", "no:cacheprovider", "tests/unit"]
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:]
    assert "292 passed" in done.stdout, done.stdout[-5000:]


def test_k8s_module_of_okd(collections, play, kube, ns, tmp_path):
    (tmp_path / "c.j2").write_text("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: t}\ndata: {a: '{{ 1 + 1 }}'}\n")
    created, patched, again, _, deleted = play(
        task("community.okd.k8s", definition=config_map("c"), namespace=ns),
        task("community.okd.k8s", definition=config_map("c", {"b": "2"}), namespace=ns),
        task("community.okd.k8s", definition=config_map("c", {"b": "2"}), namespace=ns),
        task("community.okd.k8s", template="c.j2", namespace=ns),
        task("community.okd.k8s", kind="ConfigMap", name="c", namespace=ns, state="absent"),
        env={"ANSIBLE_COLLECTIONS_PATH": collections},
        args=["-vvv"],
    )
    assert [result["changed"] for result in (created, patched, again, deleted)] == [True, True, False, True]
    assert patched["result"]["data"] == {"a": "1", "b": "2"}
    assert "community/okd/plugins/modules/k8s.py" in play.output
    assert kube.get("configmap", "t")["data"] == {"a": "2"}
    assert not kube.get("configmap", "c")
