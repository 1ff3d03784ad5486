"""A set deletes only what it wrote itself, and keeps a record of that."""

import base64
import gzip
import json
import random
import string

import pytest

from devel.workspace import CHECKOUT
from tests.support.faultproxy import Rule
from tests.support.kubectl import Kubectl, eventually
from tests.support.objects import config_map, container, crd, deployment, job, service, workload
from tests.support.playbook import CHECK, FAILS, command, task, warnings_of

PART_OF = "applyset.kubernetes.io/part-of"
CLAIM_SPEC = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
CLAIM = {"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": CLAIM_SPEC}


def pruning(ns, *documents, **options):
    return task("k8s", definition=list(documents), namespace=ns, prune={"name": "set", "namespace": ns}, **options)


def pruned(result):
    return {member["name"] for member in result["pruned"]}


def config_maps(kube):
    return set(kube.names("configmaps")) - {"kube-root-ca.crt"}


def inventory(kube):
    return json.loads(gzip.decompress(base64.b64decode(kube.get("secret", "set")["data"]["inventory"])))


class TestMembers:
    @pytest.fixture(scope="class")
    @classmethod
    def result(cls, stage):
        kube, ns = stage.kube, stage.ns
        database = workload(
            "StatefulSet",
            "db",
            replicas=0,
            persistentVolumeClaimRetentionPolicy={"whenDeleted": "Delete"},
            volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": CLAIM_SPEC}],
        )
        kept = [deployment("web", replicas=0), service("web")]
        stage.play(pruning(ns, *kept, database, *map(config_map, ("goes", "replaced", "unlabelled"))))
        kube("expose", "deployment", "web", "--name=copy", "--port=9000")
        labels = kube.get("configmap", "replaced")["metadata"]["labels"]
        kube("delete", "configmap", "replaced")
        kube.create(config_map("replaced", labels=labels))
        kube("label", "configmap", "unlabelled", f"{PART_OF}-")
        return stage.play.one(pruning(ns, *kept))

    def test_only_what_the_set_wrote_is_pruned(self, result):
        assert pruned(result) == {"goes"}

    def test_a_copy_of_the_label_deletes_nothing(self, result, stage):
        assert PART_OF in stage.kube.get("service", "copy")["metadata"]["labels"]

    def test_a_namesake_is_reported(self, result):
        assert "/replaced is not pruned" in warnings_of(result)

    def test_a_stateful_set_that_would_take_its_claims_along_is_reported(self, result):
        assert "/db has left the set, but is never pruned" in warnings_of(result)

    def test_the_record_lists_the_members(self, result, stage):
        members = [("Deployment.apps", "web"), ("Service", "web"), ("StatefulSet.apps", "db")]
        uids = [stage.kube.get(kind, name)["metadata"]["uid"] for kind, name in members]
        assert inventory(stage.kube) == [[kind, stage.ns, name, uid] for (kind, name), uid in zip(members, uids)]


def test_an_object_that_moves_to_another_set_at_the_last_moment_stays(play, kube, proxy, ns):
    play(pruning(ns, config_map("stays"), config_map("moves")))
    proxy.rules.append(Rule("delay", method="DELETE", seconds=4, times=1))
    with play.start(play.write({"tasks": [pruning(ns, config_map("stays"), kubeconfig=proxy.kubeconfig)]})) as running:
        eventually(lambda: proxy.rules[0].times == 0)
        kube("label", "configmap", "moves", f"{PART_OF}=another", "--overwrite")
        assert running.wait() == 0
    assert config_maps(kube) == {"stays", "moves"}


def test_an_overtaken_run_prunes_nothing(play, kube, ns):
    waiting = {"wait": True, "wait_fields": [{"path": "data.go"}]}
    slow = pruning(ns, config_map("gate"), **waiting)
    with play.start(play.write({"tasks": [slow]})) as first:
        eventually(lambda: kube.get("configmap", "gate"))
        play(pruning(ns, config_map("fix"), config_map("gate", {"go": "1"})))
        output = first.communicate()[0]
    assert "has overtaken this one" in " ".join(output.split())
    assert config_maps(kube) == {"gate", "fix"}


