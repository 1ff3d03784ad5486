from types import SimpleNamespace

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.modules import k8s_metadata
from tests.support.stub_api import listed, stored, stub_api


def in_state(state, version):
    return stored(version, metadata={"labels": {"state": state}})


@pytest.mark.parametrize(
    ("meanwhile", "methods", "changed"),
    [("stale", ["GET", "PATCH", "GET", "PATCH"], True), ("in-use", ["GET", "PATCH", "GET"], False)],
)
def test_the_selector_is_checked_again_after_a_conflict(monkeypatch, meanwhile, methods, changed):
    api = stub_api(listed(1, in_state("stale", 1)), 409, in_state(meanwhile, 2), in_state("doomed", 3))
    monkeypatch.setattr(Api, "of", lambda module: api)
    given = {"kind": "ConfigMap", "namespace": "ns", "label_selectors": ["state=stale"], "labels": {"state": "doomed"}}
    result = k8s_metadata.run(SimpleNamespace(params={**dict.fromkeys(k8s_metadata.SPEC.options), **given}))
    assert (api.transport.methods, result["changed"]) == (methods, changed)
