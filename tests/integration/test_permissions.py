"""Each row of docs/permissions.md is enough for its tasks. The roles are built from the page."""

import base64
import gzip
import json
import re
import subprocess
from typing import NamedTuple

import pytest

from devel import programs
from devel.workspace import CHECKOUT
from tests.integration.helm.helpers import write_chart
from tests.integration.nodes.test_k8s_taint import node_without_kubelet
from tests.integration.objects.test_k8s_certificate import signing_request
from tests.support.objects import IMAGE, config_map, container, crd, deployment, pod, service
from tests.support.playbook import FAILS, task, warnings_of
from tests.support.pods import start

pytestmark = pytest.mark.pods

RBAC = "rbac.authorization.k8s.io"
CLUSTER_WIDE = ("nodes", "certificatesigningrequests", "signers", "customresourcedefinitions")
_, *_ROWS = re.findall(r"^\| (.*) \| (.*) \|$", (CHECKOUT / "docs/permissions.md").read_text("utf-8"), re.MULTILINE)
NEEDS = dict(_ROWS)


class Use(NamedTuple):
    """The tasks of a row, which run in their order. `also` names the rows that they need beside it."""

    tasks: list
    kind: str = "configmaps"
    also: tuple = ()


def uses(ns, chart, full_chart):
    def here(module, **arguments):
        return task(module, namespace=ns, **arguments)

    def pruning(*documents, **options):
        return here("k8s", definition=list(documents), prune={"name": "set", "namespace": ns}, wait=True, **options)

    def helm(name="release", **options):
        return here("helm", name=name, binary_path=programs.helm("4") / "helm", **options)

    idle = {"api_version": "apps/v1", "kind": "Deployment", "name": "idle"}
    web = {"kind": "Deployment", "name": "web"}
    server_side = {"apply": True, "server_side_apply": {"field_manager": "test"}}
    drained = {"force": True, "terminate_grace_period": 0}
    return {
        "Read": Use([here("k8s_info", kind="ConfigMap"), here("k8s_info", kind="ConfigMap", name="old")]),
        "Write": Use(
            [
                here("k8s", definition=config_map("new"), apply=True),
                here("k8s", definition=config_map("new", {"a": "2"})),
                here("k8s", definition=config_map("applied"), **server_side),
                here("k8s_config", name="built", literals={"a": "1"}),
                here("k8s_metadata", kind="ConfigMap", name="new", labels={"doomed": "yes"}),
                here("k8s_json_patch", kind="ConfigMap", name="new", patch=[{"op": "remove", "path": "/data/a"}]),
            ]
        ),
        "Replace with `force`": Use([here("k8s", definition=config_map("old", {"a": "2"}), force=True)]),
        "Delete": Use(
            [
                here("k8s", state="absent", kind="ConfigMap", name="old"),
                here("k8s", state="absent", kind="ConfigMap", label_selectors=["doomed"]),
            ]
        ),
        "Wait": Use([here("k8s_info", api_version="apps/v1", wait=True, **web)], "deployments"),
        "Prune or uninstall a set": Use(
            [
                pruning(deployment("a", replicas=0), deployment("b", replicas=0)),
                pruning(deployment("a", replicas=0)),
                task("k8s", state="absent", prune={"name": "set", "namespace": ns}, wait=True),
            ],
            "deployments",
            also=("Wait",),
        ),
        "Scale": Use([here("k8s_scale", replicas=2, wait=False, **idle)], "deployments"),
        "Restart or roll back": Use(
            [here("k8s_rollout", state="restarted", **idle), here("k8s_rollback", to_revision=1, **idle)], "deployments"
        ),
        "Choose a workload's pod": Use(
            [here("k8s_exec", command="true", **web)], "deployments", also=("Run a command or copy files",)
        ),
        "Read a log": Use([here("k8s_log", name="p", all_containers=True)]),
        "Run a command or copy files": Use(
            [
                here("k8s_exec", pod="p", command="true"),
                here("k8s_cp", pod="p", content="text", remote_path="/tmp/file"),
                here("k8s_cp", pod="p", state="from_pod", remote_path="/tmp/file", local_path="fetched"),
            ]
        ),
        "Call or forward a port": Use(
            [here("k8s_uri", name="web", path="/passwd"), here("k8s_port_forward", name="web", port=80)]
        ),
        "Run a Job": Use([here("k8s_run", image=IMAGE, argv=["true"])]),
        "Add a debug container": Use([here("k8s_run", target_pod="p", image=IMAGE, argv=["true"])]),
        "Taint or cordon": Use(
            [
                task("k8s_taint", name=ns, taints=[{"key": "a", "effect": "NoSchedule"}]),
                task("k8s_drain", name=ns, state="cordon"),
            ]
        ),
        "Drain": Use([task("k8s_drain", name=ns, delete_options=drained)]),
        "Decide a certificate request": Use([task("k8s_certificate", name=ns, state="approved")]),
        "Deploy a Helm release": Use(
            [helm(chart_ref=chart), helm(state="absent"), helm(chart_ref=chart), helm(chart_ref=chart, values={"a": 1})]
        ),
        "See or correct its drift": Use(
            [
                here("k8s", definition=config_map("release", {"values": "edited"})),
                helm(chart_ref=chart, values={"a": 1}, drift="correct"),
            ]
        ),
        "Also recover a stuck release": Use(
            [helm("stuck", chart_ref=chart, recover_pending_after="1s")], also=("Deploy a Helm release",)
        ),
        "Also upgrade a chart's CRDs": Use(
            [helm("defining", chart_ref=full_chart, upgrade_crds=True)], also=("Deploy a Helm release",)
        ),
        "Also run a chart's tests, which waits": Use(
            [helm("tested", chart_ref=full_chart, skip_crds=True, test=True)], also=("Deploy a Helm release", "Wait")
        ),
    }


