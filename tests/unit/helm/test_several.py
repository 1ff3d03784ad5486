import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.several.items import Item, completed, predecessors
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException

GONE = {"state": "absent"}


def items(*releases, **task):
    task = {"defaults": {"namespace": "n", "chart_ref": "c"}, **task, "releases": list(releases)}
    return [Item.of(given, number) for number, given in enumerate(completed(task), 1)]


def release(name, *needs, **options):
    return {"name": name, "needs": list(needs), **options}


@pytest.mark.parametrize(
    ("releases", "expected"),
    [
        ([], []),
        ([release("web", "db"), release("db")], [{1}, set()]),
        ([release("web", "db", **GONE), release("db", **GONE)], [set(), {0}]),
        ([release("web", "db", **GONE), release("db")], [{1}, set()]),
        ([release("web", "db"), release("db", namespace="m")], [{1}, set()]),
        ([release("web", "db"), release("db", namespace="m"), release("db")], [{2}, set(), set()]),
        ([release("web", "m/db"), release("db", namespace="m"), release("db")], [{1}, set(), set()]),
        (
            [release("web", "db", context="b"), release("db", context="a"), release("db", context="b")],
            [{2}, set(), set()],
        ),
    ],
)
def test_order(releases, expected):
    assert list(predecessors(items(*releases)).values()) == expected


@pytest.mark.parametrize(
    ("releases", "message"),
    [
        ([release("a", "b"), release("b", "a")], "form a cycle: n/a, n/b, n/a"),
        ([release("a", "a")], "form a cycle: n/a, n/a"),
        ([release("a", "b")], "n/a needs b, which is not among the releases"),
        ([release("a", "")], "which is not among the releases"),
        ([release("a"), release("a", **GONE)], "n/a is listed twice"),
        ([release("a", "b"), release("b", **GONE)], "n/a needs n/b, which the task removes"),
        ([release("a", "b"), release("b", namespace="x"), release("b", namespace="y")], "any of x/b, y/b"),
        ([release("a"), release("b", wiat=True)], r"^Item 2 of releases \(b\): helm has no option wiat$"),
        ([release("a", wait="soon")], "Item 1 .* 'wait'"),
        ([release("a", replace=True, history_max=1)], "mutually exclusive"),
        ([{"name": "a", "needs": "b"}], "needs must be a list"),
        ([{"needs": []}], "missing required arguments: release_name"),
        ([release("a", release_name="b")], "release_name is given twice"),
        (["a"], "must be a list of dictionaries"),
    ],
)
def test_refusals(releases, message):
    with pytest.raises(CoreException, match=message):
        predecessors(items(*releases))


def test_an_item_comes_before_the_defaults_and_those_before_the_task():
    defaults = {"release_namespace": "d", "chart_ref": "c", "values": {"a": 1}, "kube_context": "d", "wait": True}
    given = release("a", namespace="own", release_values={"b": 2}, wait=None)
    (item,) = items(given, defaults=defaults, context="task", host="https://task", concurrency=2)
    names = ("release_namespace", "release_values", "context", "host", "wait")
    assert [item.arguments[name] for name in names] == ["own", {"b": 2}, "d", "https://task", True]
