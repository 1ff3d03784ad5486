"""What docs/migrating.md says about coming from the reference, and about going back to it."""

import json
import re
import subprocess

import pytest

from devel import others, programs
from devel.workspace import CHECKOUT
from tests.integration.helm.helpers import write_chart
from tests.support.objects import config_map, container, deployment, secret
from tests.support.playbook import CHECK, FAILS, task, warnings_of

GENERATED = "apiVersion: v1\nkind: Secret\nmetadata: {name: generated}\nstringData: {a: {{ randAlpha 8 }}}\n"
TIMESTAMP = "kind: ConfigMap\nmetadata: {name: timestamp}\ndata: {at: 2026-01-02T03:04:05Z}"
TAKEN_BACK = ("patch", "server-side", "hash", "release", "edited")
TCP, UDP = ({"containerPort": 53, "protocol": protocol} for protocol in ("TCP", "UDP"))


@pytest.mark.slow
def test_the_trial_loads_this_collection_and_writes_nothing(play, kube, ns, tmp_path):
    install, trial, *_ = re.findall(r"```sh\n(.*?)```", (CHECKOUT / "docs/migrating.md").read_text("utf-8"), re.DOTALL)
    play.write({"tasks": [task("k8s", definition=config_map("c"), namespace=ns)]}).rename(tmp_path / "site.yml")
    environment = {**play.environment, "ANSIBLE_COLLECTIONS_PATH": str(others.reference())}
    for script, directory in ((install, CHECKOUT), (trial, tmp_path)):
        done = subprocess.run(
            ["bash", "-ec", script], cwd=directory, env=environment, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
    assert "+kind: ConfigMap" in done.stdout
    assert kube.get("configmap", "c") is None


def test_check_mode_shows_the_tasks_that_need_an_edit(play, kube, ns, tmp_path):
    def in_namespace(module, **arguments):
        return task(module, namespace=ns, **arguments)

    def lookup(expression):
        return task("ansible.builtin.debug", msg=f"{{{{ lookup({expression}) }}}}")

    kube.create(deployment("paused", replicas=0, paused=True))
    (tmp_path / "dest").write_text("clusters: [{name: other, cluster: {server: https://other.invalid}}]")
    selected = {"kind": "ConfigMap", "label_selectors": [f"app={ns}"]}
    twice = "kind: ConfigMap\nmetadata: {name: a}\n" * 2
    refused = {
        "name is empty": in_namespace("k8s_info", kind="ConfigMap", name=""),
        "all_namespaces": task("k8s", state="absent", **selected),
        "k8s_info": in_namespace("k8s", state="patched", **selected),
        "---": in_namespace("k8s", definition=twice),
        "not a known field selector": in_namespace("k8s_info", kind="ConfigMap", field_selectors=["a=b"]),
        "paused": in_namespace("k8s_rollback", api_version="apps/v1", kind="Deployment", name="paused"),
        "knd": lookup("'kubernetes.core.k8s', kind='Namespace', knd='Pod'"),
        "/dev/null": task("kubeconfig", path="missing", dest="dest", contexts=[{"name": "new", "context": {}}]),
    }
    results = play(*(step | FAILS for step in refused.values()), args=["--check"])
    assert {hint: result["msg"] for hint, result in zip(refused, results) if hint not in result["msg"]} == {}


@pytest.mark.slow
class TestThereAndBack:
    @pytest.fixture(scope="class")
    @classmethod
    def tasks(cls, stage):
        def k8s(definition, **options):
            return task("k8s", definition=definition, namespace=stage.ns, **options)

        def helm(name, files=None, **options):
            chart = write_chart(stage.directory / name, files)
            program = programs.helm("4") / "helm"
            return task("helm", name=name, namespace=stage.ns, chart_ref=chart, binary_path=program, **options)

        return {
            "patch": k8s(config_map("patched")),
            "apply": k8s([deployment("applied", replicas=0), secret("applied", a="1")], apply=True),
            "server-side": k8s(config_map("server-side"), apply=True, server_side_apply={"field_manager": "m"}),
            "hash": k8s(config_map("hashed"), append_hash=True),
            "hashed text": k8s(secret("hashed", a="1"), append_hash=True),
            "dropped key": k8s(secret("dropped", a="1"), apply=True),
            "service": task("k8s_service", name="s", namespace=stage.ns, ports=[{"port": 80}], apply=True),
            "ports": k8s(deployment("ports", container(ports=[TCP, UDP]), replicas=0)),
            "empty list": k8s(deployment("list", container(args=[]), replicas=0), apply=True),
            "timestamp": k8s(TIMESTAMP),
            "release": helm("plain", values={"a": 1}),
            "generated": helm("generated", {"templates/main.yaml": GENERATED}),
            "retyped": helm("retyped", values={"a": "1e3"}),
            "edited": helm("edited"),
        }

    @pytest.fixture(scope="class")
    @classmethod
    def runs(cls, stage, tasks):
        reference = {"ANSIBLE_COLLECTIONS_PATH": others.reference()}
        member = {"definition": config_map("member"), "namespace": stage.ns, "apply": True}
        pruning = task("k8s", **member, prune={"name": "set", "namespace": stage.ns})
        stage.kube.create(deployment("ports", container(ports=[TCP]), replicas=0))
        earlier = task("k8s", definition=secret("dropped", a="1", b="2"), namespace=stage.ns, apply=True)
        stage.play(earlier, *tasks.values(), env=reference)
        added = [{"op": "add", "path": "/spec/template/spec/containers/0/args", "value": ["added"]}]
        stage.kube("patch", "deployment", "list", "--type=json", f"--patch={json.dumps(added)}")
        (stage.directory / "edited/templates/more.yaml").write_text(GENERATED.replace("generated", "more"))
        taken_back = {name: tasks[name] for name in TAKEN_BACK}
        return {
            "trial": stage.run({name: step | CHECK for name, step in tasks.items()}),
            "first": stage.run({**tasks, "prune": pruning}),
            "second": stage.run(tasks),
            "back": stage.run({**taken_back, "prune": pruning | FAILS, "member": task("k8s", **member)}, env=reference),
        }

    @pytest.mark.parametrize("run", ["trial", "first"])
    def test_only_the_listed_cases_change(self, runs, tasks, run):
        listed = {"hashed text", "service", "ports", "empty list", "timestamp", "retyped", "edited"}
        assert {name for name in tasks if runs[run][name]["changed"]} == listed

    def test_they_change_once(self, runs):
        assert [name for name, result in runs["second"].items() if result["changed"]] == []

    def test_a_generated_password_causes_no_warning(self, runs):
        assert warnings_of(runs["first"]["generated"]) == ""

    @pytest.mark.parametrize("name", TAKEN_BACK)
    def test_the_reference_takes_over_again(self, runs, name):
        assert not runs["back"][name]["changed"]

    def test_the_reference_refuses_prune(self, runs):
        assert "Unsupported parameters" in runs["back"]["prune"]["msg"]

    def test_apply_takes_the_label_of_the_set_off(self, runs, stage):
        assert runs["back"]["member"]["changed"]
        assert not stage.kube.get("configmap", "member")["metadata"].get("labels")

    def test_the_record_can_be_found_and_owns_nothing(self, runs, stage):
        assert stage.kube.names("secrets", "--selector=applyset.kubernetes.io/id") == ["set"]
        assert "ownerReferences" not in stage.kube.get("configmap", "member")["metadata"]
