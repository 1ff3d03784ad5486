"""What a wait or a validation costs does not grow with the square of its input."""

import threading

import pytest

from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, crd
from tests.support.playbook import task

DONE = [{"path": "data.done"}]


def requests(proxy, fragment):
    return [path for _, path, _ in proxy.log if fragment in path]


def test_waiting_for_many_takes_one_list_and_one_watch(play, kube, proxy, ns):
    names = [f"c{number}" for number in range(30)]
    kube.create(*(config_map(name, labels={"set": "a"}) for name in names))

    def finish():
        eventually(lambda: requests(proxy, "watch=true"))
        kube.apply(*(config_map(name, {"done": "1"}, labels={"set": "a"}) for name in names))

    threading.Thread(target=finish, daemon=True).start()
    selection = {"kind": "ConfigMap", "namespace": ns, "label_selectors": ["set=a"], "kubeconfig": proxy.kubeconfig}
    play(task("k8s_info", **selection, wait=True, wait_fields=DONE, wait_sleep=60))
    assert (len(requests(proxy, "limit=")), len(requests(proxy, "watch=true"))) == (1, 1)


@pytest.mark.parametrize("target", [{"name": "c"}, {"label_selectors": ["set=a"]}], ids=["name", "selector"])
def test_a_watch_that_never_answers_is_backed_by_reads(play, kube, proxy, ns, target):
    kube.create(config_map("c", labels={"set": "a"}))
    proxy.rules.append(Rule("hang", path="watch=true"))

    def finish():
        eventually(lambda: requests(proxy, "watch=true"))
        kube("patch", "configmap", "c", "--patch", '{"data": {"done": "1"}}')

    threading.Thread(target=finish, daemon=True).start()
    waiting = {"wait": True, "wait_fields": DONE, "wait_sleep": 1, "wait_timeout": 300}
    step = task("k8s_info", kind="ConfigMap", namespace=ns, **target, **waiting, kubeconfig=proxy.kubeconfig)
    assert play.one(step | {"timeout": 25})["resources"][0]["data"]["done"] == "1"


def test_validate_asks_for_the_version_once(play, proxy, ns):
    documents = [config_map(name) for name in "abc"]
    play(task("k8s", definition=documents, namespace=ns, validate={"strict": True}, kubeconfig=proxy.kubeconfig))
    assert len(requests(proxy, "/version")) == 1


class TestDiscoveryOfARun:
    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, stage):
        stage.define(crd(stage.group))
        stage.proxy.rules.append(Rule(404, path="/roles"))

        def read(kind, api_version):
            where = {"namespace": stage.ns, "kubeconfig": stage.proxy.kubeconfig}
            return task("k8s_info", kind=kind, api_version=api_version, **where) | {"loop": [1, 2]}

        return stage.run(
            {
                "built in": read("Deployment", "apps/v1"),
                "not found": read("Role", "rbac.authorization.k8s.io/v1"),
                "custom": read("Widget", f"{stage.group}/v1"),
                "before": read("Job", "batch/v1"),
                "invalidate": task("k8s_cluster_info", kubeconfig=stage.proxy.kubeconfig),
                "after": read("Job", "batch/v1"),
            }
        )

    @pytest.mark.parametrize(
        ("group", "times"),
        [("apps", 1), ("rbac.authorization.k8s.io", 2), ("{custom}", 2), ("batch", 2)],
        ids=["built in", "after a 404", "custom", "after invalidate_cache"],
    )
    def test_how_often_a_group_is_asked_for(self, ran, stage, group, times):
        asked = [path for _, path, _ in stage.proxy.log]
        assert asked.count(f"/apis/{group.format(custom=stage.group)}/v1") == times


def test_a_large_list_is_compressed(play, kube, proxy, ns):
    kube.create(config_map("large", {"a": "x" * 500_000}))
    proxy.rules.append(Rule("cut", path="/configmaps", size=50_000))
    listed = play.one(task("k8s_info", kind="ConfigMap", namespace=ns, kubeconfig=proxy.kubeconfig))
    assert "x" * 500_000 in [one["data"].get("a") for one in listed["resources"]]
