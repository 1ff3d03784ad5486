import pytest

from tests.support.objects import config_map, secret
from tests.support.playbook import CHECK, DIFF, FAILS, task

LABEL = [{"op": "add", "path": "/metadata/labels", "value": {"a": "b"}}]


@pytest.mark.both_paths
def test_patching(play, kube, ns):
    kube.create(config_map("c"))
    target = {"kind": "ConfigMap", "name": "c", "namespace": ns}
    predicted, patched, again, refused, missing, unknown = play(
        task("k8s_json_patch", **target, patch=LABEL) | CHECK,
        task("k8s_json_patch", **target, patch=LABEL) | DIFF,
        task("k8s_json_patch", **target, patch=LABEL),
        task("k8s_json_patch", **target, patch=[{"op": "remove", "path": "/data/none"}]) | FAILS,
        task("k8s_json_patch", **{**target, "name": "none"}, patch=LABEL) | FAILS,
        task("k8s_json_patch", **{**target, "kind": "Nope"}, patch=LABEL) | FAILS,
    )
    assert predicted["changed"]
    assert patched["diff"]["after"]["metadata"]["labels"] == {"a": "b"}
    assert not again["changed"]
    assert "diff" not in again
    assert "method" not in again
    assert refused["msg"].startswith("Failed to patch existing object: ")
    assert refused["status"] == refused["error"] == 422
    assert missing["msg"].startswith("ConfigMap none: Failed to retrieve requested object: ")
    assert missing["status"] == 404
    assert unknown["msg"].startswith("Failed to find exact match for v1.Nope")


def test_waiting_keeps_fields_hidden(play, kube, ns):
    kube.create(secret("s", a="b"))
    options = {"kind": "Secret", "name": "s", "namespace": ns, "hidden_fields": ["data"], "wait": True, "patch": LABEL}
    waited, timed_out = play(
        task("k8s_json_patch", **options),
        task("k8s_json_patch", **options, wait_condition={"type": "Never"}, wait_timeout=0) | FAILS,
    )
    assert "data" not in waited["result"]
    assert "data" not in timed_out["result"]
    assert waited["duration"] == 0
    assert timed_out["msg"].startswith("Resource update timed out")
