"""Every module and plugin gets marked secrets, and succeeds, fails and times out at -vvvv --diff."""

import base64
import contextlib
import json
import os
import threading
from pathlib import Path

import pytest
import yaml

from devel import programs
from devel.workspace import CHECKOUT
from tests.support.faultproxy import Rule
from tests.support.objects import deployment, pod, secret
from tests.support.playbook import task

MARK = "m4rked"


@contextlib.contextmanager
def command_lines():
    """Gather the arguments of every process that lives while the block runs."""
    seen, done = set(), threading.Event()

    def gather():
        while not done.wait(0.01):
            for pid in filter(str.isdecimal, os.listdir("/proc")):
                with contextlib.suppress(OSError):
                    seen.add(Path(f"/proc/{pid}/cmdline").read_text(errors="replace"))

    threading.Thread(target=gather, daemon=True).start()
    try:
        yield seen
    finally:
        done.set()


def kubernetes_tasks(ns):
    workload = {"kind": "Deployment", "name": "d", "namespace": ns}
    in_pod = {"pod": "p", "namespace": ns}
    closed_port = {"kind": "Pod", "name": "p", "namespace": ns, "port": 1}
    registry = {"username": "me", "password": f"{MARK}-registry"}
    return {
        "k8s": {"src": "secret.yml", "namespace": ns, "apply": True, "hidden_fields": ["data", "metadata.annotations"]},
        "k8s_certificate": {"signer_name": "example.test/none", "requestors": ["none"], "state": "denied"},
        "k8s_cluster_info": {},
        "k8s_config": {"name": "c", "namespace": ns, "literals": {"a": f"{MARK}-literal"}, "docker_registry": registry},
        "k8s_cp": {**in_pod, "content": "x", "remote_path": "/tmp/x"},
        "k8s_drain": {"name": "node-1", "state": "uncordon"},
        "k8s_exec": {**in_pod, "command": "true"},
        "k8s_info": workload,
        "k8s_json_patch": {**workload, "patch": []},
        "k8s_log": {"name": "p", "namespace": ns},
        "k8s_metadata": {"kind": "Secret", "name": "s", "namespace": ns, "labels": {"a": "b"}},
        "k8s_port_forward": {**closed_port, "timeout": 0.1},
        "k8s_rollback": {**workload, "to_revision": 1},
        "k8s_rollout": {**workload, "state": "resumed"},
        "k8s_rollout_info": workload,
        "k8s_run": {"namespace": ns, "image": "localhost/busybox:1", "argv": ["true"], "env": {"A": f"{MARK}-env"}},
        "k8s_scale": {**workload, "replicas": 0},
        "k8s_service": {"name": "s", "namespace": ns, "ports": [{"port": 80}]},
        "k8s_taint": {"name": "node-1", "taints": [], "state": "absent"},
        "k8s_uri": {**closed_port, "headers": {"X-Key": f"{MARK}-header"}, "body": f"{MARK}-body", "status_code": [-1]},
    }


def other_tasks(ns, login):
    nowhere = {"username": "me", "password": f"{MARK}-password"}
    release = {"name": "r", "namespace": ns, **login}
    return {
        "helm": {**release, "chart_ref": "./chart"},
        "helm_releases": {"releases": [{**release, "chart_ref": "./chart"}]},
        "helm_info": release,
        "helm_rollback": {**release, "to_revision": 1},
        "helm_plugin": {"plugin_name": "none", "state": "absent", **login},
        "helm_plugin_info": login,
        "helm_template": {"chart_ref": "./chart"},
        "helm_pull": {
            "chart_ref": "c",
            "repo_url": "http://{{ refusing }}",
            "destination": "pulled",
            **nowhere,
        },
        "helm_repository": {"name": "r", "url": "http://{{ refusing }}", **nowhere, **login},
        "helm_registry_auth": {"host": "{{ refusing }}", "plain_http": True, **nowhere},
        "kubeconfig": {"path": "home/none/config", "users": [{"name": "u", "user": {"token": f"{MARK}-token"}}]},
    }


