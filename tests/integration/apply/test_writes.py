"""The write of one object against the real server. It runs in this process, since Ansible adds nothing to it."""

import base64
import json
import threading
import uuid
from dataclasses import replace

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._apply.upsert import upsert
from ansible_collections.kubernetes.core.plugins.module_utils._apply.write_options import WriteOptions
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.changes import ChangeSet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.secret_objects import LAST_APPLIED
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import get_api_client
from tests.support.objects import config_map, container, deployment, job, secret, service, workload
from tests.support.stage import open_stage

APPLY = {"apply": True}
SERVER_SIDE = {"apply": True, "server_side_apply": {"field_manager": "ci"}}
MERGING = pytest.mark.parametrize("mode", [{}, APPLY], ids=["patch", "apply"])
APPLYING = pytest.mark.parametrize("mode", [APPLY, SERVER_SIDE], ids=["client side", "server side"])
EVERY_MODE = pytest.mark.parametrize("mode", [{}, APPLY, SERVER_SIDE], ids=["patch", "client side", "server side"])
TCP = {"name": "tcp", "port": 53, "protocol": "TCP"}
UDP = {"name": "udp", "port": 53, "protocol": "UDP"}
HOLD = ["example.test/hold"]

pytestmark = pytest.mark.xdist_group("test_writes")


class Writer:
    """Call it to write a document. Whatever name that has, all of one test's documents are about one object."""

    def __init__(self, api, namespace):
        self.api, self.namespace, self.name = api, namespace, f"o{uuid.uuid4().hex[:8]}"

    def __call__(self, document, check=False, **options):
        document = self.named(document)
        change = upsert(replace(self.api, dry_run=check), self.ref, document, WriteOptions.of(options))
        self.changed, self.method = ChangeSet().is_changed(change), change.method
        return change.after

    def named(self, document):
        resource = self.api.discovery.find(document["kind"], document["apiVersion"])
        self.ref = self.api.ref(resource, self.namespace, self.name)
        return {**document, "metadata": {**document["metadata"], "name": self.name, "namespace": self.namespace}}

    def live(self):
        return self.api.read(self.ref)

    def edit_as_another(self, patch):
        self.api.patch(self.ref, patch, "application/strategic-merge-patch+json", fieldManager="another")

    def delete(self):
        self.api.delete(self.ref, None)


@pytest.fixture(scope="module")
def stage(cluster, tmp_path_factory):
    with open_stage(cluster, tmp_path_factory.mktemp("stage")) as opened:
        yield opened


@pytest.fixture(scope="module")
def api(cluster):
    return get_api_client(kubeconfig=str(cluster.kubeconfig)).api


@pytest.fixture
def write(api, stage):
    return Writer(api, stage.ns)


def idle(*containers, **spec):
    return deployment("d", *containers, replicas=0, **spec)


def containers(live):
    return live["spec"]["template"]["spec"]["containers"]


def ports(live):
    return {port.get("name"): port["port"] for port in live["spec"]["ports"]}


def values(live):
    return {key: base64.b64decode(value).decode() for key, value in live.get("data", {}).items()}


def suspended(script):
    definition = job("j", script)
    definition["spec"]["suspend"] = True
    return definition


def claim(mode):
    spec = {"accessModes": [mode], "resources": {"requests": {"storage": "1Mi"}}}
    return {"kind": "PersistentVolumeClaim", "apiVersion": "v1", "metadata": {}, "spec": spec}


def stateful(name):
    policy = {"whenDeleted": "Delete"}
    return workload("StatefulSet", "db", replicas=0, serviceName=name, persistentVolumeClaimRetentionPolicy=policy)


