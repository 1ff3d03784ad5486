"""Which waits are put off until every document is written, where documents are written in their order."""

from types import SimpleNamespace

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._apply.plan import plan
from tests.support.objects import config_map, custom, deployment

CLAIM = {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}
API_SERVICE = {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService"}
WIDGET = custom("example.test", "w")


def role(group="example.test", resource="widgets/status", verb="patch"):
    rules = [{"apiGroups": [group], "resources": [resource], "verbs": [verb]}]
    return {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "rules": rules}


@pytest.mark.parametrize(
    ("first", "second", "order"),
    [
        (CLAIM, config_map("c"), [1, 0]),
        (API_SERVICE, deployment("d"), [1, 0]),
        (API_SERVICE, config_map("c"), [0, 1]),
        (WIDGET, role(), [1, 0]),
        (WIDGET, role(group="other.test"), [0, 1]),
        (WIDGET, role(resource="widgets"), [0, 1]),
        (WIDGET, role(verb="get"), [0, 1]),
        (WIDGET, {**role(), "rules": "malformed"}, [0, 1]),
        (WIDGET, deployment("d"), [0, 1]),
        (role(), WIDGET, [0, 1]),
    ],
)
def test_order_of_waits(first, second, order):
    batches = plan([first, second], SimpleNamespace(state="present", in_stages=False, wait=True))
    assert [index for batch in batches for index in batch.awaited] == order
