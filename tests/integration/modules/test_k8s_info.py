import json

import pytest

from tests.support.objects import config_map, crd, custom, deployment
from tests.support.playbook import FAILS, task


def names(result):
    return [found["metadata"]["name"] for found in result["resources"]]


@pytest.mark.both_paths
def test_reading(play, kube, ns):
    kube.create(config_map("b", labels={"set": ns}), config_map("a", labels={"set": ns}), config_map("c"))
    by_name, by_label, by_field, hidden, partial, missing, unknown = play(
        task("k8s_info", kind="ConfigMap", name="a", namespace=ns),
        task("k8s_info", kind="ConfigMapList", label_selectors=[f"set={ns}"]),
        task("k8s_info", kind="cm", namespace=ns, field_selectors=["metadata.name=c"]),
        task("k8s_info", kind="cm", name="a", namespace=ns, hidden_fields=["data.a", "metadata.managedFields"]),
        task("k8s_info", kind="cm", namespace=ns, label_selectors=["set"], metadata_only=True),
        task("k8s_info", kind="cm", name="a", namespace=f"{ns}-none"),
        task("k8s_info", kind="Gone", api_version="nope.test/v1"),
    )
    assert by_name["resources"][0]["data"] == {"a": "1"}
    assert by_name["api_found"]
    assert not by_name["changed"]
    assert (names(by_label), names(by_field), missing["resources"]) == (["a", "b"], ["c"], [])
    assert {(found["apiVersion"], found["kind"]) for found in by_label["resources"]} == {("v1", "ConfigMap")}
    assert set(hidden["resources"][0]) == {"apiVersion", "kind", "metadata"}
    assert [(found["kind"], "data" in found) for found in partial["resources"]] == [
        ("PartialObjectMetadata", False)
    ] * 2
    assert (unknown["api_found"], unknown["resources"]) == (False, [])
    assert unknown["msg"] == 'Failed to find API for resource with apiVersion "nope.test/v1" and kind "Gone"'


def test_spellings_of_a_kind(play, kube, ns, group):
    kube.create(deployment("d", replicas=0), crd(group, "Twin"), crd(f"other.{group}", "Twin"))
    kube("wait", "--for=condition=Established", f"crd/twins.{group}", f"crd/twins.other.{group}")
    twin = json.dumps(custom(group, "t", "Twin", items={"a": 1}))
    kube("create", f"--raw=/apis/{group}/v1/namespaces/{ns}/twins", "--filename=-", stdin=twin)
    *spelled, definitions, with_items, ambiguous, ambiguous_delete, bare_group = play(
        *(task("k8s_info", kind=kind, namespace=ns) for kind in ("Deployment", "deployments", "deployment", "deploy")),
        task("k8s_info", kind="crd", name=f"twins.{group}"),
        task("k8s_info", kind="Twin", api_version=f"{group}/v1", name="t", namespace=ns),
        task("k8s_info", kind="Twin", namespace=ns),
        task("k8s", kind="Twin", name="t", namespace=ns, state="absent") | FAILS,
        task("k8s_info", kind="Deployment", api_version="apps", namespace=ns),
    )
    assert [names(result) for result in spelled] == [["d"]] * 4
    assert definitions["resources"]
    assert with_items["resources"][0]["items"] == {"a": 1}
    assert not ambiguous["api_found"]
    assert not bare_group["api_found"]
    assert f"set api_version to one of {'other.' + group}/v1, {group}/v1" in ambiguous_delete["msg"]


def test_metadata_only_waits_on_the_whole_object(play, kube, ns):
    kube.create(deployment("d", replicas=0))
    result = play.one(task("k8s_info", kind="Deployment", namespace=ns, metadata_only=True, wait=True))
    assert [set(found) for found in result["resources"]] == [{"apiVersion", "kind", "metadata"}]


@pytest.mark.both_paths
def test_nothing_is_cached_on_disk(play, ns, tmp_path):
    assert play.one(task("k8s_info", kind="Deployment", namespace=ns))["api_found"]
    assert [
        path
        for name in ("tmp", "home")
        for path in (tmp_path / name).rglob("*")
        if path.is_file() and ".kube" not in path.parts
    ] == []
