import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._objects.hidden_fields import hide_fields
from tests.support.strategies import keys, mappings

paths = st.lists(st.lists(keys | st.sampled_from("012"), min_size=1, max_size=3).map(".".join), max_size=4)


@pytest.mark.parametrize(
    ("given_object", "hidden", "expected"),
    [
        ({"a": {"x.io/y": 1, "b": 2}}, ["a[x.io/y]"], {"a": {"b": 2}}),
        ({"a": [{"b": {"c": 1}}], "d": 1}, ["a[0][b].c"], {"d": 1}),
        ({"a": list(range(12))}, ["a.2", "a[10]"], {"a": [0, 1, 3, 4, 5, 6, 7, 8, 9, 11]}),
        ({"a": "text", "b": [1]}, ["a.b.c", "b.x", "b[-1]", "none"], {"a": "text", "b": [1]}),
        ({"a": {"b": 1, "c": 2}, "d": {}}, ["a.b", "a"], {"d": {}}),
    ],
)
def test_examples(given_object, hidden, expected):
    assert hide_fields(given_object, hidden) == expected


@given(mappings, paths)
def test_order_does_not_matter(data, hidden):
    assert hide_fields(data, hidden) == hide_fields(data, hidden[::-1])


@given(mappings, paths)
def test_the_input_stays(data, hidden):
    untouched = copy.deepcopy(data)
    hide_fields(data, hidden)
    assert data == untouched


@given(mappings, paths)
def test_only_the_named_keys_go(data, hidden):
    remains = hide_fields(data, hidden)
    assert not set(remains) & set(hidden)
    assert all(remains[key] == data[key] for key in data if not any(path[0] == key for path in hidden))
