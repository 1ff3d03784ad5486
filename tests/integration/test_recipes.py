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
from tests.support.objects import IMAGE, config_map, container, deployment, pod, secret
from tests.support.playbook import FAILS, command, task
from tests.support.pods import admin_config, token_of

_, *_PARTS = re.split(r"^##+ (.*)$", (CHECKOUT / "docs/recipes.md").read_text("utf-8"), flags=re.MULTILINE)
BLOCKS = {
    heading: re.findall(r"^```\w+\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    for heading, text in zip(_PARTS[::2], _PARTS[1::2])
}

LOOP = "From `until` to `wait`"
EXISTS = "An object exists"
PHASE = "An object reaches a phase"
REPLICAS = "Enough replicas are ready"
CONDITION = "A condition is true"
GONE = "An object is gone"
GATE = "A CI gate with `--check --diff`"
LOGIN = "Logging in to EKS, GKE and AKS"
CLOUDS = {"EKS": "aws", "GKE": "gke-gcloud-auth-plugin", "AKS": "kubelogin"}
TEAM = "A kubeconfig for a team"
NODE = "Running on a control-plane node"
OPERATOR = "Running inside an Ansible operator"


def recipe(heading, ns="shop"):
    return yaml.safe_load(re.sub(r"\bshop\b", ns, BLOCKS[heading][0]))


def write_manifest(directory, manifest):
    (directory / "manifests").mkdir(exist_ok=True)
    (directory / "manifests/one.json").write_text(json.dumps(manifest))


def test_every_example_has_a_test():
    tested = (LOOP, EXISTS, PHASE, REPLICAS, CONDITION, GONE, LOGIN, *CLOUDS, TEAM, NODE, OPERATOR)
    assert {heading: len(blocks) for heading, blocks in BLOCKS.items()} == {**dict.fromkeys(tested, 1), GATE: 2}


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

        def step(heading):
            return recipe(heading, stage.ns)[0]

        def migration(name, script):
            return pod(name, container(script=script), restartPolicy="Never")

        workers = [pod(name, labels={"app": "worker"}) for name in ("a", "b")]
        eventually(lambda: stage.kube.get("serviceaccount", "default"))
        stage.kube.create(migration("bad", "false"))
        return stage.run(
            {
                "create the Secret": soon(create(secret("web-tls", a="1"))),
                EXISTS: step(EXISTS),
                # The player registers the third result as r2.
                LOOP: step(LOOP) | {"until": step(LOOP)["until"].replace("found", "r2")},
                "migrate": soon(create(migration("migrate", "true"))),
                PHASE: step(PHASE),
                "failed phase": task("k8s_info", **{**step(PHASE)["kubernetes.core.k8s_info"], "name": "bad"}) | FAILS,
                "deploy": soon(create(deployment("web", replicas=2))),
                REPLICAS: step(REPLICAS),
                "start the workers": soon(f"{create(workers[0])}; sleep 1; {create(workers[1])}"),
                CONDITION: step(CONDITION),
                "stop the workers": soon(f"{kubectl} delete pods a b"),
                GONE: step(GONE),
                "workers left": command(*kubectl.split(), "get", "pods", "--selector=app=worker", "--output=name"),
            }
        )

    @pytest.mark.parametrize("heading", [EXISTS, LOOP])
    def test_exists(self, results, heading):
        assert [found["metadata"]["name"] for found in results[heading]["resources"]] == ["web-tls"]

    def test_phase(self, results):
        assert results[PHASE]["resources"][0]["status"]["phase"] == "Succeeded"

    def test_a_failed_pod_is_not_waited_for(self, results):
        assert "has failed: status.phase is Failed" in results["failed phase"]["msg"]

    def test_replicas(self, results):
        assert results[REPLICAS]["resources"][0]["status"]["readyReplicas"] == 2

    def test_condition(self, results):
        pods = results[CONDITION]["resources"]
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
        assert re.search(r"^\+ +password: ", plan, re.MULTILINE)
        assert not re.search("new-value|bmV3LXZhbHVl", plan)
        assert stage.kube.get("secret", "s") == before

    def test_a_mistyped_field_fails(self, gate):
        code, plan = gate({**config_map("d"), "dta": {}})
        assert (code, "unknown field" in plan) == (1, True)


class TestCloudLogins:
    @pytest.fixture(scope="class")
    @classmethod
    def output(cls, stage, cluster):
        server = admin_config(cluster)["clusters"][0]["cluster"]
        address = {"endpoint": server["server"], "ca_data": server["certificate-authority-data"]}
        for cloud, program in CLOUDS.items():
            status = {"token": token_of(stage.kube, cloud.lower())}
            answer = {"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": status}
            stand_in = stage.directory / program
            stand_in.write_text(f"#!/bin/sh\necho $AWS_PROFILE \"$@\" >$0.call\necho '{json.dumps(answer)}'\n")
            stand_in.chmod(0o755)
        plays = [{**recipe(LOGIN)[0], "vars": {**address, **recipe(cloud)}} for cloud in CLOUDS]
        path = f"{stage.directory}:{stage.play.environment['PATH']}"
        done = stage.play.run(stage.play.write(*plays), env={"PATH": path, "KUBECONFIG": "/nonexistent"})
        assert done.returncode == 0, stage.play.output
        return stage.play.output

    def test_each_play_has_the_identity_of_its_plugin(self, output, stage):
        assert re.findall(rf"system:serviceaccount:{stage.ns}:(\w+)", output) == ["eks", "gke", "aks"]

    def test_the_plugin_gets_its_arguments_and_environment(self, output, stage):
        assert (stage.directory / "aws.call").read_text().split() == ["deploy", *recipe("EKS")["login"]["args"]]


def test_a_teams_kubeconfig_reaches_only_its_namespace(play, kube, ns, tmp_path):
    eventually(lambda: kube.get("configmap", "kube-root-ca.crt"))
    assert play.run(play.write({"tasks": recipe(TEAM, ns)}), "-v").returncode == 0, play.output
    written = tmp_path / "team.kubeconfig"
    team = Kubectl({**kube.environment, "KUBECONFIG": str(written)}, ns)
    team.create(config_map("theirs"))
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
        variables = {"ansible_operator_meta": {"name": "web", "namespace": ns}, "greeting": greeting, "image": IMAGE}
        return {"vars": variables, "tasks": recipe(OPERATOR)}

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
