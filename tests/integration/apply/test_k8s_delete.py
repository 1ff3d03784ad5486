"""Deletions on a real server. tests/unit/apply has the table of what goes."""

import json

import pytest

from tests.support.kubectl import eventually
from tests.support.objects import config_map, job, secret, service
from tests.support.playbook import FAILS, task

HOLD = "example.test/hold"


def absent(**options):
    return task("k8s", state="absent", **options)


class TestDeletions:
    # Only the action can tell a null from an option that is left out.
    EMPTY = {"name": None, "definition": None, "template": "", "label_selectors": None, "namespace": None}

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = stage.ns
        services = [
            {**service(name), "metadata": {"name": name, "labels": {ns: name[0]}}} for name in ("a1", "a2", "b")
        ]
        stage.kube.create(config_map("c"), config_map("bystander"), secret("s"), *services)
        here = {"kind": "cm", "namespace": ns}
        everything = {**here, "delete_all": True, "use_context_namespace": True}
        return stage.run(
            {
                **{option: absent(**{**everything, option: value}) | FAILS for option, value in cls.EMPTY.items()},
                "wrong UID": absent(**here, name="c", delete_options={"preconditions": {"uid": "0"}}) | FAILS,
                "by name": absent(**here, name="c", wait=True),
                "by selector": absent(kind="Service", all_namespaces=True, label_selectors=[f"{ns}=a"], wait=True),
                "whole kind": absent(kind="Secret", namespace=ns, delete_all=True),
            }
        )

    @pytest.mark.parametrize("option", EMPTY)
    def test_an_empty_variable_is_refused(self, results, option):
        assert " is empty" in results[option]["msg"]

    def test_a_failed_precondition_is_a_conflict(self, results):
        refused = results["wrong UID"]
        assert refused["msg"].startswith("Failed to delete object")
        assert (refused["reason"], refused["error"]) == ("Conflict", 409)

    def test_the_result_is_the_servers_answer(self, results):
        assert results["by name"]["result"]["kind"] == "Status"
        assert [answer["metadata"]["name"] for answer in results["by selector"]["result"]] == ["a1", "a2"]

    def test_nothing_else_is_gone(self, results, stage):
        assert set(stage.kube.names("configmaps,services,secrets")) - {"kube-root-ca.crt"} == {"bystander", "b"}


def test_a_timeout_names_what_is_gone_and_what_holds_the_rest(play, kube, ns):
    labelled = secret("s") | {"metadata": {"name": "s", "labels": {"a": "b"}}}
    kube.create(labelled, config_map("held", labels={"a": "b"}, finalizers=[HOLD]))
    briefly = {"namespace": ns, "wait": True, "wait_timeout": 1}
    selected, named = play(
        absent(definition=[{"kind": "Secret"}, {"kind": "ConfigMap"}], label_selectors=["a=b"], **briefly) | FAILS,
        absent(kind="ConfigMap", name="held", **briefly) | FAILS,
    )
    kube("patch", "configmap", "held", "--type=merge", "--patch", json.dumps({"metadata": {"finalizers": None}}))
    assert selected["msg"].endswith(f"Already changed: Secret {ns}/s")
    assert named["msg"].startswith('"ConfigMap" "held": Timed out waiting on resource')
    assert HOLD in named["msg"]
    assert named["changed"]


@pytest.mark.pods
def test_the_pods_of_a_job_go_unless_they_are_orphaned(play, kube, ns):
    kube.create(job("orphaning", "true"), job("cascading", "true"))
    eventually(lambda: len(kube.names("pods")) == 2)
    play(
        absent(kind="Job", name="orphaning", namespace=ns, wait=True, delete_options={"propagationPolicy": "Orphan"}),
        absent(kind="Job", name="cascading", namespace=ns, wait=True),
    )
    eventually(lambda: len(kube.names("pods")) < 2)
    assert [name.partition("-")[0] for name in kube.names("pods")] == ["orphaning"]
