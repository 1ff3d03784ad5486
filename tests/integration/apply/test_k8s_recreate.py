import base64

import pytest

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


class TestRecreating:
    @pytest.fixture(scope="class")
    @classmethod
    def uids_before(cls, stage):
        stage.kube.create({**secret("s", a="old"), "immutable": True}, suspended("true"), config_map("c"))
        return {name: uid(stage.kube, name) for name in ("secret/s", "job/j", "configmap/c")}

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, uids_before):
        new = {**secret("s", a="new"), "immutable": True}
        return stage.run(
            {
                "predicted": recreating(stage.ns, new) | CHECK,
                "secret": recreating(stage.ns, new),
                "again": recreating(stage.ns, new),
                "job": recreating(stage.ns, suspended("false"), apply=True),
                "mutable": recreating(stage.ns, config_map("c", {"a": "2"})),
            }
        )

    @pytest.mark.parametrize("name", ["predicted", "secret", "job"])
    def test_an_immutable_change_is_reported_as_recreate(self, results, name):
        assert (results[name]["changed"], results[name]["method"]) == (True, "recreate")

    def test_a_second_run_is_no_change(self, results):
        assert not results["again"]["changed"]

    def test_a_mutable_object_is_updated_in_place(self, results, stage, uids_before):
        assert results["mutable"]["method"] == "update"
        assert uid(stage.kube, "configmap/c") == uids_before["configmap/c"]

    def test_the_secret_is_a_new_one(self, results, stage, uids_before):
        assert uid(stage.kube, "secret/s") != uids_before["secret/s"]
        assert base64.b64decode(stage.kube.get("secret", "s")["data"]["a"]) == b"new"

    def test_the_job_is_a_new_one(self, results, stage, uids_before):
        assert uid(stage.kube, "job/j") != uids_before["job/j"]
        assert stage.kube.get("job", "j")["spec"]["template"]["spec"]["containers"][0]["command"][-1] == "false"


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
