import pytest

from tests.support.kubectl import eventually
from tests.support.objects import config_map, job, service
from tests.support.playbook import FAILS, task, warnings_of


def absent(**options):
    return task("k8s", state="absent", **options)


class TestByName:
    WITHOUT_TARGET = {"no name": {}, "empty name": {"name": ""}, "blank selector": {"label_selectors": [" "]}}

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(config_map("c"), config_map("bystander"))
        here = {"kind": "cm", "namespace": stage.ns}
        return stage.run(
            {
                "wrong UID": absent(**here, name="c", delete_options={"preconditions": {"uid": "0"}}) | FAILS,
                "deleted": absent(**here, name="c", wait=True),
                "again": absent(**here, name="c", wait=True),
                **{name: absent(**here, **options) for name, options in cls.WITHOUT_TARGET.items()},
            }
        )

    def test_a_failed_precondition_is_a_conflict(self, results):
        refused = results["wrong UID"]
        assert (refused["msg"].partition(":")[0], refused["reason"]) == ("Failed to delete object", "Conflict")

    def test_the_result_is_the_servers_answer(self, results):
        deleted = results["deleted"]
        assert (deleted["changed"], deleted["method"], deleted["result"]["kind"]) == (True, "delete", "Status")

    @pytest.mark.parametrize("name", ["deleted", "again"])
    def test_a_wait_has_a_duration(self, results, name):
        assert results[name]["duration"] == 0

    @pytest.mark.parametrize("name", ["again", *WITHOUT_TARGET])
    def test_what_deletes_nothing_is_unchanged(self, results, name):
        assert (results[name]["changed"], results[name]["result"]) == (False, {})

    def test_only_the_named_object_is_gone(self, results, stage):
        assert set(stage.kube.names("configmaps")) - {"kube-root-ca.crt"} == {"bystander"}


def test_live_labels_decide(play, kube, ns):
    kube.create(config_map("keep", labels={"tier": "db"}), config_map("go", labels={"tier": "web"}))
    kept, gone = play(
        absent(definition=config_map("keep", labels={"tier": "web"}), namespace=ns, label_selectors=["tier=web"]),
        absent(definition=config_map("go"), namespace=ns, label_selectors=["tier=web"]),
    )
    assert not kept["changed"]
    assert kube.get("configmap", "keep")
    assert gone["changed"]
    assert not kube.get("configmap", "go")


def test_by_selector_and_all(play, kube, ns):
    kube.create(
        *(
            {**service(name), "metadata": {"name": name, "labels": {"set": name[0]}}}
            for name in ("a1", "a2", "b1", "c1")
        )
    )
    selected, no_namespace, no_kind, narrowed, everything = play(
        absent(kind="Service", namespace=ns, label_selectors=["set=a"], wait=True),
        absent(kind="Service", delete_all=True),
        absent(delete_all=True) | FAILS,
        absent(kind="Service", namespace=ns, delete_all=True, label_selectors=["set=b"]),
        absent(kind="Service", namespace=ns, delete_all=True),
    )
    assert [answer["metadata"]["name"] for answer in selected["result"]] == ["a1", "a2"]
    assert not no_namespace["changed"]
    assert "without a namespace" in warnings_of(no_namespace)
    assert no_kind["msg"] == "'kind' option is required to specify the resource type."
    assert [result["result"]["metadata"]["name"] for result in (narrowed, everything)] == ["b1", "c1"]
    assert kube.names("services") == []


def test_kind_that_is_not_served(play):
    result = play.one(absent(api_version="nope.test/v1", kind="Gone", name="x"))
    assert not result["changed"]
    assert "no such kind" in warnings_of(result)


def test_timeout_names_the_finalizer(play, kube, ns):
    kube.create(config_map("held", finalizers=["example.test/hold"]))
    result = play.one(absent(kind="ConfigMap", name="held", namespace=ns, wait=True, wait_timeout=1) | FAILS)
    kube("patch", "configmap", "held", "--type=merge", "--patch", '{"metadata": {"finalizers": null}}')
    assert result["msg"].startswith('"ConfigMap" "held": Timed out waiting on resource')
    assert "example.test/hold" in result["msg"]
    assert result["changed"]


@pytest.mark.pods
def test_pods_of_a_job_go_only_on_request(play, kube, ns):
    kube.create(job("orphaning", "true"), job("cascading", "true"))
    eventually(lambda: len(kube.names("pods")) == 2)
    play(
        absent(kind="Job", name="orphaning", namespace=ns, wait=True),
        absent(
            kind="Job", name="cascading", namespace=ns, wait=True, delete_options={"propagationPolicy": "Foreground"}
        ),
    )
    assert [name.partition("-")[0] for name in kube.names("pods")] == ["orphaning"]
