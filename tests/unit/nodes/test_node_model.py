import json
from importlib.metadata import version

import pytest
from ansible.module_utils.compat.version import LooseVersion
from kubernetes import client

from ansible_collections.kubernetes.core.plugins.module_utils._nodes.node_model import model_form

SAMPLES = {"str": "camelCase", "int": 1, "bool": True, "datetime": "2024-01-01T00:00:00Z", "object": {"f:spec": {}}}


def filled(type_name):
    """Return JSON of one of the package's types, with every field set at every depth."""
    if type_name.lower().startswith("list["):
        return [filled(type_name[len("list[") : -1])]
    if type_name.lower().startswith("dict"):
        return {"camelCase": "kept"}
    if type_name in SAMPLES:
        return SAMPLES[type_name]
    model = getattr(client, type_name)
    return {model.attribute_map[field]: filled(inner) for field, inner in model.openapi_types.items()}


def leaves(value, path=""):
    if isinstance(value, list):
        value = dict(enumerate(value))
    if not isinstance(value, dict) or not value:
        return {path: value}
    return {found: leaf for key, inner in value.items() for found, leaf in leaves(inner, f"{path}.{key}").items()}


@pytest.mark.parametrize("node", [filled("V1Node"), {"metadata": {}, "spec": {}, "status": {}}], ids=["full", "empty"])
def test_form_has_every_field_of_the_packages_model(mocker, node):
    text = json.dumps(node)
    if LooseVersion(version("kubernetes")) >= LooseVersion("37"):
        model = client.ApiClient().deserialize(text, "V1Node", "application/json")
    else:
        model = client.ApiClient().deserialize(mocker.Mock(data=text), "V1Node")
    theirs = leaves(json.loads(json.dumps(model.to_dict(), default=lambda time: time.isoformat())))
    ours = leaves(model_form(node))
    assert {path: ours.get(path, "missing") for path in theirs} == theirs
