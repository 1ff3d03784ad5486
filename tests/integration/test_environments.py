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
from tests.support.named_tasks import play_named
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


@pytest.mark.parametrize("source", ["archive", "git"])
def test_installed_outside_the_checkout(play, ns, environment, tmp_path, source):
    installed = tmp_path / "installed"
    environment = {**environment, "ANSIBLE_COLLECTIONS_PATH": str(installed)}
    origin = f"git+file://{CHECKOUT}"
    if source == "archive":
        run(["ansible-galaxy", "collection", "build", "--output-path", tmp_path, CHECKOUT], environment)
        origin = next(tmp_path.glob("kubernetes-core-*.tar.gz"))
        with tarfile.open(origin) as archive:
            names = archive.getnames()
        assert {name.partition("/")[0] for name in names} == {
            *("FILES.json", "MANIFEST.json", "LICENSE", "README.md", "CHANGELOG.md", "bindep.txt", "requirements.txt"),
            *("changelogs", "docs", "examples", "meta", "plugins"),
        }
        assert not [name for name in names if "__pycache__" in name]
    run(["ansible-galaxy", "collection", "install", "--force", origin], environment)
    first, second = play(*main_job(ns), env={"ANSIBLE_COLLECTIONS_PATH": installed}, args=["-vvvv"])
    assert (first["changed"], second["changed"]) == (True, False)
    assert f"kubernetes.core from {installed}" in play.output
    needs = run(["ansible-builder", "introspect", installed], environment)
    assert all(name in needs for name in ("kubernetes>=24.2.0", "jsonpatch", "kubernetes-client"))


def test_ansible_runner(play, kube, ns, cluster, environment, tmp_path):
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    hidden = task("k8s", definition=secret("s", a="marked-value"), namespace=ns, kubeconfig="{{ config }}")
    tasks = [*main_job(ns, kubeconfig="{{ config }}"), hidden | {"no_log": True}]
    (tmp_path / "project").mkdir()
    shutil.move(play.write({"tasks": tasks, "vars": {"config": config}}), tmp_path / "project")
    run(["ansible-runner", "run", tmp_path, "--playbook=playbook.yml", "-vvv", "--cmdline=--diff"], environment)
    texts = [path.read_text() for path in tmp_path.glob("artifacts/*/job_events/*.json")]
    finished = sorted(
        (event for event in map(json.loads, texts) if event["event"] == "runner_on_ok"), key=lambda e: e["counter"]
    )
    assert [event["event_data"]["res"].get("changed") for event in finished] == [True, False, None]
    assert kube.get("secret", "s")
    for mark in (config["users"][0]["user"]["client-key-data"][:100], "marked-value", "bWFya2VkLXZhbHVl"):
        assert not [text for text in texts if mark in text]


@pytest.mark.pods
def test_over_ssh(play, kube, ns, cluster, bare_host, tmp_path):
    (tmp_path / "remote/app").mkdir(parents=True)
    (tmp_path / "remote/app/pod.json").write_text(json.dumps(pod("p")))
    (tmp_path / "remote/note").write_text("from the target")
    (tmp_path / "c.j2").write_text("kind: ConfigMap\nmetadata: {name: c}\ndata: {host: '{{ inventory_hostname }}'}\n")
    common = {"namespace": ns, "kubeconfig": cluster.kubeconfig}
    *_, again = play(
        task("k8s", src=tmp_path / "remote/app", wait=True, **common),
        task("k8s", template="c.j2", **common),
        task("k8s_cp", pod="p", local_path=tmp_path / "remote/note", remote_path="/tmp/note", **common),
        task("k8s", template="c.j2", **common) | {"become": True, "become_method": "ansible.builtin.su"},
        hosts="target",
        vars=bare_host,
        args=["-vvv", "-i", "target,"],
        env={"ANSIBLE_BECOME_ALLOW_SAME_USER": "true"},
    )
    assert play.output.count("because the connection is not local") == 4
    assert not again["changed"]
    assert "BECOME-SUCCESS" in play.output
    assert kube.get("configmap", "c")["data"] == {"host": "target"}
    assert kube("exec", "p", "--", "cat", "/tmp/note") == "from the target"


@pytest.mark.parametrize("connection", ["local", "ssh"])
def test_under_mitogen_no_identity_carries_over(play, kube, ns, cluster, tmp_path, request, connection):
    rights = "get,list,watch,create,update,patch configmaps,secrets,services,deployments"
    writer = {"kubeconfig": config_with_user(cluster, token=token_of(kube, "writer", rights))}
    reader = {"environment": {"K8S_AUTH_API_KEY": token_of(kube, "reader", "get configmaps")}}
    anonymous = tmp_path / "anonymous.kubeconfig"
    anonymous.write_text(json.dumps(config_with_user(cluster)))
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    release = {"name": "r", "namespace": ns, "chart_ref": CHECKOUT / "examples/charts/web", "values": {"replicas": 0}}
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
    host = {}
    if connection == "ssh":
        host = {"hosts": "target", "vars": request.getfixturevalue("sshd"), "args": ["-i", "target,"]}
    results = play_named(play, tasks, env=mitogen_environment(), **host)

    assert results["first process"]["stdout"] == results["last process"]["stdout"]
    changes = {name: results[name]["changed"] for name in ("apply", "install", "apply again", "install again")}
    assert changes == {"apply": True, "install": True, "apply again": False, "install again": False}
    users = [results[name]["result"]["status"]["userInfo"]["username"] for name in ("who reads", "who writes")]
    assert users == [f"system:serviceaccount:{ns}:reader", f"system:serviceaccount:{ns}:writer"]
    assert f"system:serviceaccount:{ns}:reader" in results["reader installs"]["msg"]
    assert "system:anonymous" in results["nobody reads"]["msg"]


def test_service_account_with_rights_in_one_namespace(play, kube, ns, cluster):
    kube("create", "serviceaccount", "deployer")
    kube(
        "create", "role", "deployer", "--verb=get,list,create,patch,delete", "--resource=configmaps,secrets,deployments"
    )
    kube("create", "rolebinding", "deployer", "--role=deployer", f"--serviceaccount={ns}:deployer")
    login = {
        "host": kube("config", "view", "--output=jsonpath={.clusters[0].cluster.server}"),
        "api_key": kube("create", "token", "deployer").strip(),
        "ca_cert": cluster.directory / "ca.crt",
    }
    prune = {"name": "set", "namespace": ns}
    first, second, pruned, refused = play(
        *main_job(ns, prune=prune, wait_sleep=1),
        task("k8s", definition=config_map("c"), namespace=ns, apply=True, prune=prune, wait=True, wait_sleep=1),
        task("k8s", definition=config_map("c"), namespace="default") | FAILS,
        module_defaults={"group/kubernetes.core.k8s": login},
        env={"KUBECONFIG": "/nonexistent"},
    )
    assert (first["changed"], second["changed"]) == (True, False)
    assert [entry["name"] for entry in pruned["pruned"]] == ["d"]
    assert refused["reason"] == "Forbidden"
    assert f"system:serviceaccount:{ns}:deployer" in refused["msg"]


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
