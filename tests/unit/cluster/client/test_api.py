import dataclasses
import time

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import (
    ApiError,
    NetworkError,
    RequestError,
    explained,
)
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import (
    ALL_NAMESPACES,
    CONFIG_MAPS,
    Ref,
)
from tests.support.stub_api import listed, stored, stub_api

COLLECTION = Ref(CONFIG_MAPS, "ns")


def page(token, *names):
    return listed(1, *(stored(1, name) for name in names), **{"continue": token})


@pytest.mark.parametrize(
    "pages",
    [
        [page("1", "a"), page("", "b")],
        [page("continue-not-supported", "a", "b")],
        [page("same", "a", "b"), page("same", "a", "b")],
        [page("1", "a"), 410, page("", "a", "b")],
    ],
    ids=["pages", "operator", "repeated token", "expired token"],
)
def test_a_list_has_each_member_once(pages):
    assert [item["metadata"]["name"] for item in stub_api(*pages).items(COLLECTION)] == ["a", "b"]


def test_endless_pages_end_at_the_deadline():
    api = stub_api(*(page(str(number), "a") for number in range(5)))
    with pytest.raises(NetworkError, match="did not end in time"):
        dataclasses.replace(api, deadline=time.monotonic() - 10).items(COLLECTION)


def test_only_a_selection_spans_all_namespaces():
    api = stub_api()
    assert (api.select(CONFIG_MAPS, "").scope, api.ref(CONFIG_MAPS, "").scope) == (ALL_NAMESPACES, None)


def test_no_namespace_has_no_path():
    with pytest.raises(RequestError, match="Namespace is required"):
        Ref(CONFIG_MAPS).collection_path()


def test_an_explained_error_keeps_its_type_and_its_innermost_wording():
    with (
        pytest.raises(ApiError, match=r"^Inner: Refused \(403 Refused\) \[c\]$"),
        explained("Outer"),
        explained("Inner", "c"),
    ):
        stub_api(403).items(COLLECTION)
