"""A set deletes what it has stopped listing, and nothing else."""

import json

import pytest

from tests.integration.sets.helpers import (
    CLAIM_SPEC,
    PART_OF,
    PREFIX,
    claim,
    config_maps,
    kept,
    pruned,
    pruning,
    states,
    uninstalling,
)
from tests.support.objects import config_map, deployment, secret, service, workload
from tests.support.playbook import CHECK, DIFF, FAILS, task, warnings_of
from tests.support.stage import both_paths


@both_paths()
class TestPrune:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = stage.ns
        stage.kube.create(config_map("stranger"))
        role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": ns}}
        leaving = [config_map("goes"), secret("s", a="hush-hush"), config_map(ns, namespace="default"), role]
        return stage.run(
            {
                "first": pruning(ns, config_map("stays"), *leaving, apply=True),
                "again": pruning(ns, config_map("stays"), *leaving, apply=True),
                "predicted": pruning(ns, config_map("stays"), apply=True) | CHECK,
                "after check mode": task("k8s_info", kind="ConfigMap", name="goes", namespace=ns),
                "pruned": pruning(ns, config_map("stays"), apply=True, wait=True) | DIFF,
                "settled": pruning(ns, config_map("stays"), apply=True),
            }
        )

    @pytest.mark.parametrize(
        ("name", "changed"), [("first", True), ("again", False), ("predicted", True), ("settled", False)]
    )
    def test_what_is_a_change(self, results, name, changed):
        assert results[name]["changed"] == changed

    def test_a_whole_set_loses_nothing(self, results):
        assert results["first"]["pruned"] == results["again"]["pruned"] == []

    def test_check_mode_predicts_what_goes(self, results):
        assert results["predicted"]["pruned"] == results["pruned"]["pruned"]

    def test_check_mode_deletes_nothing(self, results):
        assert results["after check mode"]["resources"]

    def test_the_result_lists_what_left_the_set(self, results, stage):
        gone = {("ConfigMap", "goes"), ("ConfigMap", stage.ns), ("Secret", "s"), ("ClusterRole", stage.ns)}
        assert {(entry["kind"], entry["name"]) for entry in results["pruned"]["pruned"]} == gone

    def test_each_pruned_object_is_in_the_plan(self, results, stage):
        plan = results["pruned"]["diff"]["prepared"]
        assert plan.startswith("Plan: delete 4.")
        assert f"Secret {stage.ns}/s\n" in plan

    def test_a_real_run_prints_what_it_has_pruned(self, results, stage):
        assert stage.play.output.count(f"Pruned Secret {stage.ns}/s") == 1

    def test_a_pruned_secret_is_not_printed(self, results, stage):
        assert "hush-hush" not in stage.play.output

    def test_only_what_left_the_set_is_deleted(self, results, stage):
        assert config_maps(stage.kube) == {"stays", "stranger"}
        assert not stage.kube.get("clusterrole", stage.ns)

    def test_the_record_narrows_to_what_is_left(self, results, stage):
        record = stage.kube.get("secret", "set")["metadata"]["annotations"]
        assert (record[f"{PREFIX}/contains-group-kinds"], record[f"{PREFIX}/additional-namespaces"]) == (
            "ConfigMap",
            "",
        )


class TestRecordBesideKubectls:
    MEMBERS = [config_map("c"), service("s")]

    @pytest.fixture(scope="class")
    @classmethod
    def theirs(cls, stage):
        kube = stage.kube
        kube.environment = {**kube.environment, "KUBECTL_APPLYSET": "true"}
        manifest = json.dumps({"apiVersion": "v1", "kind": "List", "items": cls.MEMBERS})
        kube("apply", "--prune", "--applyset=set", "--filename=-", stdin=manifest)
        return {"record": kube.get("secret", "set")["metadata"], "member": kube.get("configmap", "c")["metadata"]}

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, theirs):
        return stage.run(
            {
                "refused": pruning(stage.ns, config_map("other")) | FAILS,
                "after the refusal": stage.kubectl("get", "configmaps", "--output=name"),
                "delete kubectl's set": stage.kubectl("delete", "secret/set", "configmap/c", "service/s"),
                "ours": pruning(stage.ns, *cls.MEMBERS),
            }
        )

    def test_kubectls_set_is_refused(self, results):
        assert "kubectl/v1.34" in results["refused"]["msg"]

    def test_the_refusal_writes_and_prunes_nothing(self, results):
        assert set(results["after the refusal"]["stdout_lines"]) - {"configmap/kube-root-ca.crt"} == {"configmap/c"}

    def test_the_record_has_the_same_labels(self, results, stage, theirs):
        assert stage.kube.get("secret", "set")["metadata"]["labels"] == theirs["record"]["labels"]

    def test_the_annotations_differ_in_the_tooling_alone(self, results, stage, theirs):
        ours = stage.kube.get("secret", "set")["metadata"]["annotations"]
        shared = {key: value for key, value in ours.items() if key.startswith(PREFIX)}
        assert shared == {**theirs["record"]["annotations"], f"{PREFIX}/tooling": "kubernetes.core/v3"}

    def test_a_member_has_the_same_labels(self, results, stage, theirs):
        assert stage.kube.get("configmap", "c")["metadata"]["labels"] == theirs["member"]["labels"]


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
        marked = config_map("marked", annotations={"kubernetes.core/prune": "disabled"})
        listed = [deployment("web", replicas=0), service("web", selector={"app": "web"})]
        leaving = map(config_map, ("goes", "restored", "namesake", "unlabelled", "owner"))
        stage.play(pruning(ns, *listed, database, marked, claim("data"), *leaving))
        kube("expose", "deployment", "web", "--name=copy", "--port=9000")
        labels = kube.get("configmap", "restored")["metadata"]["labels"]
        kube("delete", "configmap", "restored", "namesake")
        uid = kube.get("configmap", "owner")["metadata"]["uid"]
        owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid}
        kube.create(
            config_map("restored", labels=labels), config_map("namesake"), claim("owned", ownerReferences=[owner])
        )
        kube("label", "configmap", "unlabelled", f"{PART_OF}-")
        return stage.play.one(pruning(ns, *listed))

    def test_a_member_is_pruned_whatever_its_uid(self, result):
        assert pruned(result) == ["goes", "restored"]

    def test_a_copy_of_the_label_deletes_nothing(self, result, stage):
        assert PART_OF in stage.kube.get("service", "copy")["metadata"]["labels"]

    def test_what_holds_data_or_has_a_mark_is_kept(self, result, stage):
        assert set(kept(result)) == {"db", "data", "owner", "marked"}
        assert f"PersistentVolumeClaim {stage.ns}/owned would be deleted with it" in kept(result)["owner"]

    def test_one_warning_names_the_data(self, result, stage):
        (warning,) = result["warnings"]
        assert f"StatefulSet {stage.ns}/db: its retention policy" in str(warning)
        assert "marked" not in str(warning)

    def test_the_record_has_the_listed_and_the_kept(self, result, stage):
        assert states(stage.kube.get("secret", "set")) == {"web": "written", **dict.fromkeys(kept(result), "kept")}


