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


@pytest.fixture(scope="class")
def in_pod(stage):
    start(stage.kube, pod("p", *(container(name, env=[{"name": "WHO", "value": name}]) for name in "ab")))

    def build(step, connection="kubernetes.core.kubectl", **options):
        options = {"namespace": stage.ns, "pod": "p", **options}
        variables = {f"ansible_kubectl_{name}": value for name, value in options.items()}
        step = {"ansible.builtin.raw": step} if isinstance(step, str) else step
        return step | {"vars": {"ansible_connection": connection, **variables}}

    return build


@pytest.fixture(scope="class")
def spy(stage):
    """Put kubectl, also under the name oc, behind a script that notes its arguments and MARK."""
    environment, scripts, notes = stage.play.environment, stage.directory / "bin", stage.directory / "notes"
    real = shutil.which("kubectl", path=environment["PATH"])
    scripts.mkdir()
    for name in ("kubectl", "oc"):
        (scripts / name).write_text(f'#!/bin/sh\necho "$MARK" {name} "$@" >>{notes}\nexec {real} "$@"\n')
        (scripts / name).chmod(0o755)
    environment["PATH"] = f"{scripts}:{environment['PATH']}"
    return notes


class TestCommands:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, in_pod, spy, cluster):
        by_address = in_pod("echo $WHO", pod="")
        by_address["vars"]["ansible_host"] = "p"
        options = {"local_env_vars": {"MARK": 1}, "validate_certs": True, "extra_args": "-v  '0'"}
        return stage.run(
            {
                "chosen container": in_pod("echo $WHO$MARK", container="b", **options),
                "by address": by_address,
                "failing": in_pod("echo err >&2; exit 3", container="a") | FAILS,
                "kubeconfig as a mapping": in_pod("echo $WHO", kubeconfig=admin_config(cluster)),
                "list of kubeconfigs": in_pod("echo $WHO", kubeconfig=f"/nonexistent:{cluster.kubeconfig}"),
                "dashed": in_pod("true", pod="--help") | FAILS,
            }
        )

    def test_the_chosen_container_runs_it_without_the_local_variables(self, results):
        assert results["chosen container"]["stdout"] == "b\n"

    @pytest.mark.parametrize("name", ["by address", "kubeconfig as a mapping", "list of kubeconfigs"])
    def test_the_first_container_is_reached(self, results, name):
        assert results[name]["stdout"] == "a\n"

    def test_a_failure_keeps_its_status_and_error_output(self, results):
        assert (results["failing"]["rc"], results["failing"]["stderr"].splitlines()[0]) == (3, "err")

    def test_a_pods_name_is_never_a_flag(self, results):
        assert "invalid name" in results["dashed"]["msg"]

    def test_kubectl_gets_the_options(self, results, stage, spy):
        assert spy.read_text().splitlines()[0] == (
            f"1 kubectl -n {stage.ns} --insecure-skip-tls-verify=false -v 0 exec -i p -c b -- /bin/sh -c echo $WHO$MARK"
        )


class TestPutAndFetch:
    DATA = random.Random(0).randbytes(1_000_001)
    ODD = "it's a $file"

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, in_pod):
        here = stage.directory
        (here / "action_plugins").mkdir()
        (here / "action_plugins/transfer.py").write_text(TRANSFER)
        for name, content in {"data": cls.DATA, "empty": b"", cls.ODD: b"bystander", "kept": b"old"}.items():
            (here / name).write_bytes(content)

        def transfer(method, src, dest):
            return in_pod({"transfer": {"method": f"{method}_file", "src": str(src), "dest": str(dest)}})

        return stage.run(
            {
                "put": transfer("put", here / "data", f"tmp/{cls.ODD}"),
                "put empty": transfer("put", here / "empty", "/tmp/empty"),
                "fetch": transfer("fetch", f"/tmp/{cls.ODD}", here / "back"),
                "unsent": transfer("put", here / "none", "/tmp/none") | FAILS,
                "unwritten": transfer("put", here / "data", "/none/data") | FAILS,
                "unread": transfer("fetch", "/none", here / "kept") | FAILS,
            }
        )

    def test_a_file_comes_back_whole(self, results, stage):
        assert (stage.directory / "back").read_bytes() == self.DATA

    def test_a_local_file_with_the_remote_name_is_left_alone(self, results, stage):
        assert (stage.directory / self.ODD).read_bytes() == b"bystander"

    def test_a_failed_fetch_keeps_the_old_file(self, results, stage):
        assert (stage.directory / "kept").read_bytes() == b"old"

    def test_an_empty_file_arrives(self, results, stage):
        assert shell(stage.kube, "wc -c </tmp/empty") == "0\n"

    @pytest.mark.parametrize(
        ("name", "text"),
        [
            ("unsent", "file or module does not exist: {}/none"),
            ("unwritten", "failed to transfer file {}/data to /none/data:"),
            ("unread", "failed to fetch file /none to {}/kept:"),
        ],
    )
    def test_a_failure_names_the_file(self, results, stage, name, text):
        assert text.format(stage.directory) in results[name]["msg"]


