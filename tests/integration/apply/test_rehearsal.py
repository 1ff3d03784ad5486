"""A list and a dry run stand in for the requests of unchanged documents, and miss no change."""

import pytest

from tests.support.objects import config_map, deployment, secret, service
from tests.support.playbook import entries, task

MODES = {"apply": {"apply": True}, "server": {"apply": True, "server_side_apply": {"field_manager": "m"}}}
BOTH_KEYS = {"a": "1", "b": "2"}


def application(password="first", **data):
    maps = [config_map(f"c{number}", data.get(f"c{number}", BOTH_KEYS)) for number in range(32)]
    others = [service("web", {"port": 80}), deployment("web", replicas=0), secret("s", PASSWORD=password)]
    return [maps[0], *others, *maps[1:]]


@pytest.mark.parametrize("mode", MODES)
def test_only_edited_documents_are_written(play, kube, proxy, ns, mode):
    def write(documents, **more):
        return task("k8s", definition=documents, namespace=ns, **MODES[mode], **more)

    edits = {"c1": {"a": "1"}, "c9": {**BOTH_KEYS, "c": "3"}, "c15": {"a": "1", "b": "new"}}
    installed, again, edited = play(
        write(application()), write(application(), kubeconfig=proxy.kubeconfig), write(application("second", **edits))
    )
    assert not again["changed"]
    assert [entry["result"] for entry in entries(again)[4:]] == [entry["result"] for entry in entries(installed)[4:]]
    assert sum(method == "GET" and "/configmaps" in path for method, path, _ in proxy.log) == 2
    assert [entry["result"]["metadata"]["name"] for entry in entries(edited) if entry["changed"]] == ["s", *edits]
    assert {name: kube.get("configmap", name)["data"] for name in edits} == edits