class TestPruneAfterErrors:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns, bad = stage.ns, config_map("bad", {"port": 80})
        return stage.run(
            {
                "created": pruning(ns, config_map("old")),
                "stopped": pruning(ns, secret("half-way", a="b"), bad) | FAILS,
                "went on": pruning(ns, config_map("new"), bad, continue_on_error=True),
                "after the errors": task("k8s_info", kind="ConfigMap", name="old", namespace=ns),
                "finished": pruning(ns, config_map("new")),
                "moved": task(
                    "k8s", definition=config_map("new"), namespace=ns, prune={"name": "other", "namespace": ns}
                ),
                "shared": uninstalling(ns, "other"),
                "let go": uninstalling(ns),
                "uninstalled": uninstalling(ns, "other"),
            }
        )

    def test_a_task_with_an_error_prunes_nothing(self, results):
        assert results["stopped"]["pruned"] == results["went on"]["pruned"] == []
        assert results["after the errors"]["resources"]

    def test_continue_on_error_says_that_nothing_was_pruned(self, results):
        assert "Nothing was pruned" in warnings_of(results["went on"])

    def test_an_interrupted_task_orphans_nothing(self, results):
        assert {entry["name"] for entry in results["finished"]["pruned"]} == {"old", "half-way"}

    def test_taking_a_member_of_another_set_gets_a_warning(self, results):
        assert "belonged to another prune set" in warnings_of(results["moved"])

    def test_it_is_pruned_only_when_neither_set_lists_it(self, results):
        assert [pruned(results[name]) for name in ("shared", "let go", "uninstalled")] == [[], [], ["new"]]
        assert "/set lists it" in kept(results["shared"])["new"]


class TestUserWithOneNamespace:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns, a, b = stage.ns, config_map("a"), config_map("b")
        stage.kube("create", "rolebinding", "dev", "--clusterrole=edit", "--user=dev")
        for user, rights in {"narrow": ["--resource=secrets,configmaps"], "plain": ["--resource=configmaps"]}.items():
            stage.kube("create", "role", user, "--verb=*", *rights)
            stage.kube("create", "rolebinding", user, f"--role={user}", f"--user={user}")
        stage.kube("create", "role", "reader", "--verb=get", "--resource=secrets")
        stage.kube("create", "rolebinding", "reader", "--role=reader", "--user=plain")
        role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": ns}}
        mistakes = [config_map("c", namespace="mistyped"), config_map("c/d"), role]
        return stage.run(
            {
                "installed": pruning(ns, a, b, impersonate_user="dev"),
                "mistaken": pruning(ns, secret("s", a="b"), *mistakes, impersonate_user="dev", continue_on_error=True),
                "may not write": pruning(ns, config_map("a", {"a": "2"}), b, impersonate_user="plain") | CHECK | FAILS,
                "may not look": pruning(ns, a, impersonate_user="narrow"),
                "corrected": pruning(ns, a, impersonate_user="dev"),
                "uninstalled": uninstalling(ns, impersonate_user="dev"),
            }
        )

    def test_a_mistake_does_not_block_the_set(self, results, stage):
        assert set(pruned(results["corrected"])) == {"b", "s"}
        assert not stage.kube.get("secret", "set")

    def test_check_mode_fails_if_the_record_may_not_be_written(self, results):
        assert results["may not write"]["msg"].startswith("Failed to write the prune record")

    def test_who_may_not_look_for_claims_deletes_nothing(self, results):
        assert pruned(results["may not look"]) == []
        assert "may not list persistentvolumeclaims" in kept(results["may not look"])["b"]