class TestRefusedPatch:
    @MERGING
    def test_a_port_gets_a_new_number_and_the_others_stay(self, write, mode):
        write(service("s", {"name": "http", "port": 80}, {"name": "https", "port": 443}))
        assert ports(write(service("s", {"name": "http", "port": 81}), **mode)) == {"http": 81, "https": 443}

    @MERGING
    def test_so_does_the_only_port_without_a_name(self, write, mode):
        write(service("s", {"port": 80}))
        assert ports(write(service("s", {"port": 81}), **mode)) == {None: 81}

    @MERGING
    def test_an_unnamed_port_replaces_no_named_one(self, write, mode):
        write(service("s", {"name": "http", "port": 80}))
        with pytest.raises(ApiError, match="name: Required value"):
            write(service("s", {"port": 81}), **mode)
        assert ports(write.live()) == {"http": 80}

    @MERGING
    def test_a_variable_a_probe_and_a_volume_change_their_source(self, write, mode):
        def with_volume(document, **source):
            document["spec"]["template"]["spec"]["volumes"] = [{"name": "v", **source}]
            return document

        env = [{"name": "NODE", "value": "x"}, {"name": "MODE", "value": "live"}]
        kept = {"args": ["serve"], "resources": {"limits": {"cpu": "1"}}}
        app = container(env=env, livenessProbe={"exec": {"command": ["true"]}}, **kept)
        write(with_volume(idle(app, container("mesh")), emptyDir={}))
        node = {"name": "NODE", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "spec.nodeName"}}}
        edit = idle({"name": "app", "env": [node], "livenessProbe": {"tcpSocket": {"port": 80}}})
        app, mesh = containers(write(with_volume(edit, secret={"secretName": "s"}), **mode))
        assert app.items() >= {"env": [node, env[1]], **kept}.items()
        assert ("exec" in app["livenessProbe"], mesh["name"]) == (False, "mesh")

    def test_a_request_above_the_live_limit_does_not_erase_the_limit(self, write):
        write(idle(container(resources={"limits": {"cpu": "1"}})))
        with pytest.raises(ApiError, match="must be less than or equal to cpu limit"):
            write(idle(container(resources={"requests": {"cpu": "2"}})))

    def test_an_immutable_field_is_named_with_the_way_on(self, write):
        write(suspended("true"))
        with pytest.raises(ApiError, match=r"spec.template: field is immutable. Set recreate: true"):
            write(suspended("false"))


class TestKeysThatAreNotUnique:
    @pytest.mark.parametrize(("mode", "names"), [({}, {"tcp", "udp", "other"}), (APPLY, {"tcp", "udp"})])
    def test_both_protocols_are_stored(self, write, mode, names):
        write(service("s", TCP, {"name": "other", "port": 80}), **mode)
        assert set(ports(write(service("s", TCP, UDP), **mode))) == names
        write(service("s", TCP, UDP), **mode)
        assert not write.changed

    @MERGING
    def test_a_repeated_variable_is_stable_and_another_order_is_a_change(self, write, mode):
        def changed(names):
            write(idle(container(env=[{"name": name, "value": value} for name, value in names])), **mode)
            return write.changed

        orders = (["A1", "B2", "A3"], ["A1", "B2", "A3"], ["B2", "A1", "A3"])
        assert [changed(order) for order in orders] == [True, False, True]

    def test_ports_keep_their_node_ports(self, write):
        first = write(service("s", TCP, UDP, type="NodePort"), **APPLY)
        second = write(service("s", TCP, UDP, {"name": "x", "port": 9}, type="NodePort"), **APPLY)
        assert second["spec"]["ports"][:2] == first["spec"]["ports"]

    def test_an_item_without_its_key_is_named(self, write):
        write(service("s"), **APPLY)
        with pytest.raises(CoreException, match=r"Expected key 'port' not found in position Service.spec.ports"):
            write(service("s", {"name": "x"}), **APPLY)


