"""Every module gives the same result inside the worker, as a process of its own, and under Mitogen."""

import json
import re
from collections import namedtuple

import pytest

from devel import programs
from devel.ssh import mitogen_environment
from devel.workspace import CHECKOUT
from tests.integration.helm.helpers import write_chart, write_plugin
from tests.support.objects import config_map, container, deployment, pod, secret
from tests.support.playbook import CHECK, DIFF, FAILS, task
from tests.support.pods import IDLE, start
from tests.support.stage import open_stage

pytestmark = [pytest.mark.pods, pytest.mark.xdist_group("equal-paths")]

PATHS = {
    "worker": lambda: {},
    "ordinary": lambda: {"KUBERNETES_CORE_FAST_PATH": "false"},
    "mitogen": mitogen_environment,
    "ssh": lambda: {},
}
# These differ between any two runs. `ansible_parsed` is a mark that ansible-core 2.22 leaves on a process's result.
VOLATILE_KEYS = {"ansible_parsed", "duration", "elapsed", "managedFields", "resourceVersion", "uid"}
VOLATILE_TEXT = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[^\"\\]*"  # a time
    r"|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT|\\\"[0-9a-f]+-[0-9a-f]+\\\""  # HTTP's dates and entity tags
    r"|LAST DEPLOYED: [^\"\\]*"
    r"|DIRECTORY/home/\.ansible/tmp/[\w./-]+"  # a private file
)
Run = namedtuple("Run", "results output")
BRACES = "{{ '{{ 1 + 1 }}' }}"


def tasks(ns, node):
    here = {"namespace": ns}
    in_pod = {"pod": "p", **here}
    workload = {"kind": "Deployment", "name": "d", **here}
    release = {"name": "r", **here}
    without_times = {"hidden_fields": ["metadata.managedFields"]}
    mistyped = {**config_map("mistyped"), "dat": {"braces": BRACES}}
    new_image = [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "localhost/other:1"}]
    return {
        "k8s creates": task("k8s", definition=config_map("c", {"a": BRACES, "b": "admin"}), **here),
        "debug of braces": task("ansible.builtin.debug", msg="{{ r0.result.data.a }}"),
        "k8s predicts": task("k8s", definition=config_map("c", {"a": "2"}), **without_times, **here) | CHECK | DIFF,
        "k8s warns": task("k8s", definition=[secret("s", a="b"), mistyped], apply=True, **here) | DIFF,
        "k8s is refused": task("k8s", definition=config_map("bad", {"a": 1}), **here) | FAILS,
        "k8s has a bad argument": task("k8s", kind="cm", name="c", state="wrong", **here) | FAILS,
        "k8s has an alias too": task("k8s", kind="cm", name="c", api="v1", api_version="v1", **here),
        "k8s waits": task("k8s", definition=deployment("d", replicas=0), wait=True, **here),
        "k8s_info loops": task("k8s_info", kind="cm", name="{{ item }}", password="ConfigMap", **here)
        | {"loop": ["c", "none"]},
        "k8s_cluster_info": task("k8s_cluster_info"),
        "k8s_config": task("k8s_config", name="made", literals={"a": "1"}, **here) | DIFF,
        "k8s_service": task(
            "k8s_service", name="s", ports=[{"port": 80}], definition={"spec": {"clusterIP": "None"}}, **here
        ),
        "k8s_json_patch": task("k8s_json_patch", patch=new_image, wait=True, **workload),
        "k8s_rollout_info": task("k8s_rollout_info", **workload),
        "k8s_rollback": task("k8s_rollback", **workload) | CHECK,
        "k8s_scale": task("k8s_scale", replicas=1, **workload) | CHECK,
        "k8s_rollout": task("k8s_rollout", state="paused", **workload) | CHECK,
        "k8s_cp to the pod": task("k8s_cp", local_path="chart", remote_path="/tmp", **in_pod),
        "k8s_cp from the pod": task("k8s_cp", state="from_pod", remote_path="/tmp/chart", local_path="back", **in_pod),
        "k8s_exec": task("k8s_exec", command="sh -c 'cat; echo said >&2; exit 3'", stdin="é\n", **in_pod) | FAILS,
        "k8s_log": task("k8s_log", name="p", **here),
        "k8s_metadata": task("k8s_metadata", kind="cm", name="c", labels={"a": "b"}, **here) | DIFF,
        "k8s_certificate": task("k8s_certificate", signer_name="example.test/none", requestors=["a"], state="denied"),
        "k8s_run": task("k8s_run", image="localhost/busybox:1", argv=["true"], **here) | CHECK,
        "k8s_uri": task("k8s_uri", kind="Pod", name="p", port=8080, path="/hostname", **here),
        "k8s_port_forward": task("k8s_port_forward", kind="Pod", name="p", port=8080, **here) | CHECK,
        "k8s_taint": task("k8s_taint", name=node, taints=[{"key": "k", "effect": "NoSchedule"}]),
        "k8s_drain": task("k8s_drain", name=node) | CHECK,
        "kubeconfig": task("kubeconfig", path="made.kubeconfig", users=[{"name": "u", "user": {"token": "t0ken"}}]),
        "helm installs": task("helm", chart_ref="./chart", values={"a": 1}, **release) | DIFF,
        "helm fails": task("helm", chart_ref="./none", **release) | FAILS,
        "helm_releases": task("helm_releases", releases=[{**release, "chart_ref": "./chart"}]) | DIFF,
        "helm_info": task("helm_info", **release),
        "helm_rollback": task("helm_rollback", to_revision=1, **release),
        "helm_template": task("helm_template", chart_ref="./chart"),
        "helm_plugin": task("helm_plugin", plugin_path="./plugin"),
        "helm_plugin_info": task("helm_plugin_info"),
        "helm_repository": task("helm_repository", name="none", state="absent"),
        "helm_pull": task("helm_pull", chart_ref="unknown/chart", destination="pulled") | FAILS,
        "helm_registry_auth": task("helm_registry_auth", host="registry.invalid", username="u", password="pa55")
        | CHECK,
    }


