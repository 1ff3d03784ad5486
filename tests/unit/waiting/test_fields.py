import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.fields import FieldTest
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.schema import Schema
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException

MISSING = object()
READY = 'status.conditions[?(@.type=="Ready")].status'


def widget(**status):
    return {
        "metadata": {"generation": 2},
        "status": {key: value for key, value in status.items() if value is not MISSING},
    }


def outcomes(live, path="status.a", **comparisons):
    """Return whether the item is true in wait_fields, and in wait_fail_fields."""
    test = FieldTest({"path": path, **comparisons}, "wait_fields")
    return test.verdict(live, Schema).ready, bool(test.failure(live))


@pytest.mark.parametrize(
    ("comparisons", "passing", "others"),
    [
        ({}, ["x", 0, False], ["", [], MISSING]),
        ({"value": "Up"}, ["Up"], ["up", MISSING]),
        ({"value": 0}, [0, "0", MISSING], [1, False]),
        ({"value": "0"}, [0, MISSING], [1]),
        ({"value": False}, [False, "False"], [0, MISSING]),
        ({"one_of": ["Up", True]}, ["Up", "True"], ["Down", MISSING]),
        ({"one_of": [0, 1]}, [1, MISSING], [2]),
        ({"not_value": "Pending"}, ["Up", ""], ["Pending", MISSING]),
        ({"not_value": ""}, ["x"], ["", MISSING]),
        ({"not_value": 0}, [1], [0, MISSING]),
        ({"min": 2.0}, [2, "10", 2.5, [1, 1]], [1, "many", "10Gi", True, [1], {}, MISSING]),
        ({"max": 0.0}, [0, -1, [], MISSING], [1, "none", False]),
        ({"min": 1.0, "max": 2.0}, [1, 2], [0, 3]),
        ({"regex": r"^v1\.3\d"}, ["v1.34.3"], ["v1.29", "av1.34", MISSING]),
        ({"regex": "^(4|true)"}, [42, True], [24, MISSING]),
    ],
)
def test_comparisons(comparisons, passing, others):
    assert [outcomes(widget(a=value), **comparisons) for value in passing] == [(True, True)] * len(passing)
    assert [outcomes(widget(a=value), **comparisons) for value in others] == [(False, False)] * len(others)


@given(st.integers(0, 3), st.integers(0, 3))
def test_leaving_out_a_count_of_zero_changes_nothing(count, wanted):
    live = widget(observedGeneration=2, a=count or MISSING, b=wanted or MISSING)
    assert outcomes(live, equals_path="status.b")[0] == outcomes(live, value=wanted)[0] == (count == wanted)
    assert outcomes(live, not_value=wanted)[0] == (count != wanted)
    assert outcomes(live, min=wanted)[0] == (count >= wanted)
    assert outcomes(live, max=wanted)[0] == (count <= wanted)


@pytest.mark.parametrize("status", [{}, {"a": "rev-1"}, {"b": "rev-1"}])
def test_missing_field_that_is_no_count_equals_nothing(status):
    assert outcomes(widget(**status), equals_path="status.b") == (False, False)


def test_all_values_must_be_ready_but_one_is_a_failure():
    assert outcomes(widget(a=[1, 5]), "status.a[*]", min=3) == (False, True)


def test_status_of_an_older_generation_satisfies_nothing():
    live = widget(observedGeneration=1, a=3)
    assert outcomes(live, value=3) == outcomes(live, min=3) == outcomes(live, "status.b", value=0) == (False, False)
    assert outcomes(live, "metadata.generation", min=2) == (True, True)


@pytest.mark.parametrize(("generation", "counts"), [(1, False), (2, True)])
def test_condition_counts_in_its_own_generation(generation, counts):
    live = widget(conditions=[{"type": "Ready", "status": "False", "observedGeneration": generation}])
    assert outcomes(live, READY, one_of=["False"]) == (counts, counts)


def test_new_workload_has_no_counts_yet():
    assert outcomes({"apiVersion": "apps/v1", **widget()}, "status.unavailableReplicas", max=0) == (False, False)


def test_values_of_a_secret_are_masked():
    live = {"kind": "Secret", "data": {"a": "marked", "b": "marked"}}
    test = FieldTest({"path": "data.a", "equals_path": "data.b"}, "wait_fields")
    assert test.verdict(live, Schema).why == test.failure(live) == "data.a is ********, and data.b is ********"


@pytest.mark.parametrize(
    ("comparisons", "message"),
    [
        ({"one_of": []}, "one_of is empty"),
        ({"regex": ""}, "regex is empty"),
        ({"regex": "("}, "regex '\\(' is not valid"),
        ({"min": 2, "max": 1}, "min is greater than max"),
        ({"max": float("nan")}, "max must be a finite number"),
        ({"equals_path": ""}, "equals_path: cannot read the path"),
    ],
)
def test_bad_items(comparisons, message):
    with pytest.raises(CoreException, match=f"wait_fields: {message}"):
        outcomes({}, **comparisons)
