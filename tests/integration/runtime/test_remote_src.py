"""`remote_src: false` takes files from the controller, here to a host that has only its distribution's Python."""

import subprocess
from pathlib import Path

import pytest

from devel import programs
from tests.integration.helm.helpers import write_chart
from tests.support.playbook import FAILS, task, warnings_of

MARK = "marked-plain-text"
LIBRARY = "apiVersion: v2\nname: library\nversion: 1.0.0\n"
DEPENDENCY = "dependencies: [{name: library, version: 1.0.0, repository: 'file://../library'}]\n"


def manifest(name):
    return f"kind: ConfigMap\napiVersion: v1\nmetadata: {{name: {name}}}\ndata: {{a: {MARK}}}\n"


def write_sources(stage):
    """Write them to `files`, where only the controller looks."""
    files = stage.directory / "files"
    write_chart(files / "chart")
    texts = {
        "app/plain.yml": manifest("plain"),
        "app/sub dir/vaulted.yml": manifest("vaulted"),
        "config/é.txt": "not a valid key",
        "data/a.txt": MARK,
        "app.env": "B=2\n",
        "values.yml": f"a: {MARK}\n",
        "library/Chart.yaml": LIBRARY,
        "library/templates/c.yaml": manifest("from-library"),
        "chart/Chart.yaml": (files / "chart/Chart.yaml").read_text() + DEPENDENCY,
    }
    for name, text in texts.items():
        (files / name).parent.mkdir(parents=True, exist_ok=True)
        (files / name).write_text(text)
    (files / "data/link").symlink_to("../app.env")
    (stage.directory / "password").write_text("vault")
    vault = ["--vault-password-file", stage.directory / "password"]
    encrypted = [files / name for name in ("app/sub dir/vaulted.yml", "data/a.txt", "values.yml")]
    encrypt = ["ansible-vault", "encrypt", *vault, *encrypted]
    subprocess.run(encrypt, env=stage.play.environment, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return vault


class TestOverSsh:
    is_local = False

    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, stage, cluster, request):
        vault = write_sources(stage)
        common = {"namespace": stage.ns, "kubeconfig": cluster.kubeconfig, "remote_src": False}
        release = {"name": "r", "binary_path": programs.helm("4") / "helm", **common}
        deploy = task("helm", chart_ref="chart", values_files=["values.yml"], dependency_update=True, **release)
        tasks = {
            "directory": task("k8s", src="app", recursive=True, **common),
            "file": task("k8s", src="app/sub dir/vaulted.yml", **common),
            "data": task("k8s_config", name="c", files=["data", "k=data/a.txt"], env_files=["app.env"], **common),
            "install": deploy,
            "unchanged": deploy,
            "failing": task("k8s_config", name="c", files=["data", "config"], **common) | FAILS,
            "missing": task("k8s", src="none.yml", **common) | FAILS,
            "missing chart": task("helm", chart_ref="./none", **release) | FAILS,
            "on the host": task("k8s", src="app", **{**common, "remote_src": True}) | FAILS,
        }
        if cls.is_local:
            return stage.run(tasks, args=vault)
        host = request.getfixturevalue("bare_host")
        return stage.run(tasks, hosts="node", vars=host, args=[*vault, "-i", "node,"])

    def test_a_directory_arrives_decrypted(self, ran):
        stored = [entry["result"]["data"]["a"] for entry in ran["directory"]["result"]["results"]]
        assert stored == [MARK, MARK]

    def test_a_file_is_the_same_as_in_its_directory(self, ran):
        assert (ran["file"]["changed"], ran["file"]["result"]["metadata"]["name"]) == (False, "vaulted")

    def test_data_files_keep_their_names(self, ran, stage):
        assert stage.kube.get("configmap", "c")["data"] == {"a.txt": MARK, "k": MARK, "link": "B=2\n", "B": "2"}

    def test_a_link_is_still_warned_of(self, ran):
        assert "link is a symbolic link" in warnings_of(ran["data"])

    def test_values_arrive_decrypted(self, ran):
        assert ran["install"]["status"]["values"] == {"a": MARK}

    def test_a_chart_brings_its_local_dependencies(self, ran, stage):
        assert stage.kube.get("configmap", "from-library")

    def test_a_release_does_not_change_with_the_temporary_path(self, ran):
        assert not ran["unchanged"]["changed"]

    @pytest.mark.parametrize("name", ["missing", "missing chart"])
    def test_a_missing_file_is_named(self, ran, name):
        assert "on the Ansible Controller" in ran[name]["msg"]

    def test_true_does_not_search_the_controller(self, ran):
        assert "No such file" in ran["on the host"]["msg"]

    def test_nothing_is_left_even_after_a_failure(self, ran, stage, sshd):
        homes = [Path(sshd["ansible_ssh_private_key_file"]).with_name("home"), stage.directory / "home"]
        assert [path for home in homes for path in home.glob(".ansible/tmp/*")] == []


class TestLocally(TestOverSsh):
    is_local = True
