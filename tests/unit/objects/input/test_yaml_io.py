import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._objects.input import yaml_io
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.strategies import mappings


@given(mappings, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_any_saved_form_reads_the_same(data, encoding, newline):
    for as_json, text in ((False, yaml.safe_dump(data)), (True, json.dumps(data, indent="\t"))):
        assert yaml_io.load_all(text.replace("\n", newline).encode(encoding), "f", as_json) == [data]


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
        *("!!seq Tr0ub4dor", "!!int ''", "0x_", '"\\Tr0ub4dor"', "|Tr0ub4dor", "[Tr0ub4dor", "{!!bool Tr0ub4dor: 1}"),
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


def test_an_alias_means_the_latest_anchor_of_its_name():
    assert yaml_io.load_all("[&a 1, *a, &a {b: 2}, *a]\n---\n[&a 3, *a]", "f") == [[1, 1, {"b": 2}, {"b": 2}], [3, 3]]


def test_an_alias_cannot_reach_into_another_document():
    with pytest.raises(CoreException, match=r"an alias refers to no value of its document \(line 3,"):
        yaml_io.load_all("&secret 1\n---\n*secret", "f")


def test_lenient_tags_are_ignored():
    assert yaml_io.load_all("!x {a: !!string 1, b: !y [2]}", "f", lenient_tags=True) == [{"a": "1", "b": [2]}]


@pytest.mark.parametrize(
    ("text", "as_json", "findings"),
    [
        ("a: 1\nb: 2\na: 3", False, ["f: a mapping has the same key twice (line 3, column 1)"]),
        ('{"a": 1, "a": 2}', True, ["f: a mapping has the same key twice"]),
        ("x: {<<: &b {<<: {k: 1}, k: 2}, k: 3}\ny: *b\n---\nx: 1", False, []),
    ],
)
def test_repeated_keys_are_reported_but_overrides_are_not(text, as_json, findings):
    found = []
    yaml_io.load_all(text, "f", as_json, on_repeated_key=found.append)
    assert found == findings
