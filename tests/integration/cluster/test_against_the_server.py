"""Properties that compare our own logic with the real server's."""

import itertools

from hypothesis import given

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import CONFIG_MAPS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._objects.selector import matches
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import get_api_client
from tests.support import strategies
from tests.support.objects import config_map


def test_selectors_match_what_the_server_selects(cluster, kube, ns):
    api = get_api_client(kubeconfig=str(cluster.kubeconfig)).api
    choices = itertools.product((None, "1", "2", ""), (None, "2"), (None, "x-y"))
    labels = [{k: v for k, v in zip(("a", "b", "example.test/c"), values) if v is not None} for values in choices]
    kube.create(*(config_map(f"c{number}", labels={**own, "ours": ""}) for number, own in enumerate(labels)))

    @given(strategies.selectors)
    def check(selector):
        selected = api.items(Ref(CONFIG_MAPS, ns, label_selector=f"ours,{selector}"))
        expected = {f"c{number}" for number, own in enumerate(labels) if matches([selector], own)}
        assert {item["metadata"]["name"] for item in selected} == expected

    check()