@pytest.mark.pods
@pytest.mark.both_paths
def test_no_secret_is_shown_or_left(play, kube, ns, cluster, proxy, tmp_path):
    kube.create(pod("p"), deployment("d", replicas=0))
    (tmp_path / "secret.yml").write_text(json.dumps(secret("s", a=f"{MARK}-value")))
    (tmp_path / "chart/templates").mkdir(parents=True)
    (tmp_path / "chart/Chart.yaml").write_text("apiVersion: v2\nname: chart\nversion: 1.0.0\n")
    (tmp_path / "chart/templates/c.yaml").write_text("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: chart}\n")
    (tmp_path / "kustomization.yaml").write_text("resources: [missing.yml]\n")
    proxy.rules += [Rule(401, path="index.yaml|/v2/"), Rule("hang")]
    good = yaml.safe_load(cluster.kubeconfig.read_text())
    good["users"].append({"name": "spare", "user": {"token": f"{MARK}-spare", "password": f"{MARK}-spare-password"}})
    good["contexts"].append({"name": "refused", "context": {"cluster": "test", "user": "spare"}})
    (tmp_path / "source.pods.yml").write_text(
        json.dumps({"plugin": "kubernetes.core.pods", "kubeconfig": good, "namespaces": [ns]})
    )
    kube("create", "serviceaccount", "admin")
    kube("create", "clusterrolebinding", ns, "--clusterrole=cluster-admin", f"--serviceaccount={ns}:admin")
    token = kube("create", "token", "admin").strip()
    works = {"kubeconfig": good, "api_key": token}
    headers = {"proxy_basic_auth": f"me:{MARK}-proxy"}
    logins = [
        {**works, "password": f"{MARK}-basic", "proxy_headers": headers},
        {**works, "context": "refused", "api_key": f"{MARK}-key"},
        {
            **works,
            "host": "http://cluster.invalid",
            "proxy": f"http://me:{MARK}-url@{{{{ refusing }}}}",
            "request_timeout": 0.2,
        },
    ]
    modules, others = kubernetes_tasks(ns), other_tasks(ns, works)
    assert {*modules, *others} == {path.stem for path in (CHECKOUT / "plugins/modules").glob("[a-z]*.py")}
    lookup = task(
        "ansible.builtin.debug", msg="{{ lookup('kubernetes.core.k8s', kind='Deployment', namespace=ns, **login) }}"
    )
    in_pod = {
        "ansible.builtin.raw": "true",
        "delegate_to": f"{ns}_p",
        "vars": {"ansible_kubectl_token": f"{MARK}-kubectl"},
    }
    tasks = [
        *(task(name, **options, **login) for login in logins for name, options in modules.items()),
        *(task(name, **options) for name, options in others.items()),
        *(task(name, **{**others[name], "api_key": f"{MARK}-key"}) for name in ("helm", "helm_info")),
        *(lookup | {"vars": {"login": login}} for login in logins),
        task("ansible.builtin.debug", msg="{{ lookup('kubernetes.core.kustomize', environment={'TOKEN': token}) }}"),
        in_pod,
        task("k8s", **works, unknown_option=1),
        task("k8s_info", **works, kind="Pod", name="never", namespace=ns, wait=True, wait_timeout=6) | {"timeout": 2},
    ]
    variables = {"refusing": f"127.0.0.1:{proxy.server_port}", "ns": ns, "token": f"{MARK}-kustomize"}
    # As JSON, where each task is one value: on a failure, Ansible quotes the lines around a YAML task.
    playbook = tmp_path / "playbook.json"
    playbook.write_text(
        json.dumps(
            [{"hosts": "localhost", "gather_facts": False, "ignore_errors": True, "vars": variables, "tasks": tasks}]
        )
    )
    path = f"{programs.helm('4')}:{play.environment['PATH']}"
    kube.wait_ready("pod/p")
    with command_lines() as arguments:
        assert play.run(playbook, "-vvvv", "--diff", "-i", "source.pods.yml", env={"PATH": path}).returncode == 0, (
            play.output
        )

    assert f"ok={len(tasks)} " in play.output
    # Two of the logins fail for every module, and 13 other tasks are meant to fail.
    assert f"ignored={2 * len(modules) + 13} " in play.output
    assert any("--kube" in line or "helm" in line for line in arguments)
    left = [
        file.read_text(errors="replace")
        for name in ("home", "tmp")
        for file in (tmp_path / name).rglob("*")
        if file.is_file()
    ]
    key = good["users"][0]["user"]["client-key-data"]
    parts_of_keys = key[40:100], base64.b64decode(key).decode()[30:80], token[-60:]
    for mark in (MARK, base64.b64encode(MARK.encode()).decode(), *parts_of_keys):
        assert [
            line[:500] for text in (play.output, *arguments, *left) for line in text.splitlines() if mark in line
        ] == []
