"""Runs the examples of docs/recipes.md, taken from the page, in a test's namespace in place of `shop`."""

import json
import os
import re
import shlex
import subprocess

import pytest
import yaml

from devel.workspace import CHECKOUT
from tests.support.gateway import gateway
from tests.support.kubectl import Kubectl, eventually
from tests.support.objects import config_map, container, deployment, pod, secret
from tests.support.playbook import command, task
from tests.support.pods import admin_config, token_of

PAGE = (CHECKOUT / "docs/recipes.md").read_text("utf-8")
_, *_PARTS = re.split(r"^##+ (.*)$", PAGE, flags=re.MULTILINE)
BLOCKS = {
    heading: re.findall(r"^```\w+\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    for heading, text in zip(_PARTS[::2], _PARTS[1::2])
}

WAIT = "From `until` to `wait`"
GATE = "A CI gate with `--check --diff`"
LOGIN = "Logging in to EKS, GKE and AKS"
TEAM = "A kubeconfig for a team"
NODE = "Running on a control-plane node"
OPERATOR = "Running inside an Ansible operator"
AWX = "AWX and execution environments"


def recipe(heading, ns="shop"):
    return yaml.safe_load(re.sub(r"\bshop\b", ns, BLOCKS[heading][0]))


def write_manifest(directory, manifest):
    (directory / "manifests").mkdir(exist_ok=True)
    (directory / "manifests/one.json").write_text(json.dumps(manifest))


def test_every_example_has_a_test():
    counts = {heading: len(blocks) for heading, blocks in BLOCKS.items()}
    assert counts == {WAIT: 1, GATE: 2, LOGIN: 2, TEAM: 1, NODE: 1, OPERATOR: 0, AWX: 1}


@pytest.mark.pods
class TestWaits:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kubectl = f"kubectl --namespace={stage.ns}"

        def soon(script):
            """The wait that follows starts before this happens."""
            return command("sh", "-c", f"(sleep 0.5; {script}) >/dev/null 2>&1 &")

        def create(*objects):
            listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
            return f"echo {shlex.quote(listed)} | {kubectl} create --filename=-"

        added = re.findall(r"^\| .* \| `(.*)` \|$", PAGE, re.MULTILINE)
        phase, replicas, count, gone = (
            {"namespace": stage.ns, "wait": True, **yaml.safe_load(options)} for options in added
        )
        workers = [pod(name, labels={"app": "worker"}) for name in ("a", "b")]
        eventually(lambda: stage.kube.get("serviceaccount", "default"))
        return stage.run(
            {
                "create the Secret": soon(create(secret("web-tls", a="1"))),
                "exists": recipe(WAIT, stage.ns)[0],
                "migrate": soon(create(pod("migrate", container(script="true"), restartPolicy="Never"))),
                "phase": task("k8s_info", kind="Pod", name="migrate", **phase),
                "deploy": soon(create(deployment("web", replicas=2))),
                "replicas": task("k8s_info", kind="Deployment", name="web", **replicas),
                "start the workers": soon(f"{create(workers[0])}; sleep 1; {create(workers[1])}"),
                "count": task("k8s_info", kind="Pod", label_selectors=["app=worker"], **count),
                "stop the workers": soon(f"{kubectl} delete pods a b"),
                "gone": task("k8s_info", kind="Pod", label_selectors=["app=worker"], **gone),
                "workers left": command(*kubectl.split(), "get", "pods", "--selector=app=worker", "--output=name"),
            }
        )

    def test_exists(self, results):
        assert [found["metadata"]["name"] for found in results["exists"]["resources"]] == ["web-tls"]

    def test_phase(self, results):
        assert results["phase"]["resources"][0]["status"]["phase"] == "Succeeded"

    def test_replicas(self, results):
        assert results["replicas"]["resources"][0]["status"]["readyReplicas"] == 2

    def test_count(self, results):
        pods = results["count"]["resources"]
        assert [found["status"]["containerStatuses"][0]["ready"] for found in pods] == [True, True]

    def test_gone(self, results):
        assert results["workers left"]["stdout"] == ""


class TestGate:
    @pytest.fixture(scope="class")
    @classmethod
    def gate(cls, stage):
        stage.kube.apply(secret("s", password="old-value"))
        (stage.directory / "site.yml").write_text(yaml.safe_dump(recipe(GATE, stage.ns)))

        def run(manifest):
            write_manifest(stage.directory, manifest)
            quiet = {"stdin": subprocess.DEVNULL, "capture_output": True}
            done = subprocess.run(
                ["bash", "-c", BLOCKS[GATE][1]], cwd=stage.directory, env=stage.play.environment, **quiet
            )
            return done.returncode, (stage.directory / "plan.txt").read_text()

        return run

    def test_up_to_date(self, gate, stage):
        definition = config_map("c")
        stage.play(task("k8s", definition=definition, namespace=stage.ns, apply=True))
        assert gate(definition)[0] == 0

    def test_a_change_is_planned_masked_and_not_made(self, gate, stage):
        before = stage.kube.get("secret", "s")
        code, plan = gate(secret("s", password="new-value"))
        assert code == 2
        assert re.search(r'^\+ +"?password"?: ', plan, re.MULTILINE)
        assert not re.search("new-value|bmV3LXZhbHVl", plan)
        assert stage.kube.get("secret", "s") == before

    def test_a_mistyped_field_fails(self, gate):
        code, plan = gate({**config_map("d"), "dta": {}})
        assert (code, "unknown field" in plan) == (1, True)


class TestCloudLogins:
    logins = yaml.safe_load(BLOCKS[LOGIN][1])

    @pytest.fixture(scope="class")
    @classmethod
    def output(cls, stage, cluster):
        server = admin_config(cluster)["clusters"][0]["cluster"]
        address = {"endpoint": server["server"], "ca_data": server["certificate-authority-data"]}
        for cloud, login in cls.logins.items():
            status = {"token": token_of(stage.kube, cloud)}
            answer = {"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": status}
            stand_in = stage.directory / login["command"]
            stand_in.write_text(f"#!/bin/sh\necho $AWS_PROFILE \"$@\" >$0.call\necho '{json.dumps(answer)}'\n")
            stand_in.chmod(0o755)
        plays = [{**recipe(LOGIN)[0], "vars": {**address, "login": login}} for login in cls.logins.values()]
        path = f"{stage.directory}:{stage.play.environment['PATH']}"
        done = stage.play.run(stage.play.write(*plays), env={"PATH": path, "KUBECONFIG": "/nonexistent"})
        assert done.returncode == 0, stage.play.output
        return stage.play.output

    def test_each_play_has_the_identity_of_its_plugin(self, output, stage):
        assert re.findall(rf"system:serviceaccount:{stage.ns}:(\w+)", output) == ["eks", "gke", "aks"]

    def test_the_plugin_gets_its_arguments_and_environment(self, output, stage):
        assert (stage.directory / "aws.call").read_text().split() == ["deploy", *self.logins["eks"]["args"]]


def test_a_teams_kubeconfig_reaches_only_its_namespace(play, kube, ns, tmp_path):
    eventually(lambda: kube.get("configmap", "kube-root-ca.crt"))
    assert play.run(play.write({"tasks": recipe(TEAM, ns)}), "-v").returncode == 0, play.output
    written = tmp_path / "team.kubeconfig"
    team = Kubectl({**kube.environment, "KUBECONFIG": str(written)}, ns)
    team("create", "configmap", "theirs")
    assert team("auth", "can-i", "get", "configmaps", "--namespace=default", check=False).strip() == "no"
    assert written.stat().st_mode & 0o777 == 0o600
    assert yaml.safe_load(written.read_text())["users"][0]["user"]["token"] not in play.output


def test_on_a_control_plane_node(play, kube, ns, cluster, sshd, tmp_path):
    (on_the_node,) = recipe(NODE, ns)
    on_the_node["module_defaults"]["group/kubernetes.core.k8s"]["kubeconfig"] = cluster.kubeconfig
    host = {**sshd, "ansible_become": os.geteuid() == 0}
    (tmp_path / "inventory.json").write_text(json.dumps({"control_plane": {"hosts": {"node": host}}}))
    # The module starts in the user's home, where this relative path does not exist.
    write_manifest(tmp_path, config_map("c"))
    assert play.run(play.write(on_the_node), "--inventory=inventory.json").returncode == 0, play.output
    assert kube.get("configmap", "c")


def test_inside_an_operator(play, kube, ns, cluster, tmp_path):
    def reconcile(greeting):
        settings = task("k8s_config", name="web", namespace=ns, literals={"greeting": greeting}, append_hash=True)
        application = deployment("web", container(envFrom=[{"configMapRef": {"name": "{{ settings.name }}"}}]))
        apply = task("k8s", definition=application, namespace=ns, apply=True, ignore_fields=["spec.replicas"])
        return {"tasks": [settings | {"register": "settings"}, apply]}

    autoscale = command("kubectl", f"--namespace={ns}", "scale", "deployment/web", "--replicas=0")
    plays = reconcile("Hello"), {"tasks": [autoscale]}, reconcile("Hello"), reconcile("Goodbye")
    with gateway("operator", cluster.kubeconfig, tmp_path) as proxy:
        assert play.run(play.write(*plays), env={"K8S_AUTH_KUBECONFIG": proxy.kubeconfig}).returncode == 0, play.output
    outcomes = re.findall(r"^(ok|changed): ", play.output, re.MULTILINE)
    assert outcomes == ["changed", "changed", "changed", "ok", "ok", "changed", "changed"]
    spec = kube.get("deployment", "web")["spec"]
    settings = spec["template"]["spec"]["containers"][0]["envFrom"][0]["configMapRef"]["name"]
    assert (spec["replicas"], kube.get("configmap", settings)["data"]) == (0, {"greeting": "Goodbye"})
    assert "PATCH" in dict(proxy.log)


def test_the_execution_environment_installs_this_collection(environment, tmp_path):
    def run(*argv, cwd=tmp_path):
        isolated = {**environment, "ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "installed")}
        subprocess.run(argv, cwd=cwd, env=isolated, stdin=subprocess.DEVNULL, check=True)

    (tmp_path / "execution-environment.yml").write_text(BLOCKS[AWX][0])
    run("ansible-galaxy", "collection", "build", CHECKOUT)
    run("ansible-builder", "create", "--output-filename=Containerfile")
    # This is the image's own step, in the directory that it copies.
    run("ansible-galaxy", "collection", "install", "-r", "requirements.yml", cwd=tmp_path / "context/_build")
    assert (tmp_path / "installed/ansible_collections/kubernetes/core/plugins/modules/k8s_port_forward.py").exists()
    assert "linux-amd64/helm" in (tmp_path / "context/Containerfile").read_text()


def test_ansible_runner_drops_only_the_stored_result(play, ns, environment, tmp_path):
    large = task("k8s", definition=config_map("c", {"a": "{{ 'x' * 710000 }}"}), namespace=ns) | {"register": "made"}
    part = task("ansible.builtin.debug", msg="{{ made.result.data.a | length }}")
    (tmp_path / "project").mkdir()
    play.write({"tasks": [large, part]}).rename(tmp_path / "project/site.yml")
    argv = ["ansible-runner", "run", tmp_path, "--playbook=site.yml", "--quiet"]
    subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, check=True)
    events = [json.loads(path.read_text()) for path in tmp_path.glob("artifacts/*/job_events/*.json")]
    first, second = sorted((one for one in events if one["event"] == "runner_on_ok"), key=lambda one: one["counter"])
    assert (first["event_data"]["res"], "changed" in first["stdout"]) == ({}, True)
    assert int(second["event_data"]["res"]["msg"]) == 710000
