"""Creating, patching and replacing, and what the result says."""

import base64
import json

import pytest

from tests.support.objects import config_map, container, crd, custom, deployment, job, secret, service
from tests.support.playbook import CHECK, DIFF, FAILS, task, warnings_of


@pytest.mark.both_paths(always=True)
def test_life_of_an_object(play, kube, ns):
    def k8s(data, **options):
        return task("k8s", definition=config_map("c", data), namespace=ns, **options)

    predicted, created, same, patched, replaced = play(
        k8s({"a": "1"}) | CHECK,
        k8s({"a": "1"}) | DIFF,
        k8s({"a": "1"}) | DIFF,
        k8s({"b": "2"}) | DIFF,
        k8s({"b": "2"}, force=True),
    )
    assert predicted["changed"]
    assert predicted["result"]["metadata"]["creationTimestamp"]
    assert (created["changed"], created["method"], "diff" in created) == (True, "create", False)
    assert (same["changed"], same["method"], same["diff"]) == (False, "update", {})
    assert patched["result"]["data"] == {"a": "1", "b": "2"}
    assert (patched["diff"]["before"]["data"], patched["diff"]["after"]["data"]) == ({}, {"b": "2"})
    assert (replaced["changed"], replaced["method"]) == (True, "replace")
    assert kube.get("configmap", "c")["data"] == {"b": "2"}


def test_check_mode_writes_nothing(play, kube, ns):
    kube.create(config_map("old"))
    before = kube.get("configmaps", "old")
    changed = config_map("old", {"a": "2"})
    results = play(
        task("k8s", definition=config_map("new"), namespace=ns),
        task("k8s", definition=changed, namespace=ns),
        task("k8s", definition=changed, namespace=ns, force=True),
        task("k8s", definition=changed, namespace=ns, apply=True),
        task("k8s", definition=config_map("new"), namespace=ns, apply=True, server_side_apply={"field_manager": "m"}),
        task("k8s", definition=changed, namespace=ns, state="absent", wait=True),
        task("k8s", definition=changed, namespace=ns, state="absent", delete_options={"gracePeriodSeconds": 0}),
        args=["--check"],
    )
    assert all(result["changed"] and "duration" not in result for result in results)
    assert kube.get("configmaps", "old") == before
    assert not kube.get("configmaps", "new")


