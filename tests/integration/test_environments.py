"""The main job where users really run it: installed, under ansible-runner or Mitogen, over SSH, and in a pod."""

import json
import shutil
import subprocess
import tarfile
from urllib.parse import urlsplit

import pytest
import yaml

from devel import programs
from devel.ssh import mitogen_environment
from devel.workspace import CHECKOUT
from tests.support.objects import config_map, deployment, pod, secret
from tests.support.playbook import FAILS, task
from tests.support.pods import config_with_user, token_of


def run(argv, environment, **options):
    done = subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def main_job(ns, **options):
    apply = task(
        "k8s", definition=[config_map("c"), deployment("d", replicas=0)], namespace=ns, apply=True, wait=True, **options
    )
    return apply, apply


class Installed:
    """The claims about a collection outside the checkout. A subclass has the fixture `origin`."""

    @pytest.fixture(scope="class")
    @classmethod
    def installed(cls, stage, origin):
        path = stage.directory / "installed"
        environment = {**stage.play.environment, "ANSIBLE_COLLECTIONS_PATH": str(path)}
        run(["ansible-galaxy", "collection", "install", "--force", origin], environment)
        return path

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, installed):
        first, second = main_job(stage.ns)
        return stage.run(
            {"first": first, "second": second}, env={"ANSIBLE_COLLECTIONS_PATH": installed}, args=["-vvvv"]
        )

    def test_only_the_first_apply_is_a_change(self, results):
        assert (results["first"]["changed"], results["second"]["changed"]) == (True, False)

    def test_the_installed_copy_is_the_one_that_runs(self, results, stage, installed):
        assert f"kubernetes.core from {installed}" in stage.play.output

    def test_ansible_builder_finds_the_requirements(self, stage, installed):
        needs = run(["ansible-builder", "introspect", installed], stage.play.environment)
        assert all(name in needs for name in ("kubernetes>=24.2.0", "jsonpatch", "kubernetes-client"))


@pytest.mark.slow
class TestInstalledFromGit(Installed):
    @pytest.fixture(scope="class")
    @classmethod
    def origin(cls, stage):
        return f"git+file://{CHECKOUT}"


class TestInstalledFromAnArchive(Installed):
    @pytest.fixture(scope="class")
    @classmethod
    def origin(cls, stage):
        run(
            ["ansible-galaxy", "collection", "build", "--output-path", stage.directory, CHECKOUT],
            stage.play.environment,
        )
        return next(stage.directory.glob("kubernetes-core-*.tar.gz"))

    def test_the_archive_holds_only_what_users_need(self, origin):
        with tarfile.open(origin) as archive:
            names = archive.getnames()
        assert {name.partition("/")[0] for name in names} == {
            *("FILES.json", "MANIFEST.json", "LICENSE", "README.md", "CHANGELOG.md", "bindep.txt", "requirements.txt"),
            *("changelogs", "docs", "examples", "meta", "plugins"),
        }
        assert not [name for name in names if "__pycache__" in name]


@pytest.mark.parametrize("verbosity", ["--quiet", "-vvv"])
def test_ansible_runner(play, kube, ns, cluster, environment, tmp_path, verbosity):
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    hidden = task("k8s", definition=secret("s", a="marked-value"), namespace=ns, kubeconfig="{{ config }}")
    tasks = [*main_job(ns, kubeconfig="{{ config }}"), hidden | {"register": "made"}]
    (tmp_path / "project").mkdir()
    shutil.move(play.write({"tasks": tasks, "vars": {"config": config}}), tmp_path / "project")
    run(["ansible-runner", "run", tmp_path, "--playbook=playbook.yml", verbosity, "--cmdline=--diff"], environment)
    texts = [path.read_text() for path in tmp_path.glob("artifacts/*/job_events/*.json")]
    finished = sorted(
        (event for event in map(json.loads, texts) if event["event"] == "runner_on_ok"), key=lambda e: e["counter"]
    )
    assert [event["event_data"]["res"].get("changed") for event in finished[:2]] == [True, False]
    assert "censored" in finished[2]["event_data"]["res"]
    assert "********" in next(tmp_path.glob("artifacts/*/stdout")).read_text()
    assert kube.get("secret", "s")
    for mark in (config["users"][0]["user"]["client-key-data"][:100], "marked-value", "bWFya2VkLXZhbHVl"):
        assert not [text for text in texts if mark in text]


