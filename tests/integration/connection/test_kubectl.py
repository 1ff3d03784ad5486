import random
import shutil
import sys

import pytest

from tests.support.objects import container, pod
from tests.support.playbook import FAILS, task
from tests.support.pods import admin_config, config_with_user, saved, server_of, shell, start, token_of

pytestmark = pytest.mark.pods

# Calls the connection's two methods directly: the modules that do so need Python in the container.
TRANSFER = """
from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        getattr(self._connection, self._task.args["method"])(self._task.args["src"], self._task.args["dest"])
        return {}
"""

SUBCLASS = '''
DOCUMENTATION = """
name: oc
options:
  oc_pod: {default: p}
  oc_container: {default: b}
  oc_namespace: {vars: [{name: ansible_kubectl_namespace}]}
  oc_extra_args: {default: ""}
  oc_local_env_vars: {default: {}, type: dict}
  oc_kubeconfig: {vars: [{name: ansible_oc_kubeconfig}]}
  oc_token: {vars: [{name: ansible_oc_token}]}
"""
from ansible_collections.kubernetes.core.plugins.connection.kubectl import Connection as Base
class Connection(Base):
    transport = "oc"
    connection_options = {"oc_container": "-c", "oc_namespace": "-n", "oc_kubeconfig": "--kubeconfig"}
    connection_options["oc_token"] = "--token"
    documentation = DOCUMENTATION
'''


@pytest.fixture
def in_pod(kube):
    start(kube, pod("p", *(container(name, env=[{"name": "WHO", "value": name}]) for name in "ab")))

    def build(step, connection="kubernetes.core.kubectl", **options):
        options = {"namespace": kube.namespace, "pod": "p", **options}
        variables = {f"ansible_kubectl_{name}": value for name, value in options.items()}
        step = {"ansible.builtin.raw": step} if isinstance(step, str) else step
        return step | {"vars": {"ansible_connection": connection, **variables}}

    return build


