import tarfile

import pytest
import yaml

from devel.workspace import CHECKOUT

pytestmark = pytest.mark.pods


def test_deploy(play, kube, ns):
    for changed in (4, 0):
        assert play.run(CHECKOUT / "examples/deploy.yml", "-e", f"app_namespace={ns}").returncode == 0, play.output
        assert f"changed={changed}" in play.output
        assert "2 of 2 replicas are ready" in play.output
    assert kube("exec", "deployment/web", "--", "wget", "-qO-", "127.0.0.1:8080") == "<h1>Hello from Ansible</h1>"


def test_release(play, kube, ns):
    assert play.run(CHECKOUT / "examples/release.yml", "-e", f"app_namespace={ns}").returncode == 0, play.output
    assert "ProgressDeadlineExceeded" in play.output
    assert "no-such-image" in play.output
    assert "rescued=1" in play.output
    assert "migrated to 1; revision 4 runs localhost/busybox:1" in play.output
    assert "The shop is open" in kube("exec", "deployment/web", "--", "wget", "-qO-", "127.0.0.1:8080")


def test_operate(play, kube, ns, tmp_path):
    playbook = CHECKOUT / "examples/operate.yml"
    assert play.run(playbook, "-e", f"app_namespace={ns}", "--diff").returncode == 0, play.output
    assert "3 orders restored; The report is ready; the server is httpd" in play.output
    with tarfile.open(tmp_path / "tmp" / f"{ns}.tar") as backup:
        assert backup.extractfile("./orders.json").read() == b'{"orders": 3}'
    # Once as it is added, and once as it is removed.
    assert play.output.count(f"example.com/{ns}") == 2
    assert kube.names("nodes", f"--selector=example.com/{ns}") == []
    assert kube.get("namespace", ns) is None


def test_operate_needs_no_other_program_and_no_loop():
    tasks = yaml.safe_load((CHECKOUT / "examples/operate.yml").read_text())[0]["tasks"]
    keys = {key for task in tasks for key in task if not key.startswith("kubernetes.core.")}
    assert keys == {"name", "register", "ansible.builtin.debug"}
