import shlex

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._helm import command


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
