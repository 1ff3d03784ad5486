"""A whole application in one task: directories, prune and concurrency."""

import json

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._objects.ordering import built_in_kind
from tests.support.faultproxy import Rule
from tests.support.objects import config_map, container, crd, custom, pod, secret, service
from tests.support.playbook import CHECK, DIFF, FAILS, entries, task, warnings_of
from tests.support.stage import both_paths

PREFIX = "applyset.kubernetes.io"


def pruning(ns, *documents, **options):
    return task("k8s", definition=list(documents), namespace=ns, prune={"name": "set", "namespace": ns}, **options)


def config_maps(kube):
    return set(kube.names("configmaps")) - {"kube-root-ca.crt"}


def writes(proxy, method):
    return [path.partition("?")[0].split("/") for verb, path, _ in proxy.log if verb == method]


class TestDirectory:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        inner = f"{stage.ns}-in"
        files = {
            "a.json": custom(stage.group, "w"),
            "b.YAML": config_map("c"),
            "deep/c.yml": config_map("deep"),
            "y.yml": crd(stage.group),
            "z.yaml": {"kind": "Namespace", "metadata": {"name": inner}},
            "README.md": "not a manifest",
            ".hidden.yml": "not a manifest",
        }
        (stage.directory / "app/deep").mkdir(parents=True)
        for name, content in files.items():
            (stage.directory / "app" / name).write_text(json.dumps(content))
        options = {"src": "app", "namespace": inner}
        return stage.run(
            {
                "predicted": task("k8s", **options) | CHECK,
                "flat": task("k8s", **options),
                "recursive": task("k8s", **options, recursive=True),
                "deleted": task("k8s", **options, recursive=True, state="absent", kubeconfig=stage.proxy.kubeconfig),
            }
        )

    def test_check_mode_predicts_it_without_warnings(self, results):
        assert results["predicted"]["changed"]
        assert not warnings_of(results["predicted"])

    def test_results_are_in_the_order_of_the_files(self, results):
        kinds = [entry["result"]["kind"] for entry in entries(results["flat"])]
        assert kinds == ["Widget", "ConfigMap", "CustomResourceDefinition", "Namespace"]

    def test_recursive_adds_the_subdirectory(self, results):
        assert [entry["changed"] for entry in entries(results["recursive"])] == [False, False, True, False, False]

    def test_dependents_are_deleted_first(self, results, stage):
        deleted = [path[-2] for path in writes(stage.proxy, "DELETE")]
        assert deleted == ["widgets", "configmaps", "configmaps", "customresourcedefinitions", "namespaces"]


def test_order_goes_by_what_a_kind_is_not_by_its_spelling(play, kube, proxy, ns, group):
    inner = f"{ns}-in"
    documents = [
        custom(group, "homonym", "Namespace"),
        {"kind": "cm", "metadata": {"name": "c"}},
        {**crd(group, "Namespace"), "kind": "crd"},
        {"kind": "ns", "metadata": {"name": inner}},
    ]
    play(task("k8s", definition=documents, namespace=inner, concurrency=4, kubeconfig=proxy.kubeconfig))
    kube("delete", "namespace", inner, "--wait=false")
    assert [(path[2], path[-1]) for path in writes(proxy, "POST")] == [
        ("v1", "namespaces"),
        ("apiextensions.k8s.io", "customresourcedefinitions"),
        ("v1", "configmaps"),
        (group, "namespaces"),
    ]


def test_every_name_of_an_ordered_kind_is_known(kube):
    """The server is the witness for the names that the table of stages spells out."""
    rows = json.loads(kube("api-resources", "--output=json", check=False))["resources"]
    ordered = [row for row in rows if built_in_kind({"kind": row["kind"], "apiVersion": f"{row.get('group', '')}/v1"})]
    assert len(ordered) == 20
    for row in ordered:
        for name in (row["name"], row["singularName"], *row.get("shortNames", ())):
            assert built_in_kind({"kind": name}) == row["kind"]


@pytest.mark.pods
def test_directory_waits_only_when_all_is_written(play, ns, tmp_path):
    needy = pod(
        "first",
        container(
            readinessProbe={"exec": {"command": ["test", "-e", "/c/a"]}},
            volumeMounts=[{"name": "c", "mountPath": "/c"}],
        ),
        volumes=[{"name": "c", "configMap": {"name": "last"}}],
    )
    (tmp_path / "app").mkdir()
    (tmp_path / "app/all.yml").write_text(f"{json.dumps(needy)}\n---\n{json.dumps(config_map('last'))}")
    result = play.one(task("k8s", src="app", namespace=ns, wait=True))
    assert result["result"]["results"][0]["result"]["status"]["containerStatuses"][0]["ready"]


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

    def test_each_pruned_object_has_a_diff(self, results):
        assert len(results["pruned"]["diff"]) == 4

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
        assert shared == {**theirs["record"]["annotations"], f"{PREFIX}/tooling": "kubernetes.core/v2"}

    def test_a_member_has_the_same_labels(self, results, stage, theirs):
        assert stage.kube.get("configmap", "c")["metadata"]["labels"] == theirs["member"]["labels"]


