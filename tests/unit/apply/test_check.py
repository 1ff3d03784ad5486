"""Which refusals of a dry run stand. The messages are those of a real server."""

import pytest

from tests.support.memory_api import MemoryServer, refusal
from tests.support.objects import config_map, crd, custom, deployment, pod, service
from tests.support.playbook import entries

POD = pod("p")
OVER_LIMIT = refusal(403, 'pods "p" is forbidden: maximum cpu usage per Container is 1, but limit is 2')
OVER_QUOTA = refusal(403, 'pods "p" is forbidden: exceeded quota: q, requested: pods=1, used: pods=1, limited: pods=1')
NO_ACCOUNT = refusal(403, 'error looking up service account ns/runner: serviceaccount "runner" not found')
NO_RIGHT = refusal(403, 'pods is forbidden: User "dev" cannot create resource "pods"')
NO_NAMESPACE = refusal(404, 'namespaces "ns" not found', kind="namespaces", name="ns")


def bare(kind, name, **metadata):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, **metadata}}


def on_port(name, port):
    return service(name, {"port": 80, "nodePort": port}, type="NodePort")


@pytest.mark.parametrize(
    ("earlier", "error", "passes"),
    [
        (bare("LimitRange", "l"), OVER_LIMIT, True),
        (bare("LimitRange", "l", namespace="elsewhere"), OVER_LIMIT, False),
        (bare("LimitRange", "unchanged"), OVER_LIMIT, False),
        (bare("LimitRange", "l"), NO_RIGHT, False),
        (bare("ResourceQuota", "q"), OVER_QUOTA, True),
        (bare("ServiceAccount", "runner"), NO_ACCOUNT, True),
        (bare("ServiceAccount", "run"), NO_ACCOUNT, False),
        (bare("ConfigMap", "runner"), NO_ACCOUNT, False),
        (bare("Namespace", "ns"), refusal(403, 'violates PodSecurity "restricted:latest"'), True),
        (bare("Namespace", "elsewhere"), refusal(403, 'violates PodSecurity "restricted:latest"'), False),
    ],
)
def test_a_refusal_that_an_earlier_document_may_lift(earlier, error, passes):
    server = MemoryServer(bare("LimitRange", "unchanged"))
    server.refusals["POST p"] = error
    result = server.task(earlier, POD, check=True)
    assert ("failed" not in result) == passes
    if passes:
        assert earlier["kind"] in entries(result)[1]["unchecked"]
        assert "could not check Pod ns/p" in server.warnings[0]
    assert server.task(POD, earlier, check=True)["failed"]


@pytest.mark.parametrize(
    ("documents", "warns"), [([bare("Namespace", "ns"), POD], False), ([config_map("c"), POD], True)]
)
def test_a_missing_namespace_warns_unless_the_task_creates_it(documents, warns):
    server = MemoryServer()
    server.refusals["POST p"] = NO_NAMESPACE
    entry = entries(server.task(*documents, check=True))[1]
    assert (entry["changed"], entry["unchecked"], bool(server.warnings)) == (
        True,
        "its namespace does not exist yet",
        warns,
    )


@pytest.mark.parametrize("spelling", ["Widget", "widgets"])
def test_a_kind_that_the_task_defines_needs_no_warning(spelling):
    server = MemoryServer()
    result = server.task(crd("a.test"), custom("a.test", "w", spelling), check=True)
    assert (entries(result)[1]["unchecked"], server.warnings) == ("its kind does not exist yet", [])


def test_a_malformed_document_that_the_server_cannot_judge_is_shown_as_it_is():
    server = MemoryServer()
    server.refusals["POST s"] = NO_NAMESPACE
    result = server.task({**bare("Service", "s"), "spec": {"ports": 80}}, check=True)
    assert result["result"]["spec"] == {"ports": 80}


def test_a_second_document_goes_by_the_first():
    edit = {**bare("ConfigMap", "c"), "data": {"b": "2"}}
    results = entries(MemoryServer().task(config_map("c"), edit, edit, check=True))
    assert [(entry["method"], entry["changed"]) for entry in results] == [
        ("create", True),
        ("update", True),
        ("update", False),
    ]


@pytest.mark.parametrize(
    ("earlier", "params", "refused"),
    [
        (deployment("operator", replicas=1), {"wait": True}, False),
        (deployment("operator", replicas=1), {}, True),
        (config_map("c"), {"wait": True}, True),
    ],
)
def test_preflight_allows_for_a_kind_that_an_awaited_operator_may_add(earlier, params, refused):
    result = MemoryServer().task(earlier, custom("a.test", "w"), preflight=True, wait_timeout=0, **params)
    assert ("refusals" in result) == refused


def test_two_services_cannot_have_one_port():
    server = MemoryServer()
    result = server.task(on_port("a", 30001), on_port("a", 30001), on_port("b", 30001), preflight=True)
    assert ["Service ns/a has the nodePort 30001 too" in one["msg"] for one in result["refusals"]] == [True]
    assert server.names == set()


@pytest.mark.parametrize(("port_of_a", "passes"), [(30002, True), (30001, False)])
def test_a_port_may_move_to_another_service(port_of_a, passes):
    server = MemoryServer(on_port("a", 30001))
    server.refusals["POST b"] = refusal(422, "provided port is already allocated")
    assert ("failed" not in server.task(on_port("a", port_of_a), on_port("b", 30001), check=True)) == passes