class TestMistakes:
    JOINED = "kind: ConfigMap\nmetadata: {name: a}\nkind: ConfigMap\nmetadata: {name: b}\n"
    EMPTY = {"text": {"definition": ""}, "null": {"definition": None}, "src": {"src": ""}, "template": {"template": ""}}

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = stage.ns
        (stage.directory / "joined.yml").write_text(cls.JOINED)
        prune = {"namespace": ns, "prune": {"name": "set", "namespace": ns}}
        looped = task("k8s", kind="ConfigMap", name="{{ item }}", namespace=ns, prune={"name": "loop", "namespace": ns})
        chance = random.Random(0)
        huge = [config_map("".join(chance.choices(string.ascii_lowercase, k=250))) for _ in range(7000)]
        (stage.directory / "huge.json").write_text(json.dumps(huge))
        return stage.run(
            {
                "installed": pruning(ns, config_map("a"), config_map("b")),
                "src": task("k8s", src="joined.yml", **prune) | FAILS,
                "template": task("k8s", template="joined.yml", **prune) | FAILS,
                "definition": task("k8s", definition=cls.JOINED, **prune) | FAILS,
                "src without prune": task("k8s", src="joined.yml", namespace=ns),
                "template without prune": task("k8s", template="joined.yml", namespace=ns),
                **{
                    f"empty {name}": task("k8s", kind="ConfigMap", name="a", **empty, **prune) | FAILS
                    for name, empty in cls.EMPTY.items()
                },
                "loop": looped | {"loop": ["x", "y"]},
                "huge": task("k8s", src="huge.json", **prune) | FAILS,
            }
        )

    @pytest.mark.parametrize("source", ["src", "template", "definition"])
    def test_prune_refuses_a_repeated_key(self, results, source):
        assert "the same key twice (line 3, column 1), which prune refuses" in results[source]["msg"]

    @pytest.mark.parametrize("source", ["src", "template"])
    def test_otherwise_a_repeated_key_warns(self, results, source):
        assert "the same key twice" in warnings_of(results[f"{source} without prune"])

    @pytest.mark.parametrize("name", EMPTY)
    def test_an_empty_input_is_refused(self, results, name):
        assert "prune refuses an empty input" in results[f"empty {name}"]["msg"]

    def test_one_set_in_a_loop_warns(self, results, stage):
        assert "Each item of this loop" in " ".join(stage.play.output.split())

    def test_more_than_the_record_holds_is_refused(self, results):
        assert results["huge"]["msg"].startswith("prune cannot record 7002 members")

    def test_none_of_them_changed_the_set(self, results, stage):
        assert config_maps(stage.kube) == {"a", "b", "y"}


class TestUninstall:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = stage.ns
        stage.kube.create(config_map("stranger"))
        uninstall = task("k8s", state="absent", prune={"name": "set", "namespace": ns}, wait=True)
        return stage.run(
            {
                "installed": pruning(ns, config_map("c"), deployment("web", replicas=0), CLAIM),
                "predicted": uninstall | CHECK,
                "removed": uninstall,
                "again": uninstall,
            }
        )

    @pytest.mark.parametrize("name", ["predicted", "removed"])
    def test_workloads_go_before_their_configuration(self, results, name):
        assert [member["name"] for member in results[name]["pruned"]] == ["web", "c"]

    def test_data_and_strangers_stay_and_the_record_goes(self, results, stage):
        assert set(stage.kube.names("configmaps,deployments,pvc,secrets")) - {"kube-root-ca.crt"} == {
            "data",
            "stranger",
        }

    def test_it_is_changed_once(self, results):
        assert [results[name]["changed"] for name in ("predicted", "removed", "again")] == [True, True, False]


