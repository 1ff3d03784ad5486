"""A whole application in one task: directories, prune and concurrency."""

import json

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.ordering import built_in_kind
from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, crd, custom, pod, secret, service
from tests.support.playbook import CHECK, DIFF, FAILS, task, warnings_of

PREFIX = "applyset.kubernetes.io"


def pruning(ns, *documents, **options):
    return task("k8s", definition=list(documents), namespace=ns, prune={"name": "set", "namespace": ns}, **options)


def config_maps(kube):
    return set(kube.names("configmaps")) - {"kube-root-ca.crt"}


def writes(proxy, method):
    return [path.partition("?")[0].split("/") for verb, path, _ in proxy.log if verb == method]


def test_directory_is_ordered_by_dependence(play, kube, proxy, ns, group, tmp_path):
    inner = f"{ns}-in"
    files = {
        "a.json": custom(group, "w"),
        "b.YAML": config_map("c"),
        "deep/c.yml": config_map("deep"),
        "y.yml": crd(group),
        "z.yaml": {"kind": "Namespace", "metadata": {"name": inner}},
        "README.md": "not a manifest",
        ".hidden.yml": "not a manifest",
    }
    (tmp_path / "app/deep").mkdir(parents=True)
    for name, content in files.items():
        (tmp_path / "app" / name).write_text(json.dumps(content))
    options = {"src": "app", "namespace": inner}
    predicted, flat, deep, _ = play(
        task("k8s", **options) | CHECK,
        task("k8s", **options),
        task("k8s", **options, recursive=True),
        task("k8s", **options, recursive=True, state="absent", kubeconfig=proxy.kubeconfig),
    )
    assert predicted["changed"]
    assert not warnings_of(predicted)
    kinds = [entry["result"]["kind"] for entry in flat["result"]["results"]]
    assert kinds == ["Widget", "ConfigMap", "CustomResourceDefinition", "Namespace"]
    assert [entry["changed"] for entry in deep["result"]["results"]] == [False, False, True, False, False]
    deleted = [path[-2] for path in writes(proxy, "DELETE")]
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
def test_prune_deletes_only_what_left_the_set(play, kube, ns):
    kube.create(config_map("stranger"))
    elsewhere = config_map(ns, namespace="default")
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": ns}}
    first, again, predicted, still_there, pruned, settled = play(
        pruning(ns, config_map("stays"), config_map("goes"), secret("s", a="hush-hush"), elsewhere, role, apply=True),
        pruning(ns, config_map("stays"), config_map("goes"), secret("s", a="hush-hush"), elsewhere, role, apply=True),
        pruning(ns, config_map("stays"), apply=True) | CHECK,
        task("k8s_info", kind="ConfigMap", name="goes", namespace=ns),
        pruning(ns, config_map("stays"), apply=True, wait=True) | DIFF,
        pruning(ns, config_map("stays"), apply=True),
    )
    assert first["changed"]
    assert not again["changed"]
    assert first["pruned"] == again["pruned"] == []
    gone = {("ConfigMap", "goes"), ("ConfigMap", ns), ("Secret", "s"), ("ClusterRole", ns)}
    assert predicted["changed"]
    assert predicted["pruned"] == pruned["pruned"]
    assert still_there["resources"]
    assert {(entry["kind"], entry["name"]) for entry in pruned["pruned"]} == gone
    assert len(pruned["diff"]) == 4
    assert "hush-hush" not in play.output
    assert not settled["changed"]
    assert config_maps(kube) == {"stays", "stranger"}
    assert not kube.get("clusterrole", ns)
    record = kube.get("secret", "set")["metadata"]["annotations"]
    assert (record[f"{PREFIX}/contains-group-kinds"], record[f"{PREFIX}/additional-namespaces"]) == ("ConfigMap", "")


def test_record_is_kubectls_but_for_the_tooling(play, kube, ns):
    kube.environment = {**kube.environment, "KUBECTL_APPLYSET": "true"}
    members = [config_map("c"), service("s")]
    manifest = json.dumps({"apiVersion": "v1", "kind": "List", "items": members})
    kube("apply", "--prune", "--applyset=set", "--filename=-", stdin=manifest)
    theirs, their_member = (kube.get(*what)["metadata"] for what in (("secret", "set"), ("configmap", "c")))
    refused = play.one(pruning(ns, config_map("other")) | FAILS)
    assert "kubectl/v1.34" in refused["msg"]
    assert config_maps(kube) == {"c"}
    kube("delete", "secret/set", "configmap/c", "service/s")
    play(pruning(ns, *members))
    ours = kube.get("secret", "set")["metadata"]
    assert ours["labels"] == theirs["labels"]
    shared = {key: value for key, value in ours["annotations"].items() if key.startswith(PREFIX)}
    assert shared == {**theirs["annotations"], f"{PREFIX}/tooling": "kubernetes.core/v2"}
    assert kube.get("configmap", "c")["metadata"]["labels"] == their_member["labels"]


def test_prune_spares_data_and_what_controllers_made(play, kube, ns):
    resources = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
    claim = {"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": resources}
    web, manual = service("web", selector={"app": "web"}), {"kind": "Endpoints", "metadata": {"name": "manual"}}
    play(pruning(ns, claim, web, manual))
    eventually(lambda: kube.get("endpoints", "web"))
    result = play.one(pruning(ns, web))
    assert [entry["name"] for entry in result["pruned"]] == ["manual"]
    assert f"PersistentVolumeClaim {ns}/data has left the set, but is never pruned" in warnings_of(result)
    assert "deletionTimestamp" not in kube.get("pvc", "data")["metadata"]


def test_errors_and_interruptions_prune_and_orphan_nothing(play, kube, ns):
    bad = config_map("bad", {"port": 80})
    _, stopped, went_on, listed, finished, moved = play(
        pruning(ns, config_map("old")),
        pruning(ns, secret("half-way", a="b"), bad) | FAILS,
        pruning(ns, config_map("new"), bad, continue_on_error=True),
        task("k8s_info", kind="ConfigMap", name="old", namespace=ns),
        pruning(ns, config_map("new")),
        task("k8s", definition=config_map("new"), namespace=ns, prune={"name": "other", "namespace": ns}),
    )
    assert stopped["pruned"] == went_on["pruned"] == []
    assert listed["resources"]
    assert "Nothing was pruned" in warnings_of(went_on)
    assert {entry["name"] for entry in finished["pruned"]} == {"old", "half-way"}
    assert "belonged to another prune set" in warnings_of(moved)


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
