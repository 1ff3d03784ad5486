import base64

from tests.support.objects import config_map, job, secret, service, workload
from tests.support.playbook import CHECK, FAILS, task


def recreating(ns, definition, **options):
    return task("k8s", definition=definition, namespace=ns, recreate=True, **options)


def uid(kube, *what):
    return kube.get(*what)["metadata"]["uid"]


def suspended(script):
    definition = job("j", script)
    definition["spec"]["suspend"] = True
    return definition


def test_immutable_change_recreates(play, kube, ns):
    kube.create({**secret("s", a="old"), "immutable": True}, suspended("true"), config_map("c"))
    before = {name: uid(kube, name) for name in ("secret/s", "job/j", "configmap/c")}
    new = {**secret("s", a="new"), "immutable": True}
    predicted, recreated, again, new_job, mutable = play(
        recreating(ns, new) | CHECK,
        recreating(ns, new),
        recreating(ns, new),
        recreating(ns, suspended("false"), apply=True),
        recreating(ns, config_map("c", {"a": "2"})),
    )
    assert [result["method"] for result in (predicted, recreated, new_job)] == ["recreate"] * 3
    assert predicted["changed"]
    assert recreated["changed"]
    assert not again["changed"]
    assert mutable["method"] == "update"
    assert base64.b64decode(kube.get("secret", "s")["data"]["a"]) == b"new"
    assert [uid(kube, name) == old for name, old in before.items()] == [False, False, True]
    assert kube.get("job", "j")["spec"]["template"]["spec"]["containers"][0]["command"][-1] == "false"


def test_in_doubt_nothing_is_deleted(play, kube, ns):
    def claim(mode):
        spec = {"accessModes": [mode], "resources": {"requests": {"storage": "1Mi"}}}
        return {"kind": "PersistentVolumeClaim", "apiVersion": "v1", "metadata": {"name": "data"}, "spec": spec}

    def stateful(name):
        policy = {"whenDeleted": "Delete"}
        return workload("StatefulSet", "db", replicas=0, serviceName=name, persistentVolumeClaimRetentionPolicy=policy)

    kube.create({**secret("s", a="old"), "immutable": True}, suspended("true"), claim("ReadWriteOnce"), stateful("a"))
    kube.create(service("one"), service("two"))
    names = ("secret/s", "job/j", "pvc/data", "statefulset/db", "service/one")
    before = [uid(kube, name) for name in names]
    partial = {"kind": "Job", "metadata": {"name": "j"}, "spec": {"template": {"spec": {"hostname": "other"}}}}
    also_invalid = {**secret("s", a="new"), "metadata": {"name": "s", "labels": {"a": "not valid"}}}
    cases = {
        "Failed to patch object": also_invalid,
        "nothing was deleted: Job.batch": partial,
        "never deletes a PersistentVolumeClaim": claim("ReadWriteMany"),
        "would delete its claims": stateful("b"),
        f"belongs to Service {ns}/two": service("one", clusterIP=kube.get("service", "two")["spec"]["clusterIP"]),
    }
    for text, result in zip(cases, play(*(recreating(ns, definition) | FAILS for definition in cases.values()))):
        assert text in result["msg"]
        assert not result["changed"]
    assert [uid(kube, name) for name in names] == before


def test_old_object_that_stays_is_reported(play, kube, ns):
    kube.create({**config_map("c", finalizers=["example.test/hold"]), "immutable": True})
    result = play.one(recreating(ns, config_map("c", {"a": "2"}), wait_timeout=1) | FAILS)
    kube("patch", "configmap", "c", "--type=merge", "--patch", '{"metadata": {"finalizers": null}}')
    assert result["changed"]
    assert "it was deleted, but" in result["msg"]
    assert "example.test/hold" in result["msg"]