def test_forms_of_input(play, kube, ns, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/two.yml").write_text(
        "kind: cm\nmetadata: {name: f1}\n---\n---\nkind: cm\nmetadata: {name: f2}\n"
    )
    listed = {"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "l1"}}]}
    from_file, mixed, options_only, generated, review = play(
        task("k8s", src="two.yml", namespace=ns),
        task("k8s", definition=[listed, "kind: configmaps\nmetadata: {name: s1}", config_map("m1")], namespace=ns),
        task("k8s", kind="ConfigMap", name="o1", namespace=ns),
        task("k8s", kind="ConfigMap", generate_name="g-", namespace=ns, wait=True),
        task("k8s", definition={"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}, wait=True),
    )
    assert [entry["result"]["metadata"]["name"] for entry in from_file["result"]["results"]] == ["f1", "f2"]
    assert [entry["method"] for entry in mixed["result"]["results"]] == ["create"] * 3
    assert options_only["result"]["kind"] == "ConfigMap"
    assert review["result"]["status"]["userInfo"]["username"] == "admin"
    assert {"f1", "f2", "l1", "s1", "m1", "o1", generated["result"]["metadata"]["name"]} <= set(kube.names("cm"))


def test_bad_input_names_its_cause(play, ns, tmp_path):
    (tmp_path / "broken.yml").write_text("kind: ConfigMap\nmetadata: {name: [}\n")
    expected = {
        "Could not find or access 'absent.yml'": task("k8s", src="absent.yml"),
        "broken.yml: did not find expected node content while parsing a flow node (line 2": task(
            "k8s", src="broken.yml"
        ),
        "Failed to find exact match for v1.Configmap by": task("k8s", kind="Configmap", name="c", namespace=ns),
        "Failed to create object: Namespace is required for v1.ConfigMap; set": task("k8s", definition=config_map("c")),
        "name or generateName is required": task("k8s", definition="kind: ConfigMap\nmetadata:\n", namespace=ns),
        "a document must be a mapping, not str": task("k8s", definition="just words"),
        "Failed to apply object: name is required to apply v1.ConfigMap": task("k8s", kind="ConfigMap", apply=True),
    }
    for text, result in zip(expected, play(*(step | FAILS for step in expected.values()))):
        assert text in result["msg"]
        assert not result["changed"]


def test_rejected_patch_keeps_the_sidecar(play, kube, ns):
    kube.create(deployment("side", container(env=[{"name": "PW", "value": "plain"}]), container("sidecar"), replicas=0))
    kube.create({**job("once", "true"), "spec": {**job("once", "true")["spec"], "suspend": True}})
    referring = container(env=[{"name": "PW", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}])

    def patch(kind, name, changed, state):
        definition = {"spec": {"template": {"spec": {"containers": [changed]}}}}
        return task("k8s", kind=kind, name=name, namespace=ns, definition=definition, state=state) | FAILS

    patched, present, immutable = play(
        patch("Deployment", "side", referring, "patched"),
        patch("Deployment", "side", referring, "present"),
        patch("Job", "once", {"name": "app", "command": ["false"]}, "present"),
    )
    for result in (patched, present):
        assert result["msg"].startswith("Failed to patch object: ")
        assert "valueFrom" in result["msg"]
        assert result["reason"] == "Unprocessable Entity"
        assert "status" not in result
    assert "field is immutable" in immutable["msg"]
    assert "Required value" not in immutable["msg"]
    assert len(kube.get("deployment", "side")["spec"]["template"]["spec"]["containers"]) == 2


def test_port_change_falls_back_to_a_merge_patch(play, kube, ns):
    kube.create(service("web", {"name": "http", "port": 80}))
    result = play.one(task("k8s", definition=service("web", {"name": "http", "port": 81}), namespace=ns))
    assert [port["port"] for port in kube.get("service", "web")["spec"]["ports"]] == [81]
    assert "Duplicate value" in warnings_of(result)


def test_patched_never_creates(play, kube, ns):
    for result in play(
        task("k8s", definition=config_map("missing"), namespace=ns, state="patched"),
        task("k8s", definition=config_map("missing"), namespace=ns, state="patched", apply=True),
    ):
        assert not result["changed"]
        assert "method" not in result
        assert "resource 'kind=ConfigMap,name=missing' was not found" in warnings_of(result)
    assert not kube.get("configmap", "missing")


def test_custom_resources(play, kube, ns, group):
    both = [crd(group), custom(group, "w", spec={"size": 1})]
    allow_list = custom(group, "l", "AllowList", spec={"a": 1})
    predicted, unknown, created, patched, replaced, _, listy, found = play(
        task("k8s", definition=both, namespace=ns) | CHECK,
        task("k8s", definition=both[1], namespace=ns) | CHECK,
        task("k8s", definition=both, namespace=ns),
        task("k8s", definition=custom(group, "w", spec={"colour": "red"}), namespace=ns),
        task("k8s", definition=custom(group, "w", spec={"size": 2}), namespace=ns, force=True),
        task("k8s", definition=crd(group, "AllowList")),
        task("k8s", definition=allow_list, namespace=ns),
        task("k8s_info", api_version=f"{group}/v1", kind="AllowList", name="l", namespace=ns),
    )
    assert [entry["changed"] for entry in predicted["result"]["results"]] == [True, True]
    assert not warnings_of(predicted)
    assert unknown["changed"]
    assert "could not check" in warnings_of(unknown)
    assert [entry["method"] for entry in created["result"]["results"]] == ["create", "create"]
    assert patched["result"]["spec"] == {"size": 1, "colour": "red"}
    assert not warnings_of(patched)
    assert replaced["changed"]
    assert kube.get(f"widgets.{group}", "w")["spec"] == {"size": 2}
    assert listy["changed"]
    assert found["resources"][0]["spec"] == {"a": 1}


def test_check_mode_predicts_a_first_installation(play, kube, ns):
    fresh = {"kind": "Namespace", "metadata": {"name": f"{ns}-new"}}
    inside = config_map("c", namespace=f"{ns}-new")
    together, alone = play(task("k8s", definition=[fresh, inside]), task("k8s", definition=inside), args=["--check"])
    assert [entry["changed"] for entry in together["result"]["results"]] == [True, True]
    assert not warnings_of(together)
    assert alone["changed"]
    assert "could not check" in warnings_of(alone)
    assert not kube.get("namespace", f"{ns}-new")


def test_label_selectors_filter_documents(play, kube, ns):
    def k8s(name, selector, **metadata):
        return task("k8s", definition=config_map(name, **metadata), namespace=ns, label_selectors=[selector])

    *_, filtered, malformed = play(
        k8s("x", "a=1,b=2", labels={"a": "1", "b": "2"}),
        k8s("y", "!skip"),
        k8s("z", "a.io/b in (1, 2)", labels={"a.io/b": "2"}),
        k8s("no", "a=1", labels={"a": "2"}),
        k8s("bad", "a in b", labels={"a": "b"}),
    )
    assert filtered["msg"] == f"resource 'kind=ConfigMap,name=no,namespace={ns}' filtered by label_selectors."
    assert "not a valid label requirement" in warnings_of(malformed)
    assert set(kube.names("configmaps")) - {"kube-root-ca.crt"} == {"x", "y", "z"}


@pytest.mark.both_paths
def test_failure_among_documents_reports_the_work_done(play, kube, ns):
    documents = [config_map("one"), config_map("two"), config_map("bad", {"port": 80}), config_map("four")]
    stopped, listed, went_on = play(
        task("k8s", definition=documents, namespace=ns) | FAILS,
        task("k8s_info", kind="ConfigMap", name="four", namespace=ns),
        task("k8s", definition=documents, namespace=ns, continue_on_error=True),
    )
    assert stopped["changed"]
    assert stopped["reason"] == "Bad Request"
    assert f"[ConfigMap {ns}/bad]. Already changed: ConfigMap {ns}/one, ConfigMap {ns}/two" in stopped["msg"]
    assert "cannot unmarshal number" in stopped["msg"]
    assert '\\"' not in stopped["msg"]
    assert [entry["changed"] for entry in stopped["result"]["results"]] == [True, True, False]
    assert listed["resources"] == []
    assert went_on["result"]["results"][2]["error"]["reason"] == "Bad Request"
    assert kube.get("configmap", "four")


def test_diff_covers_several_documents(play, kube, ns):
    kube.create(config_map("same"), config_map("edited"))
    documents = [config_map("same"), config_map("edited", {"a": "edited-value"}), config_map("new")]
    several, deleted = play(
        task("k8s", definition=documents, namespace=ns),
        task("k8s", definition=documents[1], namespace=ns, state="absent"),
        args=["--diff"],
    )
    assert [diff["after_header"] for diff in several["diff"]] == [f"ConfigMap {ns}/edited", f"ConfigMap {ns}/new"]
    assert several["diff"][1]["before"] == {}
    assert "edited-value" in play.output
    assert (deleted["diff"]["before"]["data"], deleted["diff"]["after"]) == ({"a": "edited-value"}, {})


@pytest.mark.both_paths
def test_secret_values_reach_no_diff_or_error(play, ns):
    def k8s(value, **options):
        return task("k8s", definition=secret("s", a=value, kept="constant-value"), namespace=ns, **options)

    undecodable = {"kind": "Secret", "metadata": {"name": "s"}, "data": {"b": "not-base64!"}}
    tasks = {
        "created": k8s("first-value", apply=True),
        "hidden": k8s("second-value", apply=True, hidden_fields=["data"]),
        "patched": k8s("third-value"),
        "not base64": task("k8s", definition=undecodable, namespace=ns) | FAILS,
        "a number": task("k8s", definition=secret("s", pin=987654321), namespace=ns) | FAILS,
        "before a failure": task(
            "k8s", definition=[secret("s", a="third-value"), config_map("Not Valid")], namespace=ns
        )
        | FAILS,
        "timed out": k8s("third-value", wait=True, wait_fields=[{"path": "data.a", "value": "x"}], wait_timeout=0)
        | FAILS,
        "deleted": k8s("third-value", state="absent"),
    }
    results = play.named(tasks, args=["--diff"])
    shown = play.output + json.dumps([[result.get("diff"), result.get("msg")] for result in results.values()])
    for value in ("first-value", "second-value", "third-value", "constant-value", "not-base64!", "987654321"):
        assert value not in shown
        assert base64.b64encode(value.encode()).decode() not in shown
    assert results["patched"]["diff"]["after"]["data"] == {"a": "******** (after)"}
    assert base64.b64decode(results["patched"]["result"]["data"]["a"]) == b"third-value"


def test_change_in_hidden_fields_alone_is_no_change(play, kube, ns):
    kube.create(secret("s", a="old"))
    hidden = ["data", "metadata.managedFields"]
    rotate = task("k8s", definition=secret("s", a="new"), namespace=ns, hidden_fields=hidden)
    predicted, rotated = play(rotate | CHECK, rotate)
    assert not predicted["changed"]
    assert not rotated["changed"]
    assert "data" not in rotated["result"]
    assert "No meaningful diff was generated" in warnings_of(rotated)
    assert base64.b64decode(kube.get("secret", "s")["data"]["a"]) == b"new"


def test_append_hash_agrees_with_the_filter(play, kube, ns):
    definition = config_map("app", {"b": "2", "a": "1"})
    stored, named, plain_text, _ = play(
        task("k8s", definition=definition, namespace=ns, append_hash=True),
        task("ansible.builtin.debug", msg="{{ definition | kubernetes.core.k8s_config_resource_name }}"),
        task("k8s", definition=secret("db", a="b"), namespace=ns, append_hash=True),
        task("k8s", definition=definition, namespace=ns, append_hash=True, state="absent"),
        vars={"definition": definition},
    )
    assert stored["result"]["metadata"]["name"] == named["msg"] == "app-c4m7852f4c"
    assert "does not count stringData" in warnings_of(plain_text)
    assert not kube.get("configmap", "app-c4m7852f4c")


@pytest.mark.both_paths
def test_server_warnings_reach_the_user(play, ns):
    endpoints = {"kind": "Endpoints", "metadata": {"name": "e"}}
    mistyped = {"kind": "ConfigMap", "metadata": {"name": "c"}, "dat": {}}
    single, several = play(
        task("k8s", definition=endpoints, namespace=ns),
        task("k8s", definition=[mistyped, config_map("d")], namespace=ns),
    )
    assert "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice" in single["warnings"]
    first, second = several["result"]["results"]
    assert first["warnings"] == ['unknown field "dat"']
    assert "warnings" not in second
    assert 'unknown field "dat"' in play.output


def test_field_validation(play, kube, ns):
    def k8s(name, level):
        definition = {"kind": "ConfigMap", "metadata": {"name": name}, "dat": {"a": "1"}}
        return task("k8s", definition=definition, namespace=ns, field_validation=level)

    strict, warned, ignored, patch = play(
        k8s("a", "strict") | FAILS, k8s("b", "warn"), k8s("c", "ignore"), k8s("c", "strict") | FAILS
    )
    assert 'unknown field "dat"' in strict["msg"]
    assert not kube.get("configmap", "a")
    assert 'unknown field "dat"' in warnings_of(warned)
    assert not warnings_of(ignored)
    assert 'unknown field "dat"' in patch["msg"]


def test_validate(play, kube, ns):
    wrong = deployment("d", replicas="lots")
    extra = {**config_map("c"), "extra": 1}
    failed, warned = play(
        task("k8s", definition=wrong, namespace=ns, validate={"fail_on_error": True}, continue_on_error=True) | FAILS,
        task("k8s", definition=extra, namespace=ns, validate={"fail_on_error": False}),
    )
    assert failed["msg"].startswith("Deployment d: resource definition validation error at spec.replicas: 'lots' is")
    assert "('extra' was unexpected)" in warnings_of(warned)
    assert kube.get("configmap", "c")
