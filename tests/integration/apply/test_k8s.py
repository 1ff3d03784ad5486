"""Creating, patching and replacing, and what the result says."""

import base64
import json

import pytest

from tests.support.objects import config_map, crd, custom, deployment, secret
from tests.support.playbook import CHECK, DIFF, FAILS, entries, task, warnings_of
from tests.support.stage import both_paths


@both_paths(always=True)
class TestLifeOfAnObject:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def k8s(data, **options):
            return task("k8s", definition=config_map("c", data), namespace=stage.ns, **options)

        return stage.run(
            {
                "predicted": k8s({"a": "1"}) | CHECK,
                "created": k8s({"a": "1"}) | DIFF,
                "same": k8s({"a": "1"}) | DIFF,
                "patched": k8s({"b": "2"}) | DIFF,
                "replaced": k8s({"b": "2"}, force=True),
            }
        )

    def test_check_mode_returns_the_servers_prediction(self, results):
        assert results["predicted"]["changed"]
        assert results["predicted"]["result"]["metadata"]["creationTimestamp"]

    @pytest.mark.parametrize(
        ("name", "changed", "method"),
        [("created", True, "create"), ("same", False, "update"), ("replaced", True, "replace")],
    )
    def test_the_result_says_what_was_done(self, results, name, changed, method):
        assert (results[name]["changed"], results[name]["method"]) == (changed, method)

    def test_a_new_object_has_no_diff(self, results):
        assert "diff" not in results["created"]

    def test_an_unchanged_object_has_an_empty_diff(self, results):
        assert results["same"]["diff"] == {}

    def test_a_patch_keeps_other_keys(self, results):
        assert results["patched"]["result"]["data"] == {"a": "1", "b": "2"}

    def test_the_diff_holds_only_what_differs(self, results):
        diff = results["patched"]["diff"]
        assert (diff["before"]["data"], diff["after"]["data"]) == ({}, {"b": "2"})

    def test_force_drops_other_keys(self, results, stage):
        assert stage.kube.get("configmap", "c")["data"] == {"b": "2"}


class TestCheckMode:
    WRITES = {
        "create": {"definition": config_map("new")},
        "patch": {},
        "replace": {"force": True},
        "apply": {"apply": True},
        "server-side apply": {
            "definition": config_map("new"),
            "apply": True,
            "server_side_apply": {"field_manager": "m"},
        },
        "delete and wait": {"state": "absent", "wait": True},
        "delete with options": {"state": "absent", "delete_options": {"gracePeriodSeconds": 0}},
    }

    @pytest.fixture(scope="class")
    @classmethod
    def before(cls, stage):
        stage.kube.create(config_map("old"))
        return stage.kube.get("configmaps", "old")

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, before):
        edit = {"definition": config_map("old", {"a": "2"}), "namespace": stage.ns}
        fresh = {"kind": "Namespace", "metadata": {"name": f"{stage.ns}-new"}}
        inside = config_map("c", namespace=f"{stage.ns}-new")
        tasks = {
            **{name: task("k8s", **{**edit, **options}) for name, options in cls.WRITES.items()},
            "with its namespace": task("k8s", definition=[fresh, inside]),
            "without its namespace": task("k8s", definition=inside),
        }
        return stage.run(tasks, args=["--check"])

    @pytest.mark.parametrize("name", WRITES)
    def test_a_change_is_predicted_without_waiting(self, results, name):
        assert results[name]["changed"]
        assert "duration" not in results[name]

    def test_nothing_is_edited_or_deleted(self, results, stage, before):
        assert stage.kube.get("configmaps", "old") == before

    def test_nothing_is_created(self, results, stage):
        assert not stage.kube.get("configmaps", "new")
        assert not stage.kube.get("namespace", f"{stage.ns}-new")

    def test_a_first_installation_is_predicted_without_warnings(self, results):
        assert [entry["changed"] for entry in entries(results["with its namespace"])] == [True, True]
        assert not warnings_of(results["with its namespace"])

    def test_an_object_in_a_missing_namespace_is_an_unchecked_change(self, results):
        assert results["without its namespace"]["changed"]
        assert "could not check" in warnings_of(results["without its namespace"])


