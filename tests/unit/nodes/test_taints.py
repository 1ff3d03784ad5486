import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.modules.k8s_taint import with_taints, without_taints

A, B = ({"key": key, "effect": "NoSchedule"} for key in "ab")
SOFT_A = {"key": "a", "effect": "PreferNoSchedule"}
TIMED_A = {**A, "timeAdded": "2024-01-01T00:00:00Z"}
NOT_READY = {"key": "node.kubernetes.io/not-ready", "effect": "NoExecute"}
OUT_OF_SERVICE = {"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"}


@pytest.mark.parametrize(
    ("current", "given", "added", "replaced"),
    [
        ([], [], [], []),
        ([B], [A], [B, A], [A]),
        ([A, B], [A], [A, B], [A]),
        ([A, B], [B, A], [A, B], [A, B]),
        ([A], [SOFT_A], [A, SOFT_A], [SOFT_A]),
        ([A, B], [{**A, "value": "x"}], [B, {**A, "value": "x"}], [{**A, "value": "x"}]),
        ([{**A, "value": "x"}], [A], [A], [A]),
        ([A, SOFT_A], [{"key": "a", "value": "x"}], *[[{**A, "value": "x"}, {**SOFT_A, "value": "x"}]] * 2),
        ([TIMED_A], [A, B], [TIMED_A, B], [TIMED_A, B]),
        ([A, NOT_READY], [A], [A, NOT_READY], [A, NOT_READY]),
        ([A, OUT_OF_SERVICE], [A], [A, OUT_OF_SERVICE], [A]),
    ],
)
def test_present(current, given, added, replaced):
    assert with_taints(current, given, replace=False) == added
    assert with_taints(current, given, replace=True) == replaced


def test_an_empty_list_does_not_replace_every_taint():
    with pytest.raises(CoreException, match="taints is empty"):
        with_taints([A], [], replace=True)


@pytest.mark.parametrize(
    ("given", "left"),
    [([], [A, SOFT_A, B]), ([{**A, "value": "other"}], [SOFT_A, B]), ([{"key": "a"}], [B])],
)
def test_absent(given, left):
    assert without_taints([A, SOFT_A, B], given) == left
