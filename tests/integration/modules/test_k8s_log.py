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
    *logs, undecided, absent, stranger, earlier, nowhere = play(
        log(name="one") | CHECK,
        log(name="one", kind="po", tail_lines=2, since_seconds=3600),
        log(name="one", tail_lines=0),
        log(label_selectors=[f"in={ns}"], namespace=None, tail_lines=1),
        log(name="marked"),
        log(name="marked", container="init"),
        log(name="marked", all_containers=True),
        log(name="two") | FAILS,
        log(name="nopod") | FAILS,
        log(name="one", container="other") | FAILS,
        log(name="one", previous=True) | FAILS,
        log(name="one", namespace=None) | FAILS,
    )
    last = "caf\ufffd\n"
    assert [result["log"] for result in logs] == [f"1\n2\n{last}", f"2\n{last}", "", last, "A\n", "I\n", "A\nP\n"]
    assert logs[0]["log_lines"] == ["1", "2", "caf\ufffd", ""]
    assert not any(result["changed"] for result in logs)
    assert undecided["msg"].startswith("Unable to retrieve log from Pod due to: a container name must be specified")
    assert absent["msg"] == f"Pod {ns}/nopod not found."
    assert stranger["msg"] == "Unable to retrieve log from Pod due to: container other is not valid for pod one"
    assert "previous terminated container" in earlier["msg"]
    assert "set namespace" in nowhere["msg"]


def test_logs_of_owners(play, kube, log, ns):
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
    by_workload, by_service, *failures = play(
        log(kind="Deployment", name="web"),
        log(kind="Service", name="web"),
        log(kind="Service", name="manual") | FAILS,
        log(kind="Service", name="none") | FAILS,
        log(kind="ConfigMap") | FAILS,
        log() | FAILS,
        log(name="web", label_selectors=["a"]) | FAILS,
        log(label_selectors=["a=b", "c"]) | FAILS,
        log(kind="Nonesuch", name="web") | FAILS,
    )
    assert (by_workload["log"], by_service["log"]) == ("web\n", "web\n")
    assert [result["msg"] for result in failures] == [
        f"Service {ns}/manual has no log, and no spec.selector by which to find its pods",
        f"Service {ns}/none not found.",
        "name must be provided for resources that do not support the log subresource",
        "name must be provided for resources that do not support namespaced base url",
        "Only one of name or label_selectors can be provided",
        f"No pods in namespace {ns} matched selector a=b,c",
        "Failed to find exact match for v1.Nonesuch by [kind, name, singularName, shortNames]",
    ]
