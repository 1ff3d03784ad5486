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


def test_values_that_helm_cannot_take_are_refused():
    with pytest.raises(CoreException, match="needs a value"):
        set_flags({"value_type": "string"})
    with pytest.raises(CoreException, match="not UTF-8"):
        encode({"a": "\udcff"})
    with pytest.raises(CoreException, match="not a number"):
        encode({"a": float("nan")})
