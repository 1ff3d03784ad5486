import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._objects.input import yaml_io
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import same
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.strategies import mappings


@given(mappings, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_any_saved_form_reads_the_same(data, encoding, newline):
    for text in (yaml.safe_dump(data), json.dumps(data, indent="\t")):
        assert yaml_io.load_all(text.replace("\n", newline).encode(encoding), "f") == [data]


@given(st.text())
def test_any_text_survives_as_json(text):
    assert yaml_io.load_all(json.dumps({"a": text}), "definition") == [{"a": text}]


def test_aliases_become_copies_and_keys_text():
    (loaded,) = yaml_io.load_all("base: &b {1: a, true: b}\nsame: *b\nmore: {<<: *b, c: 1:30}", "f")
    assert loaded["more"] == {"1": "a", "true": "b", "c": "1:30"}
    assert loaded["same"] is not loaded["base"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("a: !!binary aGk=", "no form in JSON"), ("a: !!python/name:os.system", "could not determine a constructor")],
)
def test_tags_beyond_json_are_refused(text, complaint):
    with pytest.raises(CoreException, match=complaint):
        yaml_io.load_all(text, "f")


@pytest.mark.parametrize(
    "value",
    [
        *("!Tr0ub4dor", "!Tr0ub4dor!x y", "!!Tr0ub4dor", "!<Tr0ub4dor> x", "*Tr0ub4dor", "@Tr0ub4dor", "`Tr0ub4dor"),
        *("!!bool Tr0ub4dor", "!!int Tr0ub4dor", "!!float Tr0ub4dor", "!!binary Tr0ub4dor", "!!map Tr0ub4dor"),
        *("!!seq Tr0ub4dor", "!!int ''", '"\\Tr0ub4dor"', "|Tr0ub4dor", "[Tr0ub4dor", "{!!bool Tr0ub4dor: 1}"),
        "{[Tr0ub4dor]: 1}",
    ],
)
@pytest.mark.parametrize("first_line", ["a: b", 'a: "\\ud83d\\ude00"'], ids=["fast parser", "slow parser"])
def test_an_error_gives_the_position_and_no_text_of_the_file(first_line, value):
    with pytest.raises(CoreException, match=r"^s\.yml: [^T@`]* \(line [23], column \d+\)$"):
        yaml_io.load_all(f"{first_line}\npassword: {value}\n", "s.yml")


@given(st.text("!&*%@`|>'\"\\[]{}:,?#- \n\tQ", max_size=12), st.sampled_from(["", 'a: "\\ud83d\\ude00"\n']))
def test_any_text_loads_or_is_refused_without_being_quoted(text, first_line):
    try:
        yaml_io.load_all(f"{first_line}b: {text}Q", "f")
    except CoreException as error:
        assert "Q" not in str(error)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```yaml\na: 1\n```", "Markdown"),
        ('// Managed\n{\n  "a": 1\n}', "a comment must begin with #"),
        ("a:\xa0b\nc: d", "no-break spaces"),
        ("a:\n\tb: 1", "not with tabs"),
    ],
)
def test_a_common_mistake_is_named(text, cause):
    with pytest.raises(CoreException, match=cause):
        yaml_io.load_all(text, "f")


def test_only_text_that_go_would_take_for_a_number_gets_quotes():
    assert yaml_io.dump(["1.0.0", "1e3", "08", "1_0.5"]) == "- 1.0.0\n- '1e3'\n- '08'\n- '1_0.5'\n"


def test_an_alias_means_the_latest_anchor_of_its_name():
    assert yaml_io.load_all("[&a 1, *a, &a {b: 2}, *a]\n---\n[&a 3, *a]", "f") == [[1, 1, {"b": 2}, {"b": 2}], [3, 3]]


def test_an_alias_cannot_reach_into_another_document():
    with pytest.raises(CoreException, match=r"an alias refers to no complete value of its document \(line 3,"):
        yaml_io.load_all("&secret 1\n---\n*secret", "f")


def test_lenient_tags_are_ignored():
    assert yaml_io.load_all("!x {a: !!string 1, b: !y [2]}", "f", lenient_tags=True) == [{"a": "1", "b": [2]}]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("kind: A\nspec: 1\nkind: B", r"kind appears twice \(line 3, column 1\). Put a line with ---"),
        ("a: 1\n---\nmetadata: {}\nmetadata: {}", r"metadata appears twice \(line 4,"),
        ('{"kind": "A", "kind": "B"}', "kind appears twice"),
        ("- kind: A\n  kind: B", "with a dash"),
        ("kind: List\nitems:\n- kind: A\n  kind: B", "with a dash"),
    ],
)
def test_manifests_that_have_run_together_are_refused(text, complaint):
    with pytest.raises(CoreException, match=complaint):
        yaml_io.load_manifests(text, "f")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: {b: 1}\na: {c: 2}", {"a": {"c": 2}}),
        ('{"a": 1, "a": 2}', {"a": 2}),
        ("spec: {metadata: 1, metadata: 2}", {"spec": {"metadata": 2}}),
        ("<<: {kind: A}\nkind: B", {"kind": "B"}),
        ("kind: B\n<<: {kind: A}", {"kind": "B"}),
        ("<<: {a: 1, b: 1}\n<<: {b: 2, c: 2}", {"a": 1, "b": 2, "c": 2}),
        ("<<: [{a: 1}, {a: 2, b: 2}]", {"a": 1, "b": 2}),
        ("'<<': text", {"<<": "text"}),
        ('# Ansible managed\n{\n\t"a": 1\n}', {"a": 1}),
        ('{"a": [1,],}', {"a": [1]}),
        ("1.10: a", {"1.10": "a"}),
    ],
)
def test_repeated_keys_merges_and_loose_json(text, expected):
    assert yaml_io.load_manifests(text, "f") == [expected]


@pytest.mark.parametrize("text", ["a: [2.0, 2.5, -0.0]", '{"a": [2.0, 2.5, -0.0]}'])
def test_a_whole_number_loses_its_point(text):
    assert json.dumps(yaml_io.load_manifests(text, "f")) == '[{"a": [2, 2.5, 0]}]'


def test_only_helms_reading_types_what_ansible_takes_for_text():
    text = "a: [y, 08, 0o644, 1e3]"
    assert yaml_io.load_manifests(text, "f") == [{"a": ["y", "08", "0o644", "1e3"]}]
    assert same(yaml_io.load_as_go(text, "f"), [{"a": [True, 8, 420, 1000]}])


NUMBER_LIKE = st.lists(st.sampled_from([*"0178_.eE+-xobyn~", "on", "No"]), min_size=1, max_size=5).map("".join)


@settings(max_examples=500)
@given(NUMBER_LIKE.filter(lambda text: text != "-"))
def test_a_plain_value_is_read_as_ansible_reads_it(text):
    try:
        expected = yaml.safe_load(f"a: {text}")
    except ValueError:  # Such as 0x_
        expected = {"a": text}
    assert same(yaml_io.load_all(f"a: {text}", "f"), [expected])


@settings(max_examples=500)
@given(st.text() | st.text(" \t\r\n#:a\ufeff") | NUMBER_LIKE)
def test_dumped_text_is_read_back_by_either_reading(text):
    data = {"a": text, text: [text]}
    dumped = yaml_io.dump(data)
    assert yaml_io.load_all(dumped, "f") == yaml_io.load_as_go(dumped, "f") == [data]
