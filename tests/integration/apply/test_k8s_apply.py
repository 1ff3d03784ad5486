import json

import pytest

from tests.support.objects import config_map, container, deployment, service
from tests.support.playbook import FAILS, command, task
from tests.support.stage import both_paths

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def test_annotation_is_the_document_as_stored_by_the_reference(play, ns):
    result = play.one(task("k8s", definition={"data": {"k": "é"}}, kind="cm", name="c", namespace=ns, apply=True))
    assert result["result"]["metadata"]["annotations"][LAST_APPLIED] == (
        f'{{"apiVersion":"v1","data":{{"k":"\\u00e9"}},"kind":"ConfigMap","metadata":{{"name":"c","namespace":"{ns}"}}}}'
    )


STORIES = {
    "keys": (
        config_map("x", {"a": "1", "b": "2"}),
        {"data": {"a": "drift", "theirs": "1"}},
        config_map("x", {"a": "1"}),
    ),
    "containers": (
        deployment("x", container(env=env(A="1", B="2")), container("old"), replicas=0),
        {"spec": {"template": {"spec": {"containers": [{"name": "app", "env": env(THEIRS="1")}, container("mesh")]}}}},
        deployment("x", container(env=env(A="changed", C="3")), replicas=0),
    ),
    "labels": (
        config_map("x", labels={"a": "1", "b": "2"}, annotations={"ours": "1"}),
        {"metadata": {"labels": {"theirs": "1"}, "annotations": {"theirs": "1"}}},
        config_map("x", labels={"a": "1"}, annotations={"new": "1"}),
    ),
}


@pytest.mark.parametrize("story", STORIES)
def test_result_is_that_of_kubectl_apply(play, kube, ns, story):
    """We apply, someone else edits, and we apply something new."""
    first, edit, second = STORIES[story]

    def named(document, name):
        return {**document, "metadata": {**document["metadata"], "name": name}}

    def essence(name):
        live = kube.get(first["kind"], name)
        annotations = {k: v for k, v in live["metadata"]["annotations"].items() if "kubernetes.io" not in k}
        containers = live.get("spec", {}).get("template", {}).get("spec", {}).get("containers", [])
        variables = {c["name"]: sorted(map(json.dumps, c.get("env", []))) for c in containers}
        return live.get("data"), live["metadata"].get("labels"), annotations, variables

    kube.apply(named(first, "theirs"))
    kube("patch", first["kind"], "theirs", "--patch", json.dumps(edit))
    kube.apply(named(second, "theirs"))
    *_, changed, again = play(
        task("k8s", definition=named(first, "ours"), namespace=ns, apply=True),
        command("kubectl", "-n", ns, "patch", first["kind"], "ours", "--patch", json.dumps(edit)),
        task("k8s", definition=named(second, "ours"), namespace=ns, apply=True),
        task("k8s", definition=named(second, "ours"), namespace=ns, apply=True),
    )
    assert changed["changed"]
    assert not again["changed"]
    assert essence("ours") == essence("theirs")


def test_empty_list_is_restored(play, kube, ns):
    spec = {"podSelector": {}, "ingress": []}
    deny = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "deny"}, "spec": spec}
    apply = task("k8s", definition=deny, namespace=ns, apply=True)
    allow = command("kubectl", "-n", ns, "patch", "netpol", "deny", "--patch", '{"spec": {"ingress": [{}]}}')
    _, _, restored, again = play(apply, allow, apply, apply)
    assert restored["changed"]
    assert not again["changed"]
    assert "ingress" not in kube.get("netpol", "deny")["spec"]


def test_ports_keep_their_protocols_and_node_ports(play, kube, ns):
    ports = [{"name": "tcp", "port": 53}, {"name": "udp", "port": 53, "protocol": "UDP"}]
    first, second, keyless = play(
        task("k8s", definition=service("dns", *ports, type="NodePort"), namespace=ns, apply=True),
        task(
            "k8s",
            definition=service("dns", *ports, {"name": "x", "port": 9}, type="NodePort"),
            namespace=ns,
            apply=True,
        ),
        task("k8s", definition=service("dns", {"name": "x"}), namespace=ns, apply=True) | FAILS,
    )
    assert second["result"]["spec"]["ports"][:2] == first["result"]["spec"]["ports"]
    assert keyless["msg"].startswith(
        "Failed to apply object: Could not apply strategic merge to Service/dns: "
        "Expected key 'port' not found in position Service.spec.ports"
    )


@both_paths()
class TestServerSide:
    TEXT = "😀 \u0085 \u2028 é"

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def apply(value, **options):
            definition = config_map("c", {"a": value})
            return task("k8s", definition=definition, namespace=stage.ns, apply=True, server_side_apply=options)

        return stage.run(
            {
                "created": apply(cls.TEXT, field_manager="one & two"),
                "again": apply(cls.TEXT, field_manager="one & two"),
                "conflict": apply("2", field_manager="other") | FAILS,
                "forced": apply("2", field_manager="other", force_conflicts=True),
            }
        )

    def test_the_managers_name_stays_text(self, results):
        assert [entry["manager"] for entry in results["created"]["result"]["metadata"]["managedFields"]] == [
            "one & two"
        ]

    def test_unusual_characters_arrive_whole(self, results):
        assert results["created"]["result"]["data"] == {"a": self.TEXT}

    def test_no_annotation_is_written(self, results):
        assert "annotations" not in results["created"]["result"]["metadata"]

    def test_a_second_apply_is_no_change(self, results):
        assert not results["again"]["changed"]

    def test_another_manager_gets_a_conflict(self, results):
        assert results["conflict"]["reason"] == "Conflict"

    def test_force_conflicts_takes_the_field(self, results, stage):
        assert results["forced"]["changed"]
        assert stage.kube.get("configmap", "c")["data"] == {"a": "2"}


def test_unchanged_documents_cost_one_request_each(play, proxy, ns):
    documents = [config_map(f"c{number}") for number in range(30)]
    apply = task("k8s", definition=documents, namespace=ns, apply=True)
    _, again = play(apply, task("k8s", definition=documents, namespace=ns, apply=True, kubeconfig=proxy.kubeconfig))
    assert not again["changed"]
    assert [method for method, *_ in proxy.log] == ["GET"] * 31
