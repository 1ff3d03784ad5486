import pytest
from hypothesis import given

from ansible_collections.kubernetes.core.plugins.module_utils._objects.merging.ignore_fields import (
    ignored_paths,
    with_fields_of,
)
from tests.support.strategies import mappings

THEIRS = {"name": "theirs", "x": 1}


@pytest.mark.parametrize(
    ("path", "live", "document", "expected"),
    [
        ("a.b", {"a": {"b": 1}}, {"a": {"b": 2, "c": 3}}, {"a": {"b": 1, "c": 3}}),
        ("a.b", {"a": {}}, {"a": {"b": 2, "c": 3}}, {"a": {"c": 3}}),
        ("a.b", {"a": {"b": 1, "c": 2}}, {}, {"a": {"b": 1}}),
        ("a['b.c/d']", {"a": {"b.c/d": 1}}, {"a": {"b.c/d": 2}}, {"a": {"b.c/d": 1}}),
        ("a[*].x", {"a": [{"x": 1}]}, {"a": [{"x": 2}, {"x": 3}]}, {"a": [{"x": 1}, {"x": 3}]}),
        ("a[*].x", {"a": [THEIRS]}, {"a": []}, {"a": []}),
        ("a[*].x", {"a": [THEIRS]}, {}, {}),
        ('a[?(@.name=="theirs")]', {"a": [THEIRS]}, {"a": [{"name": "ours"}]}, {"a": [{"name": "ours"}, THEIRS]}),
        (
            "a[*].x",
            {"a": [{"port": 53, "protocol": "UDP", "x": 1}, {"port": 53, "x": 2}]},
            {"a": [{"port": 53}, {"port": 53, "protocol": "UDP"}]},
            {"a": [{"port": 53, "x": 2}, {"port": 53, "protocol": "UDP", "x": 1}]},
        ),
        (
            "stringData.k",
            {"data": {"k": "MQ=="}},
            {"stringData": {"k": "2"}},
            {"stringData": {}, "data": {"k": "MQ=="}},
        ),
    ],
)
def test_the_live_value_takes_the_documents_place(path, live, document, expected):
    assert with_fields_of(live, document, ignored_paths([path])) == expected


@given(mappings)
def test_an_equal_object_stays_as_it_is(live):
    assert with_fields_of(live, live, ignored_paths(["a", "b.c", "c[*].d", "d[0]"])) == live
