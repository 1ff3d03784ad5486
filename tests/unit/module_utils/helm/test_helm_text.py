"""What is written for helm and read from it, without running it."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._helm import command, manifests
from ansible_collections.kubernetes.core.plugins.module_utils._helm.binary import Call, is_at_least
from ansible_collections.kubernetes.core.plugins.module_utils._helm.plugins import parse_table
from ansible_collections.kubernetes.core.plugins.module_utils._helm.values import encode, set_flags


def test_flags_take_three_forms_and_keep_zero():
    table = {
        "a": "--a",
        "b": "--b=",
        "c": "--c ",
        "d": "--d ",
        "off": "--off",
        "unset": "--unset=",
        "blank": "--blank ",
    }
    params = {"a": True, "b": 0, "c": "x y", "d": "--debug", "off": False, "unset": None, "blank": ""}
    assert command.flags(table, params) == ["--a", "--b=0", "--c", "x y", "--d=--debug"]


@given(st.lists(st.text(st.characters(exclude_characters="@"))))
def test_a_shown_command_splits_into_its_words(words):
    assert shlex.split(command.shown(words)) == words


def test_a_shown_command_holds_no_password():
    words = ["--repo=https://bob:it's@host/x", command.Disguised("--password=secret", "--password=***")]
    assert command.shown(words) == "'--repo=https://bob:********@host/x' --password=***"
    assert command.actual(words) == ["--repo=https://bob:it's@host/x", "--password=secret"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a=1\n", ["--set", "a=1"]),
        ("a=it's", ["--set", "a=it's"]),
        ('a="x" b', ["--set", 'a="x" b']),
        ("a\\.b=1\n", ["--set", "a\\.b=1"]),
        ("a='x y' --set b=2", ["--set", "a=x y", "--set", "b=2"]),
        ("--debug", ["--set=--debug"]),
        ("", ["--set", ""]),
    ],
)
def test_raw_set_values(text, words):
    assert set_flags({"value": text}) == words


def test_values_that_helm_cannot_take_are_refused():
    with pytest.raises(CoreException, match="needs a value"):
        set_flags({"value_type": "string"})
    with pytest.raises(CoreException, match="not UTF-8"):
        encode({"a": "\udcff"})
    with pytest.raises(CoreException, match="not a number"):
        encode({"a": float("nan")})


@pytest.mark.parametrize(
    ("version", "minimum", "expected"),
    [("3.9.4", "3.10.0", False), ("4.0.0-rc.1", "4.0.0", True), ("3.19", "3.19.0", True), ("v3.14.0", "3.14.0", True)],
)
def test_versions_compare_by_number(version, minimum, expected):
    assert is_at_least(version, minimum) is expected


def test_the_progress_of_a_download_is_skipped():
    progress = "Pulled: r/c:1_b\nDigest: sha256:0\nr/c:1_b contains an underscore.\n\none\ntwo\nthree\nfour\n"
    assert Call("", stdout=progress + "---\nPulled: text\n").output == "---\nPulled: text\n"
    assert Call("", stdout="---\nPulled: text\n").output == "---\nPulled: text\n"


def test_a_description_of_several_lines_is_one_plugin():
    table = "NAME \tVERSION\tDESCRIPTION\nhello\t1.0.0  \tone\n     \t       \ttwo\n"
    assert parse_table(table) == [{"name": "hello", "version": "1.0.0", "description": "one"}]


@pytest.mark.parametrize(
    "shape",
    [
        "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {k: mark-%s}} # mark-comment",
        "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, stringData: {k: mark-%s}}]}",
        "{apiVersion: v1, kind: SecretList, items: [{metadata: {name: s}, data: {k: mark-%s}}]}",
        "{kind: Secret, data: {k: !unknown mark-%s}}",
    ],
)
def test_a_diff_shows_that_a_secret_changed_but_not_to_what(shape):
    for before, after in ((shape % 1, shape % 2), ("", shape % 1), (shape % 1, "")):
        text = manifests.diff(before, after, "n")
        assert text and "mark-" not in text
    assert manifests.diff(shape % 1, shape % 1, "n") == ""


def test_a_diff_leaves_out_distant_lines_and_unchanged_objects():
    fixed = "apiVersion: v1\nkind: Service\nmetadata: {name: s}\n---\n"
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n"
    middle = "".join(f"  k{number}: x\n" for number in range(9))
    before, after = (f"{fixed}{head}  a: {value}\n{middle}  z: {value}\n" for value in ("old", "new"))
    lines = manifests.diff(before, after, "n").splitlines()
    assert [line for line in lines if not line.startswith("  ")] == [
        *["n, c, ConfigMap (v1) has changed:", "-   a: old", "+   a: new", "-   z: old", "+   z: new"]
    ]
    assert "  ..." in lines and "    k4: x" not in lines
