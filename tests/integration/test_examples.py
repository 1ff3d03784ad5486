import pytest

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