class TestFormsOfInput:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = stage.ns
        (stage.directory / "files").mkdir()
        (stage.directory / "files/two.yml").write_text(
            "kind: cm\nmetadata: {name: f1}\n---\n---\nkind: cm\nmetadata: {name: f2}\n"
        )
        listed = {"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "l1"}}]}
        mixed = [listed, "kind: configmaps\nmetadata: {name: s1}", config_map("m1")]
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        return stage.run(
            {
                "file": task("k8s", src="two.yml", namespace=ns),
                "mixed": task("k8s", definition=mixed, namespace=ns),
                "options only": task("k8s", kind="ConfigMap", name="o1", namespace=ns),
                "generated": task("k8s", kind="ConfigMap", generate_name="g-", namespace=ns, wait=True),
                "review": task("k8s", definition=review, wait=True),
            }
        )

    def test_empty_documents_in_a_file_are_skipped(self, results):
        assert [entry["result"]["metadata"]["name"] for entry in entries(results["file"])] == ["f1", "f2"]

    def test_lists_text_and_mappings_can_be_mixed(self, results):
        assert [entry["method"] for entry in entries(results["mixed"])] == ["create"] * 3

    def test_options_alone_define_an_object(self, results):
        assert results["options only"]["result"]["kind"] == "ConfigMap"

    def test_a_review_needs_no_name(self, results):
        assert results["review"]["result"]["status"]["userInfo"]["username"] == "admin"

    def test_every_form_is_stored(self, results, stage):
        generated = results["generated"]["result"]["metadata"]["name"]
        assert {"f1", "f2", "l1", "s1", "m1", "o1", generated} <= set(stage.kube.names("cm"))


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


class TestPatchingAMissingObject:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        missing = {"definition": config_map("missing"), "namespace": stage.ns, "state": "patched"}
        return stage.run({"patch": task("k8s", **missing), "apply": task("k8s", **missing, apply=True)})

    @pytest.mark.parametrize("name", ["patch", "apply"])
    def test_no_write_is_reported(self, results, name):
        assert not results[name]["changed"]
        assert "method" not in results[name]

    @pytest.mark.parametrize("name", ["patch", "apply"])
    def test_a_warning_names_the_object(self, results, name):
        assert "resource 'kind=ConfigMap,name=missing' was not found" in warnings_of(results[name])

    def test_it_is_not_created(self, results, stage):
        assert not stage.kube.get("configmap", "missing")


class TestCustomResources:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns, group = stage.ns, stage.group
        both = [crd(group), custom(group, "w", spec={"size": 1})]
        return stage.run(
            {
                "predicted": task("k8s", definition=both, namespace=ns) | CHECK,
                "unknown": task("k8s", definition=both[1], namespace=ns) | CHECK,
                "created": task("k8s", definition=both, namespace=ns),
                "patched": task("k8s", definition=custom(group, "w", spec={"colour": "red"}), namespace=ns),
                "replaced": task("k8s", definition=custom(group, "w", spec={"size": 2}), namespace=ns, force=True),
                "define AllowList": task("k8s", definition=crd(group, "AllowList")),
                "create AllowList": task(
                    "k8s", definition=custom(group, "l", "AllowList", spec={"a": 1}), namespace=ns
                ),
                "read AllowList": task("k8s_info", api_version=f"{group}/v1", kind="AllowList", name="l", namespace=ns),
            }
        )

    def test_check_mode_predicts_an_object_with_its_definition(self, results):
        assert [entry["changed"] for entry in entries(results["predicted"])] == [True, True]
        assert not warnings_of(results["predicted"])

    def test_check_mode_takes_an_unknown_kind_for_an_unchecked_change(self, results):
        assert results["unknown"]["changed"]
        assert "could not check" in warnings_of(results["unknown"])

    def test_one_task_creates_the_definition_and_an_object(self, results):
        assert [entry["method"] for entry in entries(results["created"])] == ["create", "create"]

    def test_a_patch_merges_without_a_warning(self, results):
        assert results["patched"]["result"]["spec"] == {"size": 1, "colour": "red"}
        assert not warnings_of(results["patched"])

    def test_force_replaces(self, results, stage):
        assert results["replaced"]["changed"]
        assert stage.kube.get(f"widgets.{stage.group}", "w")["spec"] == {"size": 2}

    def test_a_kind_that_ends_in_list_is_an_ordinary_object(self, results):
        assert results["create AllowList"]["changed"]
        assert results["read AllowList"]["resources"][0]["spec"] == {"a": 1}


class TestLabelSelectors:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def k8s(name, selector, **metadata):
            return task("k8s", definition=config_map(name, **metadata), namespace=stage.ns, label_selectors=[selector])

        return stage.run(
            {
                "two requirements": k8s("x", "a=1,b=2", labels={"a": "1", "b": "2"}),
                "absent label": k8s("y", "!skip"),
                "set": k8s("z", "a.io/b in (1, 2)", labels={"a.io/b": "2"}),
                "filtered": k8s("no", "a=1", labels={"a": "2"}),
                "malformed": k8s("bad", "a in b", labels={"a": "b"}) | FAILS,
            }
        )

    def test_a_filtered_document_is_named(self, results, stage):
        assert (
            results["filtered"]["msg"]
            == f"resource 'kind=ConfigMap,name=no,namespace={stage.ns}' filtered by label_selectors."
        )

    def test_a_malformed_selector_is_refused(self, results):
        assert "a in b" in results["malformed"]["msg"]

    def test_only_matching_documents_are_written(self, results, stage):
        assert set(stage.kube.names("configmaps")) - {"kube-root-ca.crt"} == {"x", "y", "z"}


@both_paths()
class TestFailureAmongDocuments:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        documents = [config_map("one"), config_map("two"), config_map("bad", {"port": 80}), config_map("four")]
        return stage.run(
            {
                "stopped": task("k8s", definition=documents, namespace=stage.ns) | FAILS,
                "the last document": task("k8s_info", kind="ConfigMap", name="four", namespace=stage.ns),
                "went on": task("k8s", definition=documents, namespace=stage.ns, continue_on_error=True),
            }
        )

    def test_the_work_done_counts_as_changed(self, results, stage):
        assert results["stopped"]["changed"]
        assert results["stopped"]["changed_objects"] == [f"ConfigMap {stage.ns}/{name}" for name in ("one", "two")]

    def test_the_message_names_the_culprit_and_the_work_done(self, results, stage):
        ns = stage.ns
        assert (
            f"[ConfigMap {ns}/bad]. Already changed: ConfigMap {ns}/one, ConfigMap {ns}/two"
            in results["stopped"]["msg"]
        )

    def test_the_reason_is_the_servers(self, results):
        assert results["stopped"]["reason"] == "Bad Request"

    def test_the_servers_message_is_plain_text(self, results):
        assert "cannot unmarshal number" in results["stopped"]["msg"]
        assert '\\"' not in results["stopped"]["msg"]

    def test_later_documents_are_not_written(self, results):
        assert results["the last document"]["resources"] == []

    def test_continue_on_error_records_the_error(self, results):
        assert entries(results["went on"])[2]["error"]["reason"] == "Bad Request"

    def test_continue_on_error_writes_later_documents(self, results, stage):
        assert stage.kube.get("configmap", "four")


class TestDiff:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(config_map("same"), config_map("edited"))
        edited = config_map("edited", {"a": "edited-value"})
        documents = [config_map("same"), edited, config_map("new")]
        tasks = {
            "several": task("k8s", definition=documents, namespace=stage.ns, diff_format="json"),
            "deleted": task("k8s", definition=edited, namespace=stage.ns, state="absent"),
        }
        return stage.run(tasks, args=["--diff"])

    def test_each_changed_document_has_a_diff(self, results, stage):
        headers = [diff["after_header"] for diff in results["several"]["diff"]]
        assert headers == [f"ConfigMap {stage.ns}/edited", f"ConfigMap {stage.ns}/new"]

    def test_a_new_object_starts_from_nothing(self, results):
        assert results["several"]["diff"][1]["before"] == {}

    def test_it_is_printed(self, results, stage):
        assert "edited-value" in stage.play.output

    def test_a_deleted_object_ends_as_nothing(self, results):
        diff = results["deleted"]["diff"]
        assert (diff["before"]["data"], diff["after"]) == ({"a": "edited-value"}, {})


@both_paths()
class TestSecretValues:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = stage.ns

        def k8s(value, **options):
            return task("k8s", definition=secret("s", a=value, kept="constant-value"), namespace=ns, **options)

        undecodable = {"kind": "Secret", "metadata": {"name": "s"}, "data": {"b": "not-base64!"}}
        then_invalid = [secret("s", a="third-value"), config_map("Not Valid")]
        never = [{"path": "data.a", "value": "x"}]
        tasks = {
            "created": k8s("first-value", apply=True),
            "hidden": k8s("second-value", apply=True, hidden_fields=["data"]),
            "patched": k8s("third-value"),
            "not base64": task("k8s", definition=undecodable, namespace=ns) | FAILS,
            "a number": task("k8s", definition=secret("s", pin=987654321), namespace=ns) | FAILS,
            "before a failure": task("k8s", definition=then_invalid, namespace=ns) | FAILS,
            "timed out": k8s("third-value", wait=True, wait_fields=never, wait_timeout=0) | FAILS,
            "deleted": k8s("third-value", state="absent"),
        }
        return stage.run(tasks, args=["--diff"])

    @pytest.mark.parametrize(
        "value", ["first-value", "second-value", "third-value", "constant-value", "not-base64!", "987654321"]
    )
    def test_they_reach_no_diff_or_error(self, results, stage, value):
        shown = stage.play.output + json.dumps([[result.get("diff"), result.get("msg")] for result in results.values()])
        assert value not in shown
        assert base64.b64encode(value.encode()).decode() not in shown

    def test_the_diff_names_the_changed_key(self, results):
        assert results["patched"]["diff"]["after"]["data"] == {"a": "******** (after)"}

    def test_the_result_holds_the_value(self, results):
        assert base64.b64decode(results["patched"]["result"]["data"]["a"]) == b"third-value"


class TestChangeInHiddenFieldsAlone:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(secret("s", a="old"))
        hidden = ["data", "metadata.managedFields"]
        rotate = task("k8s", definition=secret("s", a="new"), namespace=stage.ns, hidden_fields=hidden)
        return stage.run({"predicted": rotate | CHECK, "rotated": rotate})

    @pytest.mark.parametrize("name", ["predicted", "rotated"])
    def test_it_is_no_change(self, results, name):
        assert not results[name]["changed"]

    def test_the_field_is_left_out(self, results):
        assert "data" not in results["rotated"]["result"]

    def test_it_gets_a_warning(self, results):
        assert "No meaningful diff was generated" in warnings_of(results["rotated"])

    def test_it_is_written(self, results, stage):
        assert base64.b64decode(stage.kube.get("secret", "s")["data"]["a"]) == b"new"


class TestAppendHash:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        definition = config_map("app", {"b": "2", "a": "1"})
        hashed = {"namespace": stage.ns, "append_hash": True}
        tasks = {
            "stored": task("k8s", definition=definition, **hashed),
            "filter": task("ansible.builtin.debug", msg="{{ definition | kubernetes.core.k8s_config_resource_name }}"),
            "deleted": task("k8s", definition=definition, **hashed, state="absent"),
        }
        return stage.run(tasks, vars={"definition": definition})

    def test_it_agrees_with_the_filter(self, results):
        assert results["stored"]["result"]["metadata"]["name"] == results["filter"]["msg"] == "app-c4m7852f4c"

    def test_deleting_finds_the_hashed_name(self, results, stage):
        assert not stage.kube.get("configmap", "app-c4m7852f4c")


@both_paths()
class TestServerWarnings:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        endpoints = {"kind": "Endpoints", "metadata": {"name": "e"}}
        mistyped = {"kind": "ConfigMap", "metadata": {"name": "c"}, "dat": {}}
        return stage.run(
            {
                "single": task("k8s", definition=endpoints, namespace=stage.ns),
                "several": task("k8s", definition=[mistyped, config_map("d")], namespace=stage.ns),
            }
        )

    def test_they_are_in_the_result(self, results):
        assert (
            "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"
            in results["single"]["warnings"]
        )

    def test_they_stay_with_their_document_and_name_its_object(self, results, stage):
        mistyped, correct = entries(results["several"])
        name = mistyped["result"]["metadata"]["name"]
        assert mistyped["warnings"] == [f'unknown field "dat" [ConfigMap {stage.ns}/{name}]']
        assert "warnings" not in correct

    def test_they_are_printed(self, results, stage):
        assert 'unknown field "dat"' in stage.play.output


class TestValidation:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def mistyped(name, level):
            definition = {"kind": "ConfigMap", "metadata": {"name": name}, "dat": {"a": "1"}}
            return task("k8s", definition=definition, namespace=stage.ns, field_validation=level)

        def validated(definition, fail, **options):
            return task("k8s", definition=definition, namespace=stage.ns, validate={"fail_on_error": fail}, **options)

        return stage.run(
            {
                "strict": mistyped("a", "strict") | FAILS,
                "warn": mistyped("b", "warn"),
                "ignore": mistyped("c", "ignore"),
                "strict patch": mistyped("c", "strict") | FAILS,
                "validate fails": validated(deployment("d", replicas="lots"), True, continue_on_error=True) | FAILS,
                "validate warns": validated({**config_map("extra"), "extra": 1}, False),
            }
        )

    @pytest.mark.parametrize("name", ["strict", "strict patch"])
    def test_strict_names_the_unknown_field(self, results, name):
        assert 'unknown field "dat"' in results[name]["msg"]

    def test_strict_writes_nothing(self, results, stage):
        assert not stage.kube.get("configmap", "a")

    def test_warn_names_the_unknown_field(self, results):
        assert 'unknown field "dat"' in warnings_of(results["warn"])

    def test_ignore_is_silent(self, results):
        assert not warnings_of(results["ignore"])

    def test_validate_fails_despite_continue_on_error(self, results):
        expected = "Deployment d: resource definition validation error at spec.replicas: 'lots' is"
        assert results["validate fails"]["msg"].startswith(expected)

    def test_validate_can_warn_and_still_write(self, results, stage):
        assert "('extra' was unexpected)" in warnings_of(results["validate warns"])
        assert stage.kube.get("configmap", "extra")