class TestApply:
    def test_the_annotation_is_the_document_with_its_text_unescaped(self, write):
        assert write(config_map("c", {"k": "é"}), **APPLY)["metadata"]["annotations"][LAST_APPLIED] == (
            '{"apiVersion":"v1","data":{"k":"é"},"kind":"ConfigMap",'
            f'"metadata":{{"name":"{write.name}","namespace":"{write.namespace}"}}}}'
        )

    def test_much_text_in_another_script_fits(self, write):
        data = {"ru": "Спасибо за заказ " * 3500}
        assert write(config_map("c", data), **APPLY)["data"] == data

    def test_an_annotation_in_the_escaped_spelling_is_no_change(self, write):
        document = config_map("c", {"k": "é😀"})
        escaped = json.dumps(write.named(document), sort_keys=True, separators=(",", ":"))
        write(config_map("c", document["data"], annotations={LAST_APPLIED: escaped}))
        write(document, **APPLY)
        assert not write.changed

    def test_a_null_is_stored_as_kubectl_stores_it_and_stays_so(self, write, stage):
        def spec(*more):
            document = idle(container(resources={"limits": {"cpu": None}}), *more)
            document["spec"]["template"]["spec"]["nodeSelector"] = {"disk": None}
            return document

        twin = Writer(write.api, write.namespace)
        for document in (spec(), spec(container("new", resources={"limits": {"cpu": None}}))):
            # In a new list item, kubectl itself needs a second run to remove the null.
            for _ in range(2):
                stage.kube("apply", "--validate=false", "--filename=-", stdin=json.dumps(twin.named(document)))
            assert write(document, **APPLY)["spec"] == twin.live()["spec"]
            write(document, **APPLY)
            assert not write.changed

    def test_an_empty_list_is_restored(self, write):
        spec = {"podSelector": {}, "ingress": []}
        deny = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {}, "spec": spec}
        write(deny, **APPLY)
        write.edit_as_another({"spec": {"ingress": [{}]}})
        assert "ingress" not in write(deny, **APPLY)["spec"]
        write(deny, **APPLY)
        assert not write.changed

    @pytest.mark.parametrize(
        "document",
        [
            idle(container(ports=[{"containerPort": 80}]), strategy={"type": "RollingUpdate"}),
            service("s"),
            secret("s", a="1"),
        ],
        ids=lambda document: document["kind"],
    )
    def test_an_unchanged_document_is_not_written(self, write, document, monkeypatch):
        write(document, **APPLY)
        monkeypatch.delattr(type(write.api), "patch")
        write(document, **APPLY)
        assert not write.changed

    @EVERY_MODE
    def test_an_exported_manifest_is_restored(self, write, mode):
        exported = write(config_map("c"), **APPLY)
        write.delete()
        restored = write(exported, **mode)
        assert restored["data"] == exported["data"]
        assert LAST_APPLIED not in restored["metadata"]["annotations"][LAST_APPLIED]


class TestStringData:
    @APPLYING
    @pytest.mark.parametrize("left", [{"user": "a"}, {}], ids=["one key", "every key"])
    def test_a_dropped_key_goes_and_another_writers_stays(self, write, mode, left):
        write(secret("s", user="a", retired="b"), **mode)
        write.edit_as_another({"stringData": {"theirs": "c"}})
        document = secret("s", **left) if left else {"apiVersion": "v1", "kind": "Secret", "metadata": {}}
        assert values(write(document, check=True, **mode)) == {**left, "theirs": "c"}
        assert "retired" in values(write.live())
        assert values(write(document, **mode)) == {**left, "theirs": "c"}
        write(document, **mode)
        assert not write.changed

    @APPLYING
    def test_a_key_moves_between_data_and_string_data(self, write, mode):
        encoded = {**secret("s"), "data": {"a": "MQ=="}}
        assert [values(write(one, **mode)) for one in (secret("s", a="1"), encoded, secret("s", a="1"))] == [
            {"a": "1"}
        ] * 3

    @APPLYING
    def test_an_ignored_key_stays(self, write, mode):
        write(secret("s", user="a", password="b"), **mode)
        for document in (secret("s", user="a", password="edited"), secret("s", user="a")):
            assert values(write(document, ignore_fields=["data.password"], **mode))["password"] == "b"

    def test_a_key_that_another_manager_applies_too_stays(self, write):
        write(secret("s", user="a", shared="b"), **SERVER_SIDE)
        write(
            {**config_map("s", {"shared": "Yg=="}), "kind": "Secret"},
            apply=True,
            server_side_apply={"field_manager": "other"},
        )
        assert "shared" in values(write(secret("s", user="a"), **SERVER_SIDE))

    def test_a_key_goes_with_the_move_to_server_side_apply(self, write):
        write(secret("s", user="a", retired="b"), **APPLY)
        assert values(write(secret("s", user="a"), check=True, **SERVER_SIDE)) == {"user": "a"}
        assert values(write(secret("s", user="a"), **SERVER_SIDE)) == {"user": "a"}


