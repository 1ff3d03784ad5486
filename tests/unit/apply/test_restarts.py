import contextlib
import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.memory_api import MemoryServer, refusal
from tests.support.objects import config_map, container, deployment
from tests.support.playbook import entries

ON = {"restart_on_config_change": True}
DIGESTS = "kubernetes.core/config-digests"
MODES = [{}, {"apply": True}, {"force": True}]


def password(value):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"password": value}}


def web(*containers, **pod):
    workload = deployment("web", *containers)
    workload["spec"]["template"]["spec"].update(pod)
    return workload


def variable(**source):
    return container(env=[{"name": "A", "valueFrom": source}])


BOTH = web(container(envFrom=[{"configMapRef": {"name": "c"}}, {"secretRef": {"name": "s"}}]))


def application(setting="1", secret="MQ==", workload=BOTH):
    return workload, config_map("c", {"a": setting}), password(secret)


def test_a_workload_that_a_selector_would_skip_is_not_touched():
    server = MemoryServer(*application())
    result = server.task(*application("2"), label_selectors=["tier=config"], **ON)
    assert (result["msg"], server.writes) == ("restart_on_config_change cannot be used with label_selectors", [])


def restarts(server, *documents, **params):
    before = copy.deepcopy(server.get("web")["spec"]["template"])
    result = server.task(*documents, **ON, **params)
    assert "failed" not in result, result
    after = entries(result)[0]["result"] if params.get("check") else server.get("web")
    return after["spec"]["template"] != before


@pytest.mark.parametrize(
    ("workload", "reads"),
    [
        (web(), ""),
        (web(imagePullSecrets=[{"name": "s"}]), ""),
        (web(volumes=[{"name": "v", "configMap": {"name": "s"}}]), ""),
        (web(volumes=[{"name": "v", "configMap": {"name": "c"}}]), "c"),
        (web(volumes=[{"name": "v", "secret": {"secretName": "s"}}]), "s"),
        (
            web(
                volumes=[
                    {"name": "v", "projected": {"sources": [{"configMap": {"name": "c"}}, {"secret": {"name": "s"}}]}}
                ]
            ),
            "cs",
        ),
        (web(variable(configMapKeyRef={"name": "c", "key": "a"})), "c"),
        (web(initContainers=[variable(secretKeyRef={"name": "s", "key": "password"})]), "s"),
        (BOTH, "cs"),
    ],
)
def test_what_pods_read(workload, reads):
    server = MemoryServer()
    server.task(*application(workload=workload), **ON)
    assert restarts(server, *application("2", workload=workload)) == ("c" in reads)
    assert restarts(server, *application("2", "Mg==", workload)) == ("s" in reads)


@pytest.mark.parametrize(
    "other", [config_map("c", labels={"a": "b"}), config_map("c", {"a": "2"}, namespace="elsewhere"), config_map("d")]
)
def test_what_is_no_change_of_its_configuration(other):
    server = MemoryServer()
    server.task(*application(), **ON)
    assert not restarts(server, BOTH, other)


def test_undoing_an_edit_by_hand_restarts():
    server = MemoryServer()
    server.task(*application(), **ON)
    server.task(config_map("c", {"a": "by hand"}))
    assert restarts(server, *application())


def test_a_workload_that_fails_after_its_baseline_counts_as_changed():
    server = MemoryServer(*application())
    server.refusals["PATCH c"] = refusal(403)
    assert server.task(*application("2"), **ON)["changed_objects"] == ["Deployment ns/web"]


def test_the_same_secret_gives_another_digest_in_another_cluster():
    def digests():
        server = MemoryServer()
        server.task(*application(), **ON)
        return server.get("web")["metadata"]["annotations"][DIGESTS].split()

    assert [one == other for one, other in zip(digests(), digests())] == [True, True, False]


def test_the_stored_format():
    """A workload that a release has annotated must not restart under a later one."""
    stored = "v1 ConfigMap/c=912dc6c9ad83cd42aed80bb96fcc352d Secret/s=a66f702947e6e24dfe447465c1b97f23"
    server = MemoryServer(*application())
    server.get("s")["metadata"]["uid"] = "uid"
    server.get("web")["metadata"]["annotations"] = {DIGESTS: stored}
    assert not server.task(*application(), **ON)["changed"]


class Killed(Exception):
    pass


def kill_after(server, count):
    def send(*arguments):
        if len(server.log) == count:
            raise Killed
        return MemoryServer.send(server, *arguments)

    server.send = send


@given(
    st.sampled_from(MODES),
    st.booleans(),
    st.lists(st.tuples(st.sampled_from("12"), st.sampled_from(["MQ==", "Mg=="]), st.none() | st.integers(0, 10))),
)
def test_pods_end_up_with_the_current_configuration_after_one_restart_at_most(mode, on_from_start, history):
    server, running = MemoryServer(), ("1", "MQ==")
    server.task(*application(), **mode, restart_on_config_change=on_from_start)
    for setting, secret, requests in history:
        documents, template = application(setting, secret), server.get("web")["spec"]["template"]
        is_new = (setting, secret) != running
        assert restarts(server, *documents, **mode, check=True) == is_new
        if requests is not None:
            kill_after(server, requests)
            with contextlib.suppress(Killed):
                server.task(*documents, **ON, **mode)
            del server.send
        stamped_already = server.get("web")["spec"]["template"] != template
        assert stamped_already + restarts(server, *documents, **mode) == is_new
        assert not server.task(*documents, **ON, **mode)["changed"]
        assert "kubernetes.core/config-baseline" not in server.get("web")["metadata"]["annotations"]
        running = setting, secret