class TestRecordOfFormatV1:
    """The fixture is what version 6.7.0 stored. Its id depends on the namespace, whose name is therefore fixed."""

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube = Kubectl(stage.kube.environment, "released-set")
        stored = json.loads((CHECKOUT / "tests/fixtures/prune-set-v1.json").read_text())["items"]
        namespaces = sorted({one["metadata"]["namespace"] for one in stored})
        kube("delete", "namespace", *namespaces, "--ignore-not-found")
        for namespace in namespaces:
            kube("create", "namespace", namespace)
            members = [one for one in stored if one["metadata"]["namespace"] == namespace]
            # Under this name the server leaves the stored managedFields as they are.
            listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": members})
            Kubectl(kube.environment, namespace)("create", "--field-manager=OpenAPI-Generator", "-f-", stdin=listed)
        kube("expose", "service", "web", "--name=copy", "--port=9000")
        web = service("web", clusterIP="None", selector={"app": "web"})
        current = pruning(kube.namespace, {"kind": "ConfigMap", "metadata": {"name": "stays"}, "data": {"a": "1"}}, web)
        yield stage.run(
            {
                "predicted": current | CHECK,
                "migrated": current,
                "again": current,
                "record": command("kubectl", "-n", kube.namespace, "get", "secret", "set", "--output=json"),
                "later": pruning(kube.namespace, web),
            }
        )
        kube("delete", "namespace", *namespaces, "--wait=false")

    @pytest.mark.parametrize("name", ["predicted", "migrated"])
    def test_what_has_left_is_pruned_and_a_copy_is_not(self, results, name):
        assert pruned(results[name]) == {"goes", "elsewhere"}

    def test_the_record_is_of_format_v2(self, results):
        annotations = json.loads(results["record"]["stdout"])["metadata"]["annotations"]
        assert annotations["applyset.kubernetes.io/tooling"] == "kubernetes.core/v2"

    def test_it_migrates_once(self, results):
        assert not results["again"]["changed"]

    def test_nothing_is_orphaned(self, results):
        assert pruned(results["later"]) == {"stays"}


class TestWaits:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        rival = crd(stage.group, "Rival")
        rival["spec"]["names"].update(kind="Gadget", singular="widget")
        rival_object = {"apiVersion": f"{stage.group}/v1", "kind": "Gadget", "metadata": {"name": "g"}}
        stage.define(crd(stage.group))
        balancer = service("lb", type="LoadBalancer")
        strict = {"namespace": stage.ns, "wait": True, "wait_strict": True, "wait_timeout": 1}
        return stage.run(
            {
                "skipped": task("k8s", definition=[balancer, config_map("c")], **strict, wait_skip_kinds=["Service"]),
                "awaited": task("k8s", definition=balancer, **strict, wait_skip_kinds=["Ingress"]) | FAILS,
                "late": task("k8s", definition=[rival, rival_object], namespace=stage.ns) | FAILS,
            }
        )

    def test_a_skipped_kind_is_not_awaited(self, results):
        assert ["duration" in entry for entry in results["skipped"]["result"]["results"]] == [False, True]

    def test_other_kinds_are(self, results):
        assert "it has no address yet" in results["awaited"]["msg"]

    def test_a_crd_that_is_not_served_is_named(self, results, stage):
        assert f"does not serve CustomResourceDefinition rivals.{stage.group}" in results["late"]["msg"]


@pytest.mark.pods
def test_jobs_that_delete_themselves_count_as_complete(play, ns):
    jobs = [job("slow", "sleep 8"), job("quick", "true")]
    for one in jobs:
        one["spec"]["ttlSecondsAfterFinished"] = 0
    result = play.one(pruning(ns, *jobs, wait=True, wait_strict=True, wait_timeout=60))
    assert [entry["result"]["status"]["succeeded"] for entry in result["result"]["results"]] == [1, 1]


@pytest.mark.pods
def test_recreate_keeps_the_pods_under_the_policy_orphan(play, kube, ns):
    kube.create(workload("StatefulSet", "db", container(), serviceName="db"))
    before = eventually(lambda: kube.get("pod", "db-0"))
    parallel = workload("StatefulSet", "db", container(), serviceName="db", podManagementPolicy="Parallel")
    play(task("k8s", definition=parallel, namespace=ns, recreate=True, delete_options={"propagationPolicy": "Orphan"}))
    after = kube.get("pod", "db-0")["metadata"]
    assert (after["uid"], after.get("deletionTimestamp")) == (before["metadata"]["uid"], None)
