import json

from tests.support.objects import config_map
from tests.support.playbook import FAILS, task


def show(expression):
    return task("ansible.builtin.debug", msg="{{ " + expression.replace("K8S", "'kubernetes.core.k8s'") + " }}")


def test_lookup(play, kube, ns, tmp_path):
    kube.create(config_map("a", labels={"set": "x"}), config_map("b", labels={"set": "x"}))
    (tmp_path / "b.yml").write_text(json.dumps(config_map("b", namespace=ns)))
    one, several, none, from_file, overruled, version, groups, ignored, unknown, kindless = play(
        show("lookup(K8S, kind='cm', namespace=ns, resource_name='a', validate_certs='false', ca_cert='/dev/null')"),
        show("lookup(K8S, kind='ConfigMap', namespace=ns, label_selector='set=x')"),
        show("query(K8S, kind='ConfigMap', namespace=ns, resource_name='none')"),
        show("lookup(K8S, src='b.yml', resource_name='a')"),
        show("lookup(K8S, src='b.yml', resource_definition={'metadata': {'name': 'a'}})"),
        show("lookup(K8S, cluster_info='version')"),
        show("lookup(K8S, cluster_info='api_groups')"),
        show("query(K8S, kind='Nope', errors='ignore')"),
        show("lookup(K8S, kind='Nope')") | FAILS,
        show("lookup(K8S)") | FAILS,
        vars={"ns": ns},
    )
    assert [result["msg"]["metadata"]["name"] for result in (one, from_file, overruled)] == ["a", "b", "a"]
    assert [found["metadata"]["name"] for found in several["msg"]] == ["a", "b"]
    assert none["msg"] == ignored["msg"] == []
    assert version["msg"]["kubernetes"]["minor"] == "34"
    assert {"", "apps"} <= set(groups["msg"])
    assert "Failed to find exact match for v1.Nope" in unknown["msg"]
    assert "Error: no Kind specified." in kindless["msg"]
