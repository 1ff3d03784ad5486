import pytest

from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, deployment, pod, service
from tests.support.playbook import CHECK, FAILS, task
from tests.support.pods import IDLE, start

pytestmark = pytest.mark.pods


def saying(name, text):
    return container(name, f"printf '{text}'; {IDLE}")


@pytest.fixture
def log(ns):
    return lambda **arguments: task("k8s_log", **{"namespace": ns, **arguments})


@pytest.mark.both_paths
def test_logs_of_pods(play, kube, log, ns):
    containers = saying("proxy", r"P\n"), saying("app", r"A\n")
    marked = pod("marked", *containers, initContainers=[container("init", "echo I")])
    marked["metadata"]["annotations"] = {"kubectl.kubernetes.io/default-container": "app"}
    start(kube, pod("one", saying("app", r"1\n2\ncaf\351\n"), labels={"in": ns}), marked, pod("two", *containers))
    last = "caf\ufffd\n"
    logs = {
        "whole": (log(name="one") | CHECK, f"1\n2\n{last}"),
        "tail": (log(name="one", kind="po", tail_lines=2, since_seconds=3600), f"2\n{last}"),
        "no lines": (log(name="one", tail_lines=0), ""),
        "any namespace": (log(label_selectors=[f"in={ns}"], namespace=None, tail_lines=1), last),
        "annotated container": (log(name="marked"), "A\n"),
        "init container": (log(name="marked", container="init"), "I\n"),
        "all containers": (log(name="marked", all_containers=True), "A\nP\n"),
    }
    failures = {
        "undecided": log(name="two") | FAILS,
        "absent": log(name="nopod") | FAILS,
        "stranger": log(name="one", container="other") | FAILS,
        "earlier": log(name="one", previous=True) | FAILS,
        "nowhere": log(name="one", namespace=None) | FAILS,
    }
    results = play.named({**{name: step for name, (step, _) in logs.items()}, **failures})
    messages = {name: results[name]["msg"] for name in failures}
    assert {name: results[name]["log"] for name in logs} == {name: text for name, (_, text) in logs.items()}
    assert results["whole"]["log_lines"] == ["1", "2", "caf\ufffd", ""]
    assert not any(result["changed"] for result in results.values())
    assert messages["undecided"].startswith(
        "Unable to retrieve log from Pod due to: a container name must be specified"
    )
    assert messages["absent"] == f"Pod {ns}/nopod not found."
    assert messages["stranger"] == "Unable to retrieve log from Pod due to: container other is not valid for pod one"
    assert "previous terminated container" in messages["earlier"]
    assert "set namespace" in messages["nowhere"]


class TestLogsOfOwners:
    @pytest.fixture(scope="class")
    @classmethod
    def failures(cls, stage):
        """The arguments of each task that must fail, and its message."""
        ns = stage.ns
        return {
            "no selector": (
                {"kind": "Service", "name": "manual"},
                f"Service {ns}/manual has no log, and no spec.selector by which to find its pods",
            ),
            "missing": ({"kind": "Service", "name": "none"}, f"Service {ns}/none not found."),
            "kind alone": (
                {"kind": "ConfigMap"},
                "name must be provided for resources that do not support the log subresource",
            ),
            "nothing": ({}, "name must be provided for resources that do not support namespaced base url"),
            "blank selector": (
                {"label_selectors": [""]},
                "name must be provided for resources that do not support namespaced base url",
            ),
            "name and selector": (
                {"name": "web", "label_selectors": ["a"]},
                "Only one of name or label_selectors can be provided",
            ),
            "no match": ({"label_selectors": ["a=b", "c"]}, f"No pods in namespace {ns} matched selector a=b,c"),
            "unknown kind": (
                {"kind": "Nonesuch", "name": "web"},
                "Failed to find exact match for v1.Nonesuch by [kind, name, singularName, shortNames]",
            ),
        }

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, failures):
        kube = stage.kube
        web = deployment("web", saying("app", r"web\n"))
        web["spec"]["selector"] = {
            "matchExpressions": [
                {"key": "app", "operator": "In", "values": ["web", "www"]},
                {"key": "app", "operator": "NotIn", "values": ["db"]},
                {"key": "app", "operator": "Exists"},
                {"key": "decoy", "operator": "DoesNotExist"},
            ]
        }
        start(kube, pod("a-decoy", saying("app", r"decoy\n"), labels={"app": "www", "decoy": "yes"}))
        kube.create(web, service("web", selector={"app": "web"}), service("manual"), config_map("plain"))
        eventually(lambda: kube("logs", "--selector=app=web", check=False))
        tasks = {kind: task("k8s_log", kind=kind, name="web", namespace=stage.ns) for kind in ("Deployment", "Service")}
        for name, (arguments, _) in failures.items():
            tasks[name] = task("k8s_log", **arguments, namespace=stage.ns) | FAILS
        return stage.run(tasks)

    @pytest.mark.parametrize("kind", ["Deployment", "Service"])
    def test_the_owners_selector_finds_the_pod(self, results, kind):
        assert results[kind]["log"] == "web\n"

    def test_each_failure_names_its_cause(self, results, failures):
        messages = {name: results[name]["msg"] for name in failures}
        assert messages == {name: message for name, (_, message) in failures.items()}