@pytest.mark.pods
class TestOverSsh:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, cluster, bare_host):
        here = stage.directory
        (here / "remote/app").mkdir(parents=True)
        (here / "remote/app/pod.json").write_text(json.dumps(pod("p")))
        (here / "remote/note").write_text("from the target")
        (here / "c.j2").write_text("kind: ConfigMap\nmetadata: {name: c}\ndata: {host: '{{ inventory_hostname }}'}\n")
        common = {"namespace": stage.ns, "kubeconfig": cluster.kubeconfig}
        template = task("k8s", template="c.j2", **common)
        on_the_server = task(
            "k8s", definition=config_map("owned"), apply=True, server_side_apply={"field_manager": "m"}, **common
        )
        tasks = {
            "server-side": on_the_server,
            "server-side again": on_the_server,
            "directory": task("k8s", src=here / "remote/app", wait=True, **common),
            "template": template,
            "copy": task("k8s_cp", pod="p", local_path=here / "remote/note", remote_path="/tmp/note", **common),
            "template with become": template | {"become": True, "become_method": "ansible.builtin.su"},
        }
        same_user = {"ANSIBLE_BECOME_ALLOW_SAME_USER": "true"}
        return stage.run(tasks, hosts="target", vars=bare_host, args=["-vvv", "-i", "target,"], env=same_user)

    def test_no_task_runs_inside_the_worker(self, results, stage):
        assert stage.play.output.count("because the connection is not local") == len(results)

    def test_the_same_task_with_become_is_no_change(self, results, stage):
        assert "BECOME-SUCCESS" in stage.play.output
        assert not results["template with become"]["changed"]

    def test_server_side_apply_needs_no_kubernetes_package(self, results, stage):
        (owner,) = stage.kube.get("configmap", "owned", "--show-managed-fields")["metadata"]["managedFields"]
        assert (owner["manager"], owner["operation"]) == ("m", "Apply")
        assert (results["server-side"]["changed"], results["server-side again"]["changed"]) == (True, False)

    def test_a_template_sees_the_hosts_variables(self, results, stage):
        assert stage.kube.get("configmap", "c")["data"] == {"host": "target"}

    def test_a_file_is_copied_from_the_host(self, results, stage):
        assert stage.kube("exec", "p", "--", "cat", "/tmp/note") == "from the target"


class TestUnderMitogen:
    """Mitogen keeps one interpreter for all tasks, and no identity may carry over in it."""

    @pytest.fixture(scope="class")
    @classmethod
    def host(cls):
        return {}

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, cluster, host):
        kube, ns = stage.kube, stage.ns
        rights = "get,list,watch,create,update,patch configmaps,secrets,services,deployments"
        writer = {"kubeconfig": config_with_user(cluster, token=token_of(kube, "writer", rights))}
        reader = {"environment": {"K8S_AUTH_API_KEY": token_of(kube, "reader", "get configmaps")}}
        anonymous = stage.directory / "anonymous.kubeconfig"
        anonymous.write_text(json.dumps(config_with_user(cluster)))
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        release = {
            "name": "r",
            "namespace": ns,
            "chart_ref": CHECKOUT / "examples/charts/web",
            "values": {"replicas": 0},
        }
        release["binary_path"] = programs.helm("4") / "helm"
        apply, _ = main_job(ns, **writer)
        interpreter = task("ansible.builtin.shell", cmd="echo $PPID")
        tasks = {
            "first process": interpreter,
            "apply": apply,
            "install": task("helm", **release, **writer),
            "who reads": task("k8s", definition=review, kubeconfig=anonymous) | reader,
            "reader installs": task("helm", **release, kubeconfig=anonymous) | reader | FAILS,
            "nobody reads": task("k8s_info", kind="ConfigMap", name="c", namespace=ns, kubeconfig=anonymous) | FAILS,
            "who writes": task("k8s", definition=review, **writer),
            "apply again": apply,
            "install again": task("helm", **release, **writer),
            "last process": interpreter,
        }
        return stage.run(tasks, env=mitogen_environment(), **host)

    def test_one_interpreter_runs_every_task(self, results):
        assert results["first process"]["stdout"] == results["last process"]["stdout"]

    @pytest.mark.parametrize("name", ["apply", "install"])
    def test_only_the_first_run_is_a_change(self, results, name):
        assert (results[name]["changed"], results[f"{name} again"]["changed"]) == (True, False)

    @pytest.mark.parametrize(("name", "account"), [("who reads", "reader"), ("who writes", "writer")])
    def test_each_task_has_its_own_identity(self, results, stage, name, account):
        assert (
            results[name]["result"]["status"]["userInfo"]["username"] == f"system:serviceaccount:{stage.ns}:{account}"
        )

    def test_helm_has_the_tasks_identity(self, results, stage):
        assert f"system:serviceaccount:{stage.ns}:reader" in results["reader installs"]["msg"]

    def test_a_task_without_credentials_is_anonymous(self, results):
        assert "system:anonymous" in results["nobody reads"]["msg"]


