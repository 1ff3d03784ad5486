import pytest

from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, deployment, pod, service
from tests.support.playbook import CHECK, FAILS, task
from tests.support.pods import IDLE, start
from tests.support.stage import both_paths

pytestmark = pytest.mark.pods


def saying(name, text):
    return container(name, f"printf '{text}'; {IDLE}")


@pytest.fixture
def log(ns):
    return lambda **arguments: task("k8s_log", **{"namespace": ns, **arguments})


@both_paths()
class TestLogsOfPods:
    LAST = "caf\ufffd\n"
    LOGS = {
        "whole": f"1\n2\n{LAST}",
        "tail": f"2\n{LAST}",
        "no lines": "",
        "any namespace": LAST,
        "annotated container": "A\n",
        "init container": "I\n",
        "all containers": "A\nP\n",
    }
    MESSAGES = {
        "undecided": "Unable to retrieve log from Pod due to: a container name must be specified",
        "stranger": "Unable to retrieve log from Pod due to: container other is not valid for pod one",
    }

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        containers = saying("proxy", r"P\n"), saying("app", r"A\n")
        marked = pod("marked", *containers, initContainers=[container("init", "echo I")])
        marked["metadata"]["annotations"] = {"kubectl.kubernetes.io/default-container": "app"}
        one = pod("one", saying("app", r"1\n2\ncaf\351\n"), labels={"in": stage.ns})
        start(stage.kube, one, marked, pod("two", *containers))

        def log(**arguments):
            return task("k8s_log", **{"namespace": stage.ns, **arguments})

        return stage.run(
            {
                "whole": log(name="one") | CHECK,
                "tail": log(name="one", kind="po", tail_lines=2, since_seconds=3600),
                "no lines": log(name="one", tail_lines=0),
                "any namespace": log(label_selectors=[f"in={stage.ns}"], namespace=None, tail_lines=1),
                "annotated container": log(name="marked"),
                "init container": log(name="marked", container="init"),
                "all containers": log(name="marked", all_containers=True),
                "undecided": log(name="two") | FAILS,
                "absent": log(name="nopod") | FAILS,
                "stranger": log(name="one", container="other") | FAILS,
                "earlier": log(name="one", previous=True) | FAILS,
                "nowhere": log(name="one", namespace=None) | FAILS,
            }
        )

    @pytest.mark.parametrize("name", LOGS)
    def test_the_options_choose_the_text(self, results, name):
        assert results[name]["log"] == self.LOGS[name]

    def test_the_lines_end_with_an_empty_one(self, results):
        assert results["whole"]["log_lines"] == ["1", "2", "caf\ufffd", ""]

    def test_reading_is_no_change(self, results):
        assert [name for name, result in results.items() if result["changed"]] == []

    def test_a_choice_of_containers_is_refused(self, results):
        assert results["undecided"]["msg"].startswith(self.MESSAGES["undecided"])

    def test_an_unknown_container_is_named(self, results):
        assert results["stranger"]["msg"] == self.MESSAGES["stranger"]

    def test_a_missing_pod_is_named(self, results, stage):
        assert results["absent"]["msg"] == f"Pod {stage.ns}/nopod not found."

    def test_a_container_that_never_restarted_has_no_previous_log(self, results):
        assert "previous terminated container" in results["earlier"]["msg"]

    def test_a_name_needs_a_namespace(self, results):
        assert "set namespace" in results["nowhere"]["msg"]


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
