"""What a wait or a validation costs does not grow with the square of its input."""

import threading

import pytest

from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map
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