def test_a_module_runs_whatever_the_remote_user(stage, in_pod):
    play, kube = stage.play, stage.kube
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


class TestToken:
    @pytest.fixture(scope="class")
    @classmethod
    def tokens(cls, stage):
        return token_of(stage.kube, "allowed", "get,create pods,pods/exec"), token_of(stage.kube, "powerless")

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, in_pod, cluster, spy, tokens):
        allowed, powerless = tokens
        here = stage.directory
        powerful = saved(here / "powerful", config_with_user(cluster, token=allowed))
        weak = saved(here / "weak", config_with_user(cluster, token=powerless))
        acting = saved(here / "acting", config_with_user(cluster, **{"as": "nobody"}))
        (here / "connection_plugins").mkdir()
        (here / "connection_plugins/oc.py").write_text(SUBCLASS)
        subclassed = in_pod("echo $WHO", connection="oc")
        subclassed["vars"] |= {"ansible_oc_kubeconfig": weak, "ansible_oc_token": "{{ lookup('env', 'ALLOWED') }}"}
        bare = {"host": server_of(cluster), "ca_cert": str(cluster.directory / "ca.crt"), "kubeconfig": "/dev/null"}
        tasks = {
            "subclass": subclassed,
            "over a file": in_pod("echo $WHO", token=allowed, kubeconfig=weak),
            "over a mapping": in_pod("echo $WHO", token=allowed, kubeconfig=config_with_user(cluster, token=powerless)),
            "alone": in_pod("echo $WHO", token=allowed, **bare),
            "over the variable": in_pod("true", token=powerless, local_env_vars={"KUBECONFIG": powerful}) | FAILS,
            "over extra_args": in_pod("true", token=powerless, extra_args=f"--kubeconfig {powerful}") | FAILS,
            "over impersonation": in_pod("echo $WHO", token=allowed, kubeconfig=acting),
            "over a certificate": in_pod("true", token=powerless, extra_args="--context=test") | FAILS,
            "missing kubeconfig": in_pod("true", token=allowed, kubeconfig="/nonexistent") | FAILS,
        }
        return stage.run(tasks, args=["-vvvv"], env={"ALLOWED": allowed})

    @pytest.mark.parametrize("name", ["over a file", "over a mapping", "over impersonation", "alone"])
    def test_a_token_with_rights_is_used(self, results, name):
        assert results[name]["stdout"] == "a\n"

    @pytest.mark.parametrize("name", ["over the variable", "over extra_args", "over a certificate"])
    def test_a_token_without_rights_is_used_too(self, results, name):
        assert ":powerless" in results[name]["stderr"]

    def test_a_subclass_uses_it_with_its_own_program(self, results, spy):
        assert results["subclass"]["stdout"] == "b\n"
        assert spy.read_text().startswith(" oc -n ")

    def test_a_missing_kubeconfig_is_named(self, results):
        assert "No such file or directory: /nonexistent" in results["missing kubeconfig"]["msg"]

    def test_it_reaches_no_log_argument_or_leftover_file(self, results, stage, spy, tokens):
        left = [path.read_text() for top in ("home", "tmp") for path in (stage.directory / top).rglob("*.json")]
        assert not [text for text in (stage.play.output, spy.read_text(), *left) if any(one in text for one in tokens)]
