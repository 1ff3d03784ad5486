import json

from tests.support.objects import crd, custom, deployment
from tests.support.playbook import CHECK, DIFF, FAILS, task


def test_status(play, kube, ns, group):
    kube.create(crd(group, status={}))
    kube("wait", "--for=condition=Established", f"crd/widgets.{group}")
    kube.create(custom(group, "ours", spec={"size": 1}), custom(group, "theirs", spec={"size": 1}))
    up = {"status": {"phase": "Up"}}
    kube("patch", f"widgets.{group}", "theirs", "--subresource=status", "--type=merge", "--patch", json.dumps(up))
    widget = {"api_version": f"{group}/v1", "kind": "Widget", "name": "ours", "namespace": ns, "subresource": "status"}
    down = [{"op": "replace", "path": "/status/phase", "value": "Down"}]
    predicted, written, again, patched, read, _, missing, lacking = play(
        task("k8s", **widget, definition=up) | CHECK,
        task("k8s", **widget, definition=up) | DIFF,
        task("k8s", **widget, definition=up),
        task("k8s_json_patch", **widget, patch=down),
        task("k8s_info", **widget),
        task(
            "k8s",
            **widget,
            definition=up,
            apply=True,
            server_side_apply={"field_manager": "m", "force_conflicts": True},
        ),
        task("k8s", **{**widget, "name": "missing"}, definition=up) | FAILS,
        task("k8s_info", kind="ConfigMap", namespace=ns, subresource="status") | FAILS,
    )
    assert predicted["changed"]
    assert written["diff"]["after"]["status"] == {"phase": "Up"}
    assert not again["changed"]
    assert patched["changed"]
    assert read["resources"][0]["status"] == {"phase": "Down"}
    assert missing["reason"] == "Not Found"
    assert lacking["msg"] == "v1.ConfigMap has no subresource status"
    ours, theirs = (kube.get(f"widgets.{group}", name) for name in ("ours", "theirs"))
    assert (ours["spec"], ours["status"]) == (theirs["spec"], theirs["status"])


def test_scale(play, kube, ns):
    kube.create(deployment("d", replicas=0, paused=True))
    target = {"kind": "Deployment", "name": "d", "namespace": ns, "subresource": "scale"}
    written, again, patched, read = play(
        task("k8s", **target, definition={"spec": {"replicas": 2}}),
        task("k8s", **target, definition={"spec": {"replicas": 2}}),
        task("k8s_json_patch", **target, patch=[{"op": "replace", "path": "/spec/replicas", "value": 3}]),
        task("k8s_info", **target),
    )
    assert written["changed"]
    assert not again["changed"]
    assert patched["changed"]
    assert (read["resources"][0]["kind"], read["resources"][0]["spec"]) == ("Scale", {"replicas": 3})
    assert kube.get("deployment", "d")["spec"]["replicas"] == 3


def test_token(play, kube, proxy, ns):
    kube("create", "serviceaccount", "bot")
    account = {"kind": "ServiceAccount", "name": "bot", "namespace": ns, "subresource": "token"}
    predicted, issued = play(
        task("k8s", **account, kubeconfig=proxy.kubeconfig) | CHECK,
        task("k8s", **account, definition={"spec": {"expirationSeconds": 700}}),
    )
    assert predicted["changed"]
    assert "status" not in predicted["result"]
    assert {method for method, *_ in proxy.log} == {"GET"}
    assert issued["result"]["spec"]["expirationSeconds"] == 700
    review = {
        "apiVersion": "authentication.k8s.io/v1",
        "kind": "TokenReview",
        "spec": {"token": issued["result"]["status"]["token"]},
    }
    answer = json.loads(kube("create", "--filename=-", "--output=json", stdin=json.dumps(review)))
    assert answer["status"]["user"]["username"] == f"system:serviceaccount:{ns}:bot"