@pytest.fixture
def spy(play, tmp_path):
    """Put kubectl, also under the name oc, behind a script that notes its arguments and MARK."""
    real, notes = shutil.which("kubectl", path=play.environment["PATH"]), tmp_path / "notes"
    (tmp_path / "bin").mkdir()
    for name in ("kubectl", "oc"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\necho "$MARK" {name} "$@" >>{notes}\nexec {real} "$@"\n')
        (tmp_path / "bin" / name).chmod(0o755)
    play.environment["PATH"] = f"{tmp_path}/bin:{play.environment['PATH']}"
    return notes


def test_commands(play, in_pod, spy, ns, cluster):
    by_address = in_pod("echo $WHO", pod="")
    by_address["vars"]["ansible_host"] = "p"
    chosen, default, failing, mapped, listed, dashed = play(
        in_pod("echo $WHO$MARK", container="b", local_env_vars={"MARK": 1}, validate_certs=True, extra_args="-v  '0'"),
        by_address,
        in_pod("echo err >&2; exit 3", container="a") | FAILS,
        in_pod("echo $WHO", kubeconfig=admin_config(cluster)),
        in_pod("echo $WHO", kubeconfig=f"/nonexistent:{cluster.kubeconfig}"),
        in_pod("true", pod="--help") | FAILS,
    )
    assert [result["stdout"] for result in (chosen, default, mapped, listed)] == ["b\n", "a\n", "a\n", "a\n"]
    assert (failing["rc"], failing["stderr"].splitlines()[0]) == (3, "err")
    assert "invalid name" in dashed["msg"]
    assert spy.read_text().splitlines()[0] == (
        f"1 kubectl -n {ns} --insecure-skip-tls-verify=false -v 0 exec -i p -c b -- /bin/sh -c echo $WHO$MARK"
    )


def test_put_and_fetch(play, in_pod, kube, tmp_path):
    (tmp_path / "action_plugins").mkdir()
    (tmp_path / "action_plugins/transfer.py").write_text(TRANSFER)
    data, odd = random.Random(0).randbytes(1_000_001), "it's a $file"
    for name, content in {"data": data, "empty": b"", odd: b"bystander", "kept": b"old"}.items():
        (tmp_path / name).write_bytes(content)

    def transfer(method, src, dest):
        return in_pod({"transfer": {"method": f"{method}_file", "src": str(src), "dest": str(dest)}})

    *_, unsent, unwritten, unread = play(
        transfer("put", tmp_path / "data", f"tmp/{odd}"),
        transfer("put", tmp_path / "empty", "/tmp/empty"),
        transfer("fetch", f"/tmp/{odd}", tmp_path / "back"),
        transfer("put", tmp_path / "none", "/tmp/none") | FAILS,
        transfer("put", tmp_path / "data", "/none/data") | FAILS,
        transfer("fetch", "/none", tmp_path / "kept") | FAILS,
    )
    assert [(tmp_path / name).read_bytes() for name in ("back", odd, "kept")] == [data, b"bystander", b"old"]
    assert shell(kube, "wc -c </tmp/empty") == "0\n"
    assert f"file or module does not exist: {tmp_path}/none" in unsent["msg"]
    assert f"failed to transfer file {tmp_path}/data to /none/data:" in unwritten["msg"]
    assert f"failed to fetch file /none to {tmp_path}/kept:" in unread["msg"]


def test_a_module_runs_whatever_the_remote_user(play, kube, in_pod):
    # The container borrows this machine's Python.
    directories = sorted({"/usr", sys.base_prefix})
    mounts = [{"name": f"v{n}", "mountPath": path, "readOnly": True} for n, path in enumerate(directories)]
    volumes = [{"name": mount["name"], "hostPath": {"path": mount["mountPath"]}} for mount in mounts]
    home = {"name": "HOME", "value": "/tmp"}
    start(kube, pod("python", container(volumeMounts=mounts, workingDir="/tmp", env=[home]), volumes=volumes))
    shell(kube, "ln -s usr/lib usr/lib64 /", name="python")
    step = in_pod(task("ansible.builtin.copy", content="é", dest="/tmp/copied"), pod="python")
    step["vars"] |= {"ansible_python_interpreter": f"{sys.base_prefix}/bin/python3"}
    step["vars"]["ansible_remote_tmp"] = "~/.ansible/tmp"  # Ansible's default, which the tests' environment changes.
    assert play.one(step, remote_user="nobody-in-the-container")["changed"]
    assert shell(kube, "cat /tmp/copied", name="python") == "é"


def test_a_token_is_used_and_stays_private(play, in_pod, kube, cluster, spy, tmp_path):
    allowed, powerless = token_of(kube, "allowed", "get,create pods,pods/exec"), token_of(kube, "powerless")
    powerful = saved(tmp_path / "powerful", config_with_user(cluster, token=allowed))
    weak = saved(tmp_path / "weak", config_with_user(cluster, token=powerless))
    acting = saved(tmp_path / "acting", config_with_user(cluster, **{"as": "nobody"}))
    (tmp_path / "connection_plugins").mkdir()
    (tmp_path / "connection_plugins/oc.py").write_text(SUBCLASS)
    subclassed = in_pod("echo $WHO", connection="oc")
    subclassed["vars"] |= {"ansible_oc_kubeconfig": weak, "ansible_oc_token": "{{ lookup('env', 'ALLOWED') }}"}
    bare = {"host": server_of(cluster), "ca_cert": str(cluster.directory / "ca.crt"), "kubeconfig": "/dev/null"}
    *accepted, replaced, through_extra, impersonating, missing = play(
        subclassed,
        in_pod("echo $WHO", token=allowed, kubeconfig=weak),
        in_pod("echo $WHO", token=allowed, kubeconfig=config_with_user(cluster, token=powerless)),
        in_pod("echo $WHO", token=allowed, **bare),
        in_pod("true", token=powerless, local_env_vars={"KUBECONFIG": powerful}) | FAILS,
        in_pod("true", token=powerless, extra_args=f"--kubeconfig {powerful}") | FAILS,
        in_pod("true", token=allowed, kubeconfig=acting) | FAILS,
        in_pod("true", token=allowed, kubeconfig="/nonexistent") | FAILS,
        args=["-vvvv"],
        env={"ALLOWED": allowed},
    )
    assert [result["stdout"] for result in accepted] == ["b\n", "a\n", "a\n", "a\n"]
    assert all(":powerless" in result["stderr"] for result in (replaced, through_extra))
    assert "cannot impersonate" in impersonating["stderr"]
    assert "/nonexistent does not exist" in missing["msg"]
    assert spy.read_text().startswith(" oc -n ")
    left = [path.read_text() for top in ("home", "tmp") for path in (tmp_path / top).rglob("*.json")]
    assert not [text for text in (play.output, spy.read_text(), *left) if allowed in text or powerless in text]