@pytest.mark.slow
class TestUnderMitogenOverSsh(TestUnderMitogen):
    @pytest.fixture(scope="class")
    @classmethod
    def host(cls, sshd):
        return {"hosts": "target", "vars": sshd, "args": ["-i", "target,"]}


class TestServiceAccountWithRightsInOneNamespace:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, cluster):
        ns = stage.ns
        rights = "get,list,create,patch,delete configmaps,secrets,deployments", "list persistentvolumeclaims,pods"
        login = {
            "host": stage.kube("config", "view", "--output=jsonpath={.clusters[0].cluster.server}"),
            "api_key": token_of(stage.kube, "deployer", *rights),
            "ca_cert": cluster.directory / "ca.crt",
        }
        pruning = {"prune": {"name": "set", "namespace": ns}, "wait_sleep": 1}
        first, second = main_job(ns, **pruning)
        tasks = {
            "first": first,
            "second": second,
            "pruned": task("k8s", definition=config_map("c"), namespace=ns, apply=True, wait=True, **pruning),
            "elsewhere": task("k8s", definition=config_map("c"), namespace="default") | FAILS,
        }
        return stage.run(
            tasks, module_defaults={"group/kubernetes.core.k8s": login}, env={"KUBECONFIG": "/nonexistent"}
        )

    def test_only_the_first_apply_is_a_change(self, results):
        assert (results["first"]["changed"], results["second"]["changed"]) == (True, False)

    def test_it_can_prune(self, results):
        assert [entry["name"] for entry in results["pruned"]["pruned"]] == ["d"]

    def test_a_refusal_elsewhere_names_the_account(self, results, stage):
        assert results["elsewhere"]["reason"] == "Forbidden"
        assert f"system:serviceaccount:{stage.ns}:deployer" in results["elsewhere"]["msg"]


@pytest.mark.pods
def test_inside_a_pod(play, kube, ns, cluster, tmp_path):
    """The playbook gets the files and variables that the kubelet gives a pod, in a /run of its own."""
    kube("create", "serviceaccount", "deployer")
    kube("create", "rolebinding", "deployer", "--clusterrole=admin", f"--serviceaccount={ns}:deployer")
    account = tmp_path / "run/secrets/kubernetes.io/serviceaccount"
    account.mkdir(parents=True)
    (account / "token").write_text(kube("create", "token", "deployer"))
    (account / "namespace").write_text(ns)
    shutil.copy(cluster.directory / "ca.crt", account)
    server = urlsplit(kube("config", "view", "--output=jsonpath={.clusters[0].cluster.server}"))
    variables = {"KUBERNETES_SERVICE_HOST": server.hostname, "KUBERNETES_SERVICE_PORT": str(server.port)}
    tasks = [
        task("k8s", definition=config_map("c"), use_context_namespace=True),
        task("k8s", definition=config_map("c"), namespace="default") | FAILS,
    ]
    private = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /run && exec "$@"', tmp_path / "run"]
    output = run(
        [*private, "ansible-playbook", play.write({"tasks": tasks})],
        {**play.environment, **variables, "KUBECONFIG": "/nonexistent"},
    )
    assert kube.get("configmap", "c")
    assert f"system:serviceaccount:{ns}:deployer" in output


@pytest.mark.pods
def test_on_the_oldest_python(play, kube, ns, tmp_path):
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/note").write_text("héllo", "utf-8")
    in_pod = {"namespace": ns, "pod": "p"}
    release = {"name": "r", "namespace": ns, "chart_ref": CHECKOUT / "examples/charts/web", "values": {"replicas": 0}}
    deploy = task("helm", **release, binary_path=programs.helm("4") / "helm")
    first, second, _, _, ran, _, installed, unchanged = play(
        *main_job(ns),
        task("k8s", definition=pod("p"), namespace=ns, wait=True),
        task("k8s_cp", **in_pod, local_path=tmp_path / "tree", remote_path="/tmp"),
        task("k8s_exec", **in_pod, command="cat /tmp/tree/note"),
        task("k8s_cp", **in_pod, state="from_pod", remote_path="/tmp/tree", local_path=tmp_path / "back"),
        deploy,
        deploy,
        vars={"ansible_python_interpreter": programs.oldest_python()},
        args=["-vvv"],
    )
    assert play.output.count(f"because the interpreter is {programs.oldest_python()}") == 8
    assert [result["changed"] for result in (first, second, installed, unchanged)] == [True, False, True, False]
    assert ran["stdout"] == (tmp_path / "back/note").read_text("utf-8") == "héllo"
