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


class TestBySelector:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = stage.ns
        stage.kube.create(
            config_map("keep", labels={"tier": "db"}),
            config_map("go", labels={"tier": "web"}),
            *(
                {**service(name), "metadata": {"name": name, "labels": {"set": name[0]}}}
                for name in ("a1", "a2", "b1", "c1")
            ),
        )
        web = {"namespace": ns, "label_selectors": ["tier=web"]}
        return stage.run(
            {
                "only the document matches": absent(definition=config_map("keep", labels={"tier": "web"}), **web),
                "only the live object matches": absent(definition=config_map("go"), **web),
                "selected": absent(kind="Service", namespace=ns, label_selectors=["set=a"], wait=True),
                "no namespace": absent(kind="Service", delete_all=True),
                "no kind": absent(delete_all=True) | FAILS,
                "narrowed": absent(kind="Service", namespace=ns, delete_all=True, label_selectors=["set=b"]),
                "everything": absent(kind="Service", namespace=ns, delete_all=True),
                "not served": absent(api_version="nope.test/v1", kind="Gone", name="x"),
            }
        )

    def test_the_documents_labels_select_nothing(self, results, stage):
        assert not results["only the document matches"]["changed"]
        assert stage.kube.get("configmap", "keep")

    def test_the_live_labels_select(self, results, stage):
        assert results["only the live object matches"]["changed"]
        assert not stage.kube.get("configmap", "go")

    def test_several_matches_give_a_list(self, results):
        assert [answer["metadata"]["name"] for answer in results["selected"]["result"]] == ["a1", "a2"]

    def test_delete_all_without_a_namespace_only_warns(self, results):
        assert not results["no namespace"]["changed"]
        assert "without a namespace" in warnings_of(results["no namespace"])

    def test_delete_all_needs_a_kind(self, results):
        assert results["no kind"]["msg"] == "'kind' option is required to specify the resource type."

    def test_a_selector_narrows_delete_all(self, results):
        assert results["narrowed"]["result"]["metadata"]["name"] == "b1"

    def test_delete_all_takes_the_rest(self, results, stage):
        assert results["everything"]["result"]["metadata"]["name"] == "c1"
        assert stage.kube.names("services") == []

    def test_a_kind_that_is_not_served_only_warns(self, results):
        assert not results["not served"]["changed"]
        assert "no such kind" in warnings_of(results["not served"])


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
