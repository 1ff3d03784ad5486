import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._objects.fieldpath import FieldPath, equal
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException

DATA = {"a": {"x.io/y": 1, "list": [{"type": "X", "n": 1}, {"type": "Y Z", "n": 2}]}}


@pytest.mark.parametrize(
    ("path", "found"),
    [
        (r"a.x\.io/y", [1]),
        ("{.a['x.io/y']}", [1]),
        ("a.list[1].n", [2]),
        ("a.list[-1].n", [2]),
        ("a.list[2].n", []),
        ("a.list[-3].n", []),
        ("a.list[*].n", [1, 2]),
        ('a.list[?(@.type=="Y Z")].n', [2]),
        ("a.list[?(@.n != 2)].type", ["X"]),
        ("a.list.n", []),
    ],
)
def test_finding(path, found):
    assert FieldPath(path).find(DATA) == found


@pytest.mark.parametrize("path", ["", "a..b", "a[", "a[1:2]", "a b"])
def test_unreadable_path(path):
    with pytest.raises(CoreException, match="cannot read the path"):
        FieldPath(path)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [(3, "3", True), ("True", True, True), (True, "true", True), (1, True, False), ("up", "Up", False)],
)
def test_values_compare_as_text(one, other, same):
    assert equal(one, other) == same