def rules(row, kind):
    """Yield the scope and the rule of each clause, such as "`get`, `list` on `pods`"."""
    for clause in NEEDS[row].split("; "):
        clause = re.sub(r"the kind's `(\w+)`", rf"`{kind}/\1`", clause).replace("the kind", f"`{kind}`")
        verbs, resources = (re.findall(r"`(.*?)`", part) for part in clause.split(" on "))
        is_wide = "in all namespaces" in clause or resources[0].startswith(CLUSTER_WIDE)
        yield "ClusterRole" if is_wide else "Role", {"apiGroups": ["*"], "resources": resources, "verbs": verbs}


def roles(user, row, use, ns):
    granted = [entry for one in (row, *use.also) for entry in rules(one, use.kind)]
    for scope in {scope for scope, _ in granted}:
        head = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": user, "labels": {"test": ns}}}
        yield {**head, "kind": scope, "rules": [rule for its_scope, rule in granted if its_scope == scope]}
        role = {"apiGroup": RBAC, "kind": scope, "name": user}
        yield {**head, "kind": f"{scope}Binding", "roleRef": role, "subjects": [{"kind": "User", "name": user}]}


def install_as_if_killed(kube, chart):
    install = [programs.helm("4") / "helm", "install", "stuck", chart, f"--namespace={kube.namespace}"]
    subprocess.run(install, env=kube.environment, capture_output=True, check=True)
    record = kube.get("secret", "sh.helm.release.v1.stuck.v1")
    release = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(record["data"]["release"]))))
    release["info"]["status"] = record["metadata"]["labels"]["status"] = "pending-install"
    record["stringData"] = {"release": base64.b64encode(gzip.compress(json.dumps(release).encode())).decode()}
    kube("replace", "--filename=-", stdin=json.dumps(record))


def acting_as(user):
    return {"environment": {"K8S_AUTH_IMPERSONATE_USER": user}}


class TestUsersWithJustOneRow:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube, ns = stage.kube, stage.ns
        server = container(command=["httpd", "-f", "-p", "80", "-h", "/etc"])
        unschedulable = deployment("idle", container(resources={"requests": {"cpu": "1000"}}))
        chart = write_chart(stage.directory / "chart")
        hook = pod("test", container(script="true"), restartPolicy="Never")
        hook["metadata"]["annotations"] = {"helm.sh/hook": "test"}
        more = {"crds/widgets.yaml": json.dumps(crd(stage.group)), "templates/test.yaml": json.dumps(hook)}
        full_chart = write_chart(stage.directory / "full", more)
        install_as_if_killed(kube, chart)
        tasks, grants = {}, []
        for number, (row, use) in enumerate(uses(ns, chart, full_chart).items()):
            user = f"{ns}-{number}"
            grants += roles(user, row, use, ns)
            tasks[f"{row}, refused"] = use.tasks[0] | acting_as("nobody") | FAILS
            tasks.update({f"{row}, {index}": step | acting_as(user) for index, step in enumerate(use.tasks)})
        kube.create(*grants, config_map("old"), unschedulable, deployment("web", server))
        kube.create(service("web", selector={"app": "web"}), signing_request(ns, f"{stage.group}/manual"))
        start(kube, pod("p"))
        with node_without_kubelet(kube):
            kube.create(pod("drained", nodeName=ns))
            yield stage.run(tasks)
        kube("delete", "clusterroles,clusterrolebindings,certificatesigningrequests", f"--selector=test={ns}")

    @pytest.mark.parametrize("row", NEEDS)
    def test_the_row_is_enough(self, results, row):
        ran = [result for name, result in results.items() if re.fullmatch(rf"{row}, \d+", name)]
        assert ran
        assert not re.search("(?i)forbid|may not|cannot", " ".join(map(warnings_of, ran)))

    @pytest.mark.parametrize("row", NEEDS)
    def test_a_user_without_it_is_refused(self, results, row):
        assert re.search(r'User \\?"nobody\\?" cannot', results[f"{row}, refused"]["msg"])

    def test_nothing_is_skipped_for_lack_of_a_permission(self, results):
        assert [member["name"] for member in results["Prune or uninstall a set, 1"]["pruned"]] == ["b"]
        assert [member["name"] for member in results["Prune or uninstall a set, 2"]["pruned"]] == ["a"]
        assert "1 Pod(s) deleted" in results["Drain, 0"]["result"]
        assert "pending-install" in warnings_of(results["Also recover a stuck release, 0"])
        assert results["Also upgrade a chart's CRDs, 0"]["crds"]
        assert results["See or correct its drift, 1"]["changed"]
