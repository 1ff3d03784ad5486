"""Ten forks on one object."""

import pytest

from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, deployment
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
