"""After a task that changed nothing, a dry run beside the read stands in for the patch, and misses no change."""

import pytest

from tests.support.faultproxy import Rule
from tests.support.objects import config_map, secret, service
from tests.support.playbook import CHECK, FAILS, command, task, warnings_of

SERVER_SIDE = {"apply": True, "server_side_apply": {"field_manager": "m"}}
TCP, UDP = {"name": "tcp", "port": 53, "protocol": "TCP"}, {"name": "udp", "port": 53, "protocol": "UDP"}


@pytest.fixture
def write(proxy, ns):
    return lambda document, **more: task("k8s", definition=document, namespace=ns, kubeconfig=proxy.kubeconfig, **more)


@pytest.fixture
def after_no_change(play, write):
    """Run the preparations, and then each step after a task that changes nothing. Return the steps' results."""

    def run(preparations, *steps):
        quiet = write(config_map("quiet"))
        results = play(*preparations, quiet, *(each for step in steps for each in (quiet, step)))
        return results[len(preparations) + 2 :: 2]

    return run


def requests_for(proxy, name):
    return [f"{method} dry" if "dryRun" in path else method for method, path, _ in proxy.log if f"/{name}" in path]


def test_an_unchanged_object_costs_a_read_and_a_dry_run(after_no_change, write, kube, proxy):
    plain, applied = write({**config_map("plain"), "typo": 1}), write(config_map("applied"), **SERVER_SIDE)
    results = after_no_change([plain, applied], plain, plain | CHECK, applied)
    assert [result["changed"] for result in results] == [False, False, False]
    assert results[0]["result"]["metadata"]["uid"] == kube.get("configmap", "plain")["metadata"]["uid"]
    assert 'unknown field "typo"' in warnings_of(results[0])
    assert sorted(requests_for(proxy, "plain")[1:]) == ["GET", "GET", "PATCH dry", "PATCH dry"]
    assert sorted(requests_for(proxy, "applied")[2:]) == ["GET", "PATCH dry"]


def test_what_differs_is_written(after_no_change, write, kube):
    results = after_no_change(
        [write(config_map("edited")), write(service("dns", UDP)), write(secret("s", A="1", B="2"), **SERVER_SIDE)],
        write(config_map("edited", {"b": "checked"})) | CHECK,
        write(config_map("edited", {"a": "new"})),
        write(config_map("created"), **SERVER_SIDE),
        # The server's own merge would change nothing in these two.
        write(service("dns", TCP, UDP)),
        write(secret("s", A="1"), **SERVER_SIDE),
    )
    assert [result["changed"] for result in results] == [True] * 5
    assert kube.get("configmap", "edited")["data"] == {"a": "new"}
    assert kube.get("configmap", "created")["data"] == config_map("created")["data"]
    assert {port["protocol"] for port in kube.get("service", "dns")["spec"]["ports"]} == {"TCP", "UDP"}
    assert list(kube.get("secret", "s")["data"]) == ["A"]


def test_a_refused_trial_decides_nothing(after_no_change, write, proxy):
    proxy.rules += [Rule(400, "PATCH", "/no-trial.*dryRun"), Rule(403, "PATCH", "/forbidden")]
    steps = [write(config_map(name)) for name in ("no-trial", "forbidden")]
    tried, forbidden = after_no_change(steps, steps[0], steps[1] | FAILS)
    assert not tried["changed"]
    assert requests_for(proxy, "no-trial")[-1] == "PATCH"
    assert "Failed to patch object" in forbidden["msg"]


def test_an_object_that_is_being_deleted_is_still_awaited(after_no_change, write, ns):
    held = write(config_map("held", finalizers=["example.test/hold"]))
    delete = command("kubectl", "delete", "configmap", "held", f"--namespace={ns}", "--wait=false")
    (result,) = after_no_change([held, delete], write(config_map("held"), wait_timeout=0) | FAILS)
    assert "is being deleted" in result["msg"]