class TestServerSide:
    def test_text_arrives_whole_without_an_annotation(self, write):
        document = config_map("c", {"a": "😀 \u0085 \u2028 é"})
        mode = {"apply": True, "server_side_apply": {"field_manager": "one & two"}}
        live = write(document, **mode)
        assert (live["data"], "annotations" in live["metadata"]) == (document["data"], False)
        assert [entry["manager"] for entry in live["metadata"]["managedFields"]] == ["one & two"]
        write(document, **mode)
        assert not write.changed

    def test_another_managers_field_needs_force_conflicts(self, write):
        write(config_map("c"), apply=True, server_side_apply={"field_manager": "other"})
        with pytest.raises(ApiError, match='conflict with "other"'):
            write(config_map("c", {"a": "2"}), **SERVER_SIDE)
        forced = {"field_manager": "ci", "force_conflicts": True}
        assert write(config_map("c", {"a": "2"}), apply=True, server_side_apply=forced)["data"] == {"a": "2"}


class TestHandover:
    def test_a_dropped_key_and_the_annotation_go_and_a_patched_key_stays(self, write):
        write(config_map("c", {"a": "1", "b": "1"}), **APPLY)
        write(config_map("c", {"patched": "1"}))
        for check in (True, False):
            live = write(config_map("c", {"a": "2"}), check, **SERVER_SIDE)
            assert (live["data"], "annotations" in live["metadata"]) == ({"a": "2", "patched": "1"}, False)
        write(config_map("c", {"a": "2"}), **SERVER_SIDE)
        assert not write.changed

    def test_a_dropped_container_goes_with_its_defaults(self, write):
        write(idle(container(), container("dropped", ports=[{"containerPort": 80}])), **APPLY)
        assert [one["image"] for one in containers(write(idle(container(image="new")), **SERVER_SIDE))] == ["new"]

    def test_an_ignored_field_stays(self, write):
        write(config_map("c", {"a": "1", "b": "1"}), **APPLY)
        live = write(config_map("c", {"a": "2", "b": "2"}), ignore_fields=["data.b"], **SERVER_SIDE)
        assert live["data"] == {"a": "2", "b": "1"}

    def test_a_document_with_other_keys_takes_nothing_over(self, write):
        write(config_map("c"), **APPLY)
        assert write(config_map("c", {"z": "1"}), **SERVER_SIDE)["data"] == {"a": "1", "z": "1"}

    def test_a_part_of_an_object_takes_nothing_over(self, write):
        write(idle(), **APPLY)
        sidecar = {**idle(), "spec": {"template": {"spec": {"containers": [container("mesh")]}}}}
        assert {one["name"] for one in containers(write(sidecar, **SERVER_SIDE))} == {"app", "mesh"}

    def test_a_conflict_with_another_writer_stands_and_hands_nothing_over(self, write):
        write(config_map("c", {"a": "1", "b": "1"}), **APPLY)
        write.edit_as_another({"data": {"b": "theirs"}})
        before = write.live()
        with pytest.raises(ApiError, match="another"):
            write(config_map("c", {"a": "2", "b": "2"}), **SERVER_SIDE)
        assert write.live() == before


