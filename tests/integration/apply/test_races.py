"""Ten forks on one object, and a run that is killed."""

import base64
import gzip
import json
import os
import random
import signal

import pytest

from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, deployment, secret
from tests.support.playbook import task

OWN_KEY = "{{ {'kind': 'ConfigMap', 'metadata': {'name': 'c'}, 'data': {inventory_hostname: 'x'} } }}"
ALL_KEYS = {f"h{number}" for number in range(10)}


@pytest.mark.both_paths
def test_forks_that_create_one_object_lose_no_key(ten_forks, kube, proxy, ns):
    proxy.rules.append(Rule("delay", method="POST", seconds=2, times=10))
    assert ten_forks(task("k8s", definition=OWN_KEY, namespace=ns, kubeconfig=proxy.kubeconfig)) == 10
    assert set(kube.get("configmap", "c")["data"]) == ALL_KEYS


@pytest.mark.both_paths
def test_forks_that_patch_one_object_lose_no_value(ten_forks, kube, proxy, ns):
    kube.create(config_map("c", dict.fromkeys(ALL_KEYS, "old")))
    proxy.rules.append(Rule("delay", method="PATCH", seconds=1, times=10))
    assert ten_forks(task("k8s", definition=OWN_KEY, namespace=ns, kubeconfig=proxy.kubeconfig)) == 10
    assert kube.get("configmap", "c")["data"] == dict.fromkeys(ALL_KEYS, "x")


@pytest.mark.both_paths
def test_of_forks_that_delete_one_object_one_reports_a_change(ten_forks, kube, proxy, ns):
    kube.create(config_map("c"))
    proxy.rules.append(Rule("delay", method="DELETE", seconds=2, times=10))
    delete = task("k8s", kind="ConfigMap", name="c", state="absent", namespace=ns, kubeconfig=proxy.kubeconfig)
    assert ten_forks(delete) == 1


def test_same_change_is_reported_once(ten_forks, kube, proxy, ns):
    kube.create(config_map("c"))
    proxy.rules.append(Rule("delay", method="PATCH", seconds=1, times=10))
    assert (
        ten_forks(task("k8s", definition=config_map("c", {"a": "2"}), namespace=ns, kubeconfig=proxy.kubeconfig)) == 1
    )


def test_apply_keeps_a_container_added_in_the_meantime(play, kube, proxy, ns):
    kube.apply(deployment("d", replicas=0))
    proxy.rules.append(Rule("delay", method="PATCH", seconds=4, times=1))
    apply = task(
        "k8s",
        definition=deployment("d", container(image="new"), replicas=0),
        namespace=ns,
        apply=True,
        kubeconfig=proxy.kubeconfig,
    )
    with play.start(play.write({"tasks": [apply]})) as running:
        eventually(lambda: any(method == "PATCH" for method, *_ in proxy.log))
        kube(
            "patch",
            "deployment",
            "d",
            "--patch",
            '{"spec": {"template": {"spec": {"containers": [{"name": "mesh", "image": "m"}]}}}}',
        )
        assert running.wait() == 0
    assert {c["image"] for c in kube.get("deployment", "d")["spec"]["template"]["spec"]["containers"]} == {"new", "m"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_killed_run_ends_as_an_undisturbed_one(play, kube, proxy, ns, seed):
    def applying(documents, **options):
        return task(
            "k8s", definition=documents, namespace=ns, apply=True, prune={"name": "set", "namespace": ns}, **options
        )

    def state():
        items = kube.get("configmaps,secrets")["items"]
        # The record holds UIDs, which differ from run to run. It must name each member with its present one.
        (record,) = (item for item in items if item["metadata"]["name"] == "set")
        rows = json.loads(gzip.decompress(base64.b64decode(record["data"]["inventory"])))
        uids = {item["metadata"]["name"]: item["metadata"]["uid"] for item in items}
        record["data"] = [(name, uid == uids.get(name)) for _, _, name, uid in rows]
        return {
            item["metadata"]["name"]: (
                item.get("data"),
                item["metadata"].get("labels"),
                item["metadata"].get("annotations"),
            )
            for item in items
        }

    old = [config_map(f"c{number}", {"v": "old", "gone": "1"}) for number in range(100)]
    new = [config_map(f"c{number}", {"v": "new"}) for number in range(50, 200)]
    new += [secret(f"s{number}", a="b") for number in range(50)]
    play(applying(old), applying(new, kubeconfig=proxy.kubeconfig))
    undisturbed, requests = state(), len(proxy.log)
    play(applying(old))
    proxy.rules.append(Rule("reset_after", skip=random.Random(seed).randrange(requests - 5), times=1))
    proxy.rules.append(Rule("hang", skip=proxy.rules[0].skip))
    with play.start(
        play.write({"tasks": [applying(new, kubeconfig=proxy.kubeconfig)]}), start_new_session=True
    ) as running:
        eventually(lambda: proxy.rules[0].times == 0)
        workers = open(f"/proc/{running.pid}/task/{running.pid}/children").read().split()  # noqa: SIM115
        for pid in (running.pid, *map(int, workers)):
            os.kill(pid, signal.SIGKILL)
    play(applying(new))
    assert state() == undisturbed
