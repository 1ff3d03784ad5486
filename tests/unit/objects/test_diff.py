from hypothesis import given

from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import diff_objects, recursive_diff
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import same
from tests.support.objects import container, pod, service
from tests.support.strategies import mappings


@given(mappings, mappings)
def test_there_is_a_diff_exactly_when_the_objects_differ(left, right):
    assert (recursive_diff(left, right) is None) == same(left, right)


def test_true_is_not_one():
    assert recursive_diff({"a": [1]}, {"a": [True]}) == ({"a": [1]}, {"a": [True]})


def test_keyed_lists_show_only_what_changed():
    before = pod("p", container("same"), container("edited"), container("removed"))
    after = pod("p", container("same"), container("edited", image="new"))
    left, right = (side["spec"]["containers"] for side in recursive_diff(before, after))
    assert left == [container("edited"), container("removed")]
    assert right == [{"name": "edited", "image": "new"}]


def test_a_keyed_list_in_another_order_shows_whole():
    containers = [container("a"), container("b")]
    sides = recursive_diff(pod("p", *containers), pod("p", *containers[::-1]))
    assert [side["spec"]["containers"] for side in sides] == [containers, containers[::-1]]


def test_ports_differ_by_protocol():
    udp = {"port": 53, "protocol": "UDP"}
    assert recursive_diff(service("s", {"port": 53}), service("s", {"port": 53}, udp))[1] == {"spec": {"ports": [udp]}}


def test_bookkeeping_alone_is_a_match():
    before, after = ({"metadata": {"generation": n, "resourceVersion": str(n)}, "data": {"a": n}} for n in (1, 2))
    assert not diff_objects(before, after)[0]
    assert diff_objects(before, after, ["data"]) == (
        True,
        {"before": {"metadata": before["metadata"]}, "after": {"metadata": after["metadata"]}},
    )
    assert diff_objects(before, before) == (True, {})


def test_hidden_index_refers_to_the_whole_list():
    before, after = (pod("p", container("a"), container("b", image=image)) for image in ("old", "new"))
    assert diff_objects(before, after, ["spec.containers[1].image"]) == (True, {})
