import pytest

from tests.support.kubectl import eventually
from tests.support.objects import config_map, job, service
from tests.support.playbook import FAILS, task, warnings_of


def absent(**options):
    return task("k8s", state="absent", **options)


def test_by_name(play, kube, ns):
    kube.create(config_map("c"))
    wrong_uid = {"preconditions": {"uid": "0"}}
    refused, deleted, again, nameless, empty_name, blank = play(
        absent(kind="cm", name="c", namespace=ns, delete_options=wrong_uid) | FAILS,
        absent(kind="cm", name="c", namespace=ns, wait=True),
        absent(kind="cm", name="c", namespace=ns, wait=True),
        absent(kind="cm", namespace=ns),
        absent(kind="cm", name="", namespace=ns),
        absent(kind="cm", namespace=ns, label_selectors=[" "]),
    )
    assert refused["msg"].startswith("Failed to delete object: ") and refused["reason"] == "Conflict"
    assert (deleted["changed"], deleted["method"], deleted["result"]["kind"]) == (True, "delete", "Status")
    assert deleted["duration"] == again["duration"] == 0 and not kube.get("configmap", "c")
    assert [(result["changed"], result["result"]) for result in (again, nameless, empty_name, blank)] == [
        (False, {})
    ] * 4


def test_live_labels_decide(play, kube, ns):
    kube.create(config_map("keep", labels={"tier": "db"}), config_map("go", labels={"tier": "web"}))
    kept, gone = play(
        absent(definition=config_map("keep", labels={"tier": "web"}), namespace=ns, label_selectors=["tier=web"]),
        absent(definition=config_map("go"), namespace=ns, label_selectors=["tier=web"]),
    )
    assert not kept["changed"] and kube.get("configmap", "keep")
    assert gone["changed"] and not kube.get("configmap", "go")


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
    assert not no_namespace["changed"] and "without a namespace" in warnings_of(no_namespace)
    assert no_kind["msg"] == "'kind' option is required to specify the resource type."
    assert [result["result"]["metadata"]["name"] for result in (narrowed, everything)] == ["b1", "c1"]
    assert kube.names("services") == []


def test_kind_that_is_not_served(play):
    result = play.one(absent(api_version="nope.test/v1", kind="Gone", name="x"))
    assert not result["changed"] and "no such kind" in warnings_of(result)


def test_timeout_names_the_finalizer(play, kube, ns):
    kube.create(config_map("held", finalizers=["example.test/hold"]))
    result = play.one(absent(kind="ConfigMap", name="held", namespace=ns, wait=True, wait_timeout=1) | FAILS)
    kube("patch", "configmap", "held", "--type=merge", "--patch", '{"metadata": {"finalizers": null}}')
    assert result["msg"].startswith('"ConfigMap" "held": Timed out waiting on resource')
    assert "example.test/hold" in result["msg"] and result["changed"]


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
