import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart.values import encode, set_flags
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException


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


@pytest.mark.parametrize("kind", ["raw", "string", "json", "file"])
def test_a_variable_of_the_environment_is_refused_unless_the_item_is_literal(monkeypatch, kind):
    monkeypatch.setenv("host", "controller")
    with pytest.raises(CoreException, match=r"for v names a variable.*lookup\('env'"):
        set_flags({"value": "v=https://${host}/", "value_type": kind})
    assert set_flags({"value": "v=$host", "value_type": "literal"}) == ["--set-literal", "v=$host"]


def test_values_that_helm_cannot_take_are_refused():
    with pytest.raises(CoreException, match="needs a value"):
        set_flags({"value_type": "string"})
    with pytest.raises(CoreException, match="not UTF-8"):
        encode({"a": "\udcff"})
    with pytest.raises(CoreException, match="not a number"):
        encode({"a": float("nan")})
