import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli import command


def test_a_joined_flag_keeps_zero():
    assert command.joined("--history-max", 0) == ["--history-max=0"]


@pytest.mark.parametrize("form", [command.joined, command.spaced])
@pytest.mark.parametrize("value", [None, ""])
def test_an_unset_option_gives_no_flag(form, value):
    assert form("--flag", value) == []


@pytest.mark.parametrize(("value", "words"), [("x y", ["--flag", "x y"]), ("--debug", ["--flag=--debug"])])
def test_a_spaced_value_never_looks_like_a_flag(value, words):
    assert command.spaced("--flag", value) == words


@given(st.lists(st.text(st.characters(exclude_characters="@"))))
def test_a_shown_command_splits_into_its_words(words):
    assert shlex.split(command.shown(words)) == words


def test_a_shown_command_holds_no_password():
    words = ["--repo=https://bob:it's@host/x", command.MaskedArgument("--password=secret", "--password=***")]
    assert command.shown(words) == "'--repo=https://bob:********@host/x' --password=***"
    assert command.actual(words) == ["--repo=https://bob:it's@host/x", "--password=secret"]