class TestWhatPruneSpares:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        resources = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
        claim = {"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": resources}
        web, manual = service("web", selector={"app": "web"}), {"kind": "Endpoints", "metadata": {"name": "manual"}}
        return stage.run(
            {
                "created": pruning(stage.ns, claim, web, manual),
                "await the controller": stage.kubectl("wait", "--for=create", "endpoints/web", "--timeout=60s"),
                "pruned": pruning(stage.ns, web),
            }
        )

    def test_what_a_controller_made_stays(self, results):
        assert [entry["name"] for entry in results["pruned"]["pruned"]] == ["manual"]

    def test_a_claim_stays_with_a_warning(self, results, stage):
        assert f"PersistentVolumeClaim {stage.ns}/data has left the set, but is never pruned" in warnings_of(
            results["pruned"]
        )
        assert "deletionTimestamp" not in stage.kube.get("pvc", "data")["metadata"]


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


def test_set_may_hold_its_own_namespace(play, kube, ns):
    inner = f"{ns}-in"
    apply = pruning(inner, config_map("c"), {"kind": "Namespace", "metadata": {"name": inner}})
    predicted, created, again = play(apply | CHECK, apply, apply)
    kube("delete", "namespace", inner, "--wait=false")
    assert predicted["changed"]
    assert created["changed"]
    assert not again["changed"]


def test_contradictions_are_refused_before_any_write(play, kube, proxy, ns, tmp_path):
    (tmp_path / "empty.j2").write_text("{# nothing #}\n")
    (tmp_path / "empty").mkdir()
    kube.create(secret("taken", a="b"))
    prune, c = {"name": "set", "namespace": ns}, config_map("c")
    cases = [
        ("empty input", {"prune": prune, "definition": []}),
        ("empty input", {"prune": prune, "template": "empty.j2"}),
        ("empty input", {"prune": prune, "src": "empty"}),
        ("prune cannot be used with label_selectors", {"prune": prune, "definition": c, "label_selectors": ["a"]}),
        ("prune cannot be used with generate_name", {"prune": prune, "kind": "ConfigMap", "generate_name": "a"}),
        ("prune cannot be used with state=patched", {"prune": prune, "definition": c, "state": "patched"}),
        ("cannot be a member", {"prune": prune, "definition": [c, secret("set")]}),
        ("but one of no tool", {"prune": {**prune, "name": "taken"}, "definition": c}),
        ("recreate cannot be used with state=patched", {"definition": c, "recreate": True, "state": "patched"}),
        (
            "subresource cannot be used with client-side apply",
            {"definition": c, "subresource": "status", "apply": True},
        ),
        ("wait_fields needs wait", {"definition": c, "wait_fields": [{"path": "a"}]}),
        ("concurrency must be between 1 and 64", {"definition": c, "concurrency": 0}),
    ]
    results = play(*(task("k8s", **options, namespace=ns, kubeconfig=proxy.kubeconfig) | FAILS for _, options in cases))
    for (text, _), result in zip(cases, results):
        assert text in result["msg"]
    assert {method for method, *_ in proxy.log} == {"GET"}


@pytest.mark.both_paths
def test_concurrency_keeps_order_and_dependence(play, kube, ns, group):
    inner = f"{ns}-in"
    names = [f"c{number}" for number in range(40)]
    documents = [custom(group, "w"), *map(config_map, names), config_map("c0", {"a": "later"}), crd(group)]
    documents.append({"kind": "Namespace", "metadata": {"name": inner}})
    result = play.one(task("k8s", definition=documents, namespace=inner, concurrency=8, wait=True))
    assert [entry["result"]["metadata"]["name"] for entry in result["result"]["results"]] == [
        document["metadata"]["name"] for document in documents
    ]
    assert kube.get("configmap", "c0", "-n", inner)["data"] == {"a": "later"}
    kube("delete", "namespace", inner, "--wait=false")


def test_concurrent_waits_share_one_deadline(play, ns):
    options = {"wait": True, "wait_fields": [{"path": "data.never"}], "wait_timeout": 2, "continue_on_error": True}
    documents = [config_map(f"c{number}") for number in range(8)]
    entries = play.one(task("k8s", definition=documents, namespace=ns, concurrency=2, **options))["result"]["results"]
    assert all("Timed out" in entry["error"]["msg"] for entry in entries)
    assert [entry["error"]["duration"] for entry in entries[2:]] == [0] * 6


def test_requests_are_side_by_side(play, proxy, ns):
    """All eight reads must be under way while none has been answered."""
    proxy.rules.append(Rule("hang", path="/configmaps/"))
    documents = [config_map(f"c{number}") for number in range(20)]
    step = task(
        "k8s", definition=documents, namespace=ns, concurrency=8, kubeconfig=proxy.kubeconfig, request_timeout=3
    )
    assert "timed out" in play.one(step | FAILS)["msg"]
    assert sum(fate == "hang" for *_, fate in proxy.log) == 8