NAMES = list(tasks("ns", "node"))


def without_volatile(value):
    if isinstance(value, list):
        return [without_volatile(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: without_volatile(item) for key, item in value.items() if key not in VOLATILE_KEYS}
    if kept.get("kind") == "Deployment":
        kept.pop("status", None)  # Its controller writes it in several steps.
    return kept


def comparable(results, box):
    text = json.dumps(results).replace(str(box.directory), "DIRECTORY").replace(box.ns, "NAMESPACE")
    results = without_volatile(json.loads(VOLATILE_TEXT.sub("", text)))
    # Other tests add and remove kinds, and the node controller marks a node that has no kubelet.
    results["k8s_cluster_info"]["apis"] = results["k8s_cluster_info"]["apis"]["v1"]
    del results["k8s_cluster_info"]["version"]["client"]  # The SSH host has no kubernetes package.
    node = results["k8s_taint"]["result"]
    results["k8s_taint"]["result"] = [taint for taint in node["spec"]["taints"] if taint["key"] == "k"]
    return results


def over_ssh(box, host, variables):
    """Return the keywords of a play whose modules run on that host, with the box's directory and environment."""
    python = box.directory / "python"
    python.write_text(f'#!/bin/sh\ncd {box.directory} && exec {host["ansible_python_interpreter"]} "$@"\n')
    python.chmod(0o755)
    environment = {name: box.play.environment[name] for name in ("HOME", "PATH", "KUBECONFIG")}
    return {
        "hosts": "node",
        "vars": {**host, "ansible_python_interpreter": python},
        "environment": {**environment, **variables},
        "args": ["-vvv", "--inventory=node,"],
    }


@pytest.fixture(scope="module")
def run(request, cluster, tmp_path_factory, unavailable):
    """Call it with a path to get the results by name, and what the playbook printed."""
    if cluster.why_no_pods:
        unavailable(f"needs running pods: {cluster.why_no_pods}")

    def on(path):
        with open_stage(cluster, tmp_path_factory.mktemp("stage"), tools=[programs.helm("4")]) as box:
            write_chart(box.directory / "chart")
            write_plugin(box.directory / "plugin", "hello", "1.0.0")
            start(box.kube, pod("p", container(script=f"httpd -p 8080 -h /etc; echo started; {IDLE}")))
            node = {"name": box.ns, "labels": {"kubernetes.io/os": "none"}}
            box.kube.create({"apiVersion": "v1", "kind": "Node", "metadata": node})
            try:
                variables = {**PATHS[path](), "K8S_AUTH_PASSWORD": "admin"}
                keywords = {"args": ["-vvv"]}
                if path == "ssh":
                    keywords = over_ssh(box, request.getfixturevalue("bare_host"), variables)
                results = box.play.named(tasks(box.ns, box.ns), env=variables, **keywords)
            finally:
                box.kube("delete", "node", box.ns)
            return Run(comparable(results, box), box.play.output)

    return on


@pytest.fixture(scope="module")
def worker(run):
    return run("worker")


@pytest.fixture(scope="module", params=["ordinary", "mitogen", pytest.param("ssh", marks=pytest.mark.slow)])
def other(request, run):
    return run(request.param)


def test_every_module_is_compared():
    used = {name for step in tasks("ns", "node").values() for name in step}
    modules = {f"kubernetes.core.{path.stem}" for path in (CHECKOUT / "plugins/modules").glob("[a-z]*.py")}
    assert modules <= used


@pytest.mark.parametrize("name", NAMES)
def test_the_result_is_that_of_the_worker(worker, other, name):
    assert other.results[name] == worker.results[name]


def test_no_task_of_the_other_runs_was_in_the_worker(other):
    # `debug` gives no reason, and the loop gives two.
    assert len(re.findall("ordinary path, because", other.output)) == len(NAMES)


def test_only_unusual_arguments_leave_the_worker(worker):
    reasons = re.findall("ordinary path, because (.*)", worker.output)
    assert reasons == [
        "its arguments are not valid",
        "api_version is given under two names",
        "a copy of the worker would keep all of the play's variables in memory",
        "only AnsibleModule adds the owner and the mode of dest to a result",
    ]


def test_returned_text_is_not_rendered_again(worker):
    assert worker.results["debug of braces"]["msg"] == "{{ 1 + 1 }}"
