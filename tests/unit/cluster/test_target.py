from dataclasses import replace

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import Resource
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import ALL_NAMESPACES
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import Target
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.stub_api import listed, stored, stub_api

NODES = Resource("v1", "Node", "nodes", False)
WEB = {"label_selectors": ["app=web"]}


def target(**options):
    return Target.of({"kind": "ConfigMap", **options})


def labelled(app, version=1):
    return stored(version, metadata={"labels": {"app": app}})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": ""}, "name is empty, so the task would delete every ConfigMap"),
        ({"src": ""}, "src is empty"),
        *(({"resource_definition": empty}, "resource_definition is empty") for empty in ("", [], {})),
        *(({"label_selectors": blank}, "label_selectors is empty, so") for blank in ([""], [" ", ""], [None])),
        ({"field_selectors": [""]}, "field_selectors is empty, so"),
        ({"label_selectors": ["app=web", ""]}, "label_selectors is empty, or has an empty part"),
        ({"label_selectors": ["app=web,"]}, "label_selectors is empty, or has an empty part"),
        ({"field_selectors": [","]}, "field_selectors is empty, or has an empty part"),
        ({"label_selectors": ["a b"]}, "label_selectors: 'a b' is not a valid"),
        ({"all_namespaces": True}, "all_namespaces cannot be used with namespace"),
    ],
)
def test_an_empty_variable_does_not_widen_a_write(options, message):
    with pytest.raises(CoreException, match=message):
        target(namespace="ns", **options).for_write("delete", whole_kind=True)


def test_a_document_with_an_empty_name_does_not_widen_a_write():
    document = {"kind": "ConfigMap", "apiVersion": "v1", "metadata": {"name": None, "namespace": "ns"}}
    with pytest.raises(CoreException, match="name is empty"):
        target().for_document(document).for_write("scale", whole_kind=True)


def test_a_whole_kind_is_picked_only_where_the_module_allows_it():
    with pytest.raises(CoreException, match="does not say which ConfigMap to change"):
        target(namespace="ns").for_write("change")


@pytest.mark.parametrize(
    ("options", "context", "scope"),
    [
        ({**WEB, "namespace": "ns"}, "context", "ns"),
        ({**WEB, "name": "", "namespace": "ns"}, None, "ns"),
        (WEB, "context", "context"),
        ({**WEB, "all_namespaces": True}, "context", ALL_NAMESPACES),
        ({**WEB, "all_namespaces": True, "namespace": ""}, None, ALL_NAMESPACES),
    ],
)
def test_where_a_write_picks(options, context, scope):
    ref = target(**options).for_write("delete").locate(replace(stub_api(), default_namespace=context))
    assert (ref.scope, ref.label_selector) == (scope, "app=web")


@pytest.mark.parametrize(
    ("options", "context", "message"),
    [
        (WEB, None, "namespace is missing. Set it, or set all_namespaces"),
        ({}, None, "namespace is missing"),
        ({**WEB, "namespace": ""}, None, "namespace is empty"),
        ({**WEB, "namespace": ""}, "context", "namespace is empty"),
        ({"name": "c", "all_namespaces": True}, None, "all_namespaces cannot be used with a name"),
        ({"name": "c"}, None, "Namespace is required"),
    ],
)
def test_a_write_does_not_guess_its_namespace(options, context, message):
    with pytest.raises(CoreException, match=message):
        target(**options).pick(replace(stub_api(), default_namespace=context), missing_ok=True)


def test_a_cluster_wide_kind_needs_no_namespace():
    assert target(**WEB, namespace="").locate(stub_api(), NODES).scope is None


def test_a_read_without_a_namespace_looks_in_all():
    assert target(name="c").search(stub_api()).scope is ALL_NAMESPACES


@pytest.mark.parametrize(
    ("options", "answers", "count"),
    [
        ({}, [labelled("db")], 1),
        (WEB, [labelled("web")], 1),
        (WEB, [labelled("db")], 0),
        ({"field_selectors": ["type=a"]}, [stored(1), listed(1, stored(1))], 1),
        ({"field_selectors": ["type=a"]}, [stored(1), listed(1)], 0),
    ],
)
def test_a_name_and_selectors_both_count(options, answers, count):
    assert len(target(name="c", namespace="ns", **options).pick(stub_api(*answers))) == count


def test_a_missing_object_is_an_error_unless_it_may_be_gone():
    named = target(name="c", namespace="ns")
    assert named.pick(stub_api(404), missing_ok=True) == []
    with pytest.raises(CoreException, match="Failed to retrieve requested object"):
        named.pick(stub_api(404))


@pytest.mark.parametrize(("app", "lost"), [("web", False), ("db", True)])
def test_an_object_can_leave_the_selection(app, lost):
    selection, api = target(namespace="ns", **WEB), stub_api(listed(1, labelled("web")))
    [(ref, live)] = selection.pick(api)
    assert selection.has_lost(api, ref, live, labelled(app, 2)) is lost
