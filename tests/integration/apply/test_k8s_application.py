"""A whole application in one task: directories, waves and concurrency."""

import json

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._objects.ordering import built_in_kind
from tests.support.objects import config_map, container, crd, custom, deployment, job, pod
from tests.support.playbook import CHECK, FAILS, entries, task, warnings_of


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


def test_a_directory_of_templates_is_an_application(play, kube, ns, tmp_path):
    inner = f"{ns}-in"
    (tmp_path / "templates/app/deep").mkdir(parents=True)
    files = {
        "a.yml.j2": "{kind: ConfigMap, metadata: {name: '{{ title }}'} }",
        "deep/b.yml": "{kind: ConfigMap, metadata: {name: deep} }",
        "z.j2": f"{{kind: Namespace, metadata: {{name: {inner}}} }}",
        "README.md": "no manifest",
    }
    for name, text in files.items():
        (tmp_path / "templates/app" / name).write_text(text)
    result = play.one(task("k8s", template="app", recursive=True, namespace=inner), vars={"title": "rendered"})
    kube("delete", "namespace", inner, "--wait=false")
    assert [entry["result"]["metadata"]["name"] for entry in result["result"]["results"]] == ["rendered", "deep", inner]


@pytest.mark.pods
def test_a_failed_migration_stops_the_later_waves_and_the_pruning(play, kube, ns):
    inner = f"{ns}-in"

    def release(version, script):
        migration = job(f"migrate-{version}", script)
        migration["metadata"]["annotations"] = {"argocd.argoproj.io/sync-wave": "-1"}
        web = deployment("web", container(env=[{"name": "VERSION", "value": version}]), replicas=0)
        documents = [web, migration, {"kind": "Namespace", "metadata": {"name": inner}}]
        options = {"namespace": inner, "prune": {"name": "set", "namespace": ns}, "apply": True, "wait": True}
        return task("k8s", definition=documents, **options)

    installed, failed = play(release("1", "sleep 1"), release("2", "false") | FAILS)
    web, first = kube.get("deployment", "web", "-n", inner), kube.get("job", "migrate-1", "-n", inner)
    kube("delete", "namespace", inner, "--wait=false")
    assert first["status"]["completionTime"] <= web["metadata"]["creationTimestamp"]
    assert f"Job {inner}/migrate-2 has failed" in failed["msg"]
    assert (web["spec"], failed["pruned"]) == (entries(installed)[0]["result"]["spec"], [])
