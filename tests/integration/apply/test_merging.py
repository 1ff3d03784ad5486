"""Where a write keeps more than kubectl's would, and the change from client-side to server-side apply."""

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.secret_objects import LAST_APPLIED
from tests.support.objects import config_map, container, deployment, service
from tests.support.playbook import CHECK, FAILS, task

TCP = {"name": "tcp", "port": 53, "protocol": "TCP"}
UDP = {"name": "udp", "port": 53, "protocol": "UDP"}
SERVER_SIDE = {"apply": True, "server_side_apply": {"field_manager": "ci"}}


def with_env(name, *variables):
    env = [{"name": variable, "value": str(number)} for number, variable in variables]
    return deployment(name, container(env=env), replicas=0)


def containers(workload):
    return workload["spec"]["template"]["spec"]["containers"]


class TestKeysThatAreNotUnique:
    MODES = {"patch": {}, "apply": {"apply": True}}

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        tasks = {}
        for mode, options in cls.MODES.items():

            def write(document, options=options):
                return task("k8s", definition=document, namespace=stage.ns, **options)

            tasks[f"{mode}: one"] = write(service(mode, TCP, {"name": "other", "port": 80}))
            tasks[f"{mode}: both"] = write(service(mode, TCP, UDP))
            tasks[f"{mode}: both again"] = write(service(mode, TCP, UDP))
            tasks[f"{mode}: variables"] = write(with_env(mode, (1, "A"), (2, "B"), (3, "A")))
            tasks[f"{mode}: variables again"] = write(with_env(mode, (1, "A"), (2, "B"), (3, "A")))
            tasks[f"{mode}: reordered"] = write(with_env(mode, (2, "B"), (1, "A"), (3, "A")))
        return stage.run(tasks)

    @pytest.mark.parametrize(("mode", "names"), [("patch", {"tcp", "udp", "other"}), ("apply", {"tcp", "udp"})])
    def test_both_protocols_are_stored(self, results, mode, names):
        assert {port["name"] for port in results[f"{mode}: both"]["result"]["spec"]["ports"]} == names

    @pytest.mark.parametrize("mode", MODES)
    @pytest.mark.parametrize("repeat", ["both again", "variables again"])
    def test_a_repeat_is_unchanged(self, results, mode, repeat):
        assert not results[f"{mode}: {repeat}"]["changed"]

    @pytest.mark.parametrize("mode", MODES)
    def test_another_order_is_a_change(self, results, mode):
        assert results[f"{mode}: reordered"]["changed"]


def test_an_unchanged_document_costs_one_request(play, proxy, ns):
    strategy = {"type": "RollingUpdate"}
    documents = [deployment("d", container(ports=[{"containerPort": 80}]), replicas=0, strategy=strategy), service("s")]
    applying = {"definition": documents, "namespace": ns, "apply": True}
    play(task("k8s", **applying), task("k8s", **applying, kubeconfig=proxy.kubeconfig))
    assert [method for method, path, _ in proxy.log if "/namespaces/" in path] == ["GET", "GET"]


def test_a_first_apply_can_renumber_a_port_where_kubectl_fails(play, kube, ns):
    kube.create(service("s", {"name": "http", "port": 80}))
    result = play.one(task("k8s", definition=service("s", {"name": "http", "port": 81}), namespace=ns, apply=True))
    assert [port["port"] for port in result["result"]["spec"]["ports"]] == [81]


class TestHandover:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def write(document, **options):
            return task("k8s", definition=document, namespace=stage.ns, **options)

        two = deployment("d", container(), container("dropped", ports=[{"containerPort": 80}]), replicas=0)
        one = deployment("d", container(image="new"), replicas=0, revisionHistoryLimit=1)
        sidecar = {**deployment("beside"), "spec": {"template": {"spec": {"containers": [container("mesh")]}}}}
        originals = [config_map(name, {"a": "1", "b": "1"}) for name in ("c", "fragment", "contested")]
        results = stage.run(
            {
                "client side": write([*originals, two, deployment("beside", replicas=0)], apply=True),
                "patch": write(config_map("c", {"patched": "1"})),
                "predicted": write(config_map("c", {"a": "2"}), **SERVER_SIDE) | CHECK,
                "server side": write(config_map("c", {"a": "2"}), **SERVER_SIDE),
                "again": write(config_map("c", {"a": "2"}), **SERVER_SIDE),
                "workload": write(one, **SERVER_SIDE),
                "other keys": write(config_map("fragment", {"z": "1"}), **SERVER_SIDE),
                "part of a workload": write(sidecar, **SERVER_SIDE),
            }
        )
        stage.kube("patch", "configmap", "contested", "--patch", '{"data": {"b": "theirs"}}')
        results["contested"] = stage.play.one(
            write(config_map("contested", {"a": "2", "b": "2"}), **SERVER_SIDE) | FAILS
        )
        return results

    @pytest.mark.parametrize("name", ["predicted", "server side"])
    def test_a_dropped_key_goes_and_a_patched_one_stays(self, results, name):
        assert results[name]["result"]["data"] == {"a": "2", "patched": "1"}

    def test_the_annotation_goes(self, results):
        assert LAST_APPLIED not in results["server side"]["result"]["metadata"].get("annotations", {})

    def test_it_happens_once(self, results):
        assert not results["again"]["changed"]

    def test_a_dropped_container_goes_with_its_defaults(self, results):
        assert [one["image"] for one in containers(results["workload"]["result"])] == ["new"]

    def test_a_document_with_other_keys_takes_nothing_over(self, results):
        assert results["other keys"]["result"]["data"] == {"a": "1", "b": "1", "z": "1"}

    def test_a_part_of_an_object_takes_nothing_over(self, results):
        assert {one["name"] for one in containers(results["part of a workload"]["result"])} == {"app", "mesh"}

    def test_a_conflict_with_another_writer_stands(self, results):
        assert "kubectl-patch" in results["contested"]["msg"]

    def test_a_refusal_hands_nothing_over(self, results, stage):
        entries = stage.kube.get("configmap", "contested", "--show-managed-fields")["metadata"]["managedFields"]
        assert {entry["manager"] for entry in entries} == {"OpenAPI-Generator", "kubectl-patch"}