class TestBeingDeleted:
    @EVERY_MODE
    def test_it_is_created_again_when_it_is_gone(self, write, mode):
        old = write(config_map("c", finalizers=HOLD))
        write.delete()
        with pytest.raises(CoreException, match=f"is being deleted.*{HOLD[0]}"):
            write(config_map("c"), wait_timeout=0, **mode)
        write(config_map("c"), check=True, **mode)
        assert write.changed
        release = threading.Timer(0.3, write.api.patch, [write.ref, {"metadata": {"finalizers": None}}])
        release.start()
        write(config_map("c"), **mode)
        release.join()
        assert write.changed
        assert write.live()["metadata"]["uid"] != old["metadata"]["uid"]

    def test_a_definition_can_remove_the_finalizers(self, write):
        write(config_map("c", finalizers=HOLD))
        write.delete()
        write(config_map("c", finalizers=None))
        assert write.api.get(write.ref) is None


class TestRecreate:
    @EVERY_MODE
    def test_an_ignored_field_keeps_its_live_value(self, write, mode):
        write(secret("s", password="placeholder"), **mode)
        write.edit_as_another({"stringData": {"password": "rotated"}})
        document = {**secret("s", password="placeholder"), "type": "example.test/db"}
        options = {"recreate": True, "ignore_fields": ["data.password"], **mode}
        for check in (True, False):
            assert values(write(document, check, **options)) == {"password": "rotated"}
            assert write.method == "recreate"
        assert values(write(document, **options)) == {"password": "rotated"}
        assert write.method != "recreate"

    def test_a_job_is_made_anew(self, write):
        old = write(suspended("true"))
        new = write(suspended("false"), recreate=True, **APPLY)
        assert (containers(new)[0]["command"][-1], new["metadata"]["uid"] == old["metadata"]["uid"]) == ("false", False)

    def test_a_mutable_object_is_updated_in_place(self, write):
        write(config_map("c"))
        write(config_map("c", {"a": "2"}), recreate=True)
        assert write.method == "update"

    @pytest.mark.parametrize(
        ("old", "new", "complaint"),
        [
            (
                {**secret("s", a="old"), "immutable": True},
                {**secret("s", a="new"), "metadata": {"labels": {"a": "not valid"}}},
                "Failed to patch object",
            ),
            (
                suspended("true"),
                {**job("j", ""), "spec": {"template": {"spec": {"hostname": "other"}}}},
                "nothing was deleted: Job.batch",
            ),
            (claim("ReadWriteOnce"), claim("ReadWriteMany"), "never deletes a PersistentVolumeClaim"),
            (stateful("a"), stateful("b"), "would delete its claims"),
        ],
        ids=["also invalid", "partial", "claim", "owner of claims"],
    )
    def test_in_doubt_nothing_is_deleted(self, write, old, new, complaint):
        uid = write(old)["metadata"]["uid"]
        with pytest.raises(CoreException, match=complaint):
            write(new, recreate=True)
        assert (write.live()["metadata"]["uid"], "deletionTimestamp" in write.live()["metadata"]) == (uid, False)

    def test_nor_for_the_address_of_another_service(self, write):
        taken = Writer(write.api, write.namespace)(service("s"))
        write(service("s"))
        with pytest.raises(CoreException, match=f"belongs to Service .*{taken['metadata']['name']}"):
            write(service("s", clusterIP=taken["spec"]["clusterIP"]), recreate=True)

    def test_an_old_object_that_stays_is_reported_as_a_change(self, write):
        write({**config_map("c", finalizers=HOLD), "immutable": True})
        with pytest.raises(CoreException, match=f"it was deleted, but .*{HOLD[0]}") as failure:
            write(config_map("c", {"a": "2"}), recreate=True, wait_timeout=0)
        write.api.patch(write.ref, {"metadata": {"finalizers": None}})
        assert failure.value.fields["changed"]
