"""What a k8s task refuses before it sends any request."""

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._apply.options import TaskOptions
from tests.support.memory_api import MemoryServer
from tests.support.objects import config_map

C = config_map("c")
ONE = {"resource_definition": C}
SET = {"prune": {"name": "set", "namespace": "ns"}}
ABSENT = {"state": "absent", "kind": "ConfigMap"}
ALL = {**ABSENT, "delete_all": True}


def in_wave(value):
    return {"resource_definition": config_map("c", annotations={"kubernetes.core/wave": value}), "in_stages": True}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({**ONE, "create_only": True, "force": True}, "create_only cannot be used with force"),
        ({**ONE, "create_only": True, "state": "patched"}, "create_only cannot be used with state=patched"),
        ({**ONE, "ignore_fields": ["a"], "state": "absent"}, "ignore_fields cannot be used with state=absent"),
        ({**ONE, "ignore_fields": ["a[b"]}, "ignore_fields: cannot read the path"),
        ({**ONE, "preflight": True, "continue_on_error": True}, "preflight cannot be used with continue_on_error"),
        ({**ONE, "recreate": True, "state": "patched"}, "recreate cannot be used with state=patched"),
        ({**ONE, "subresource": "status", "apply": True}, "subresource cannot be used with client-side apply"),
        ({**ONE, "subresource": "token", "wait": True}, "subresource=token cannot be used with wait"),
        ({**ONE, "wait_fields": [{"path": "a"}]}, "wait_fields needs wait"),
        ({**ONE, "concurrency": 0}, "concurrency must be between 1 and 64"),
        ({**ONE, "concurrency": 65}, "concurrency must be between 1 and 64"),
        ({**ONE, "restart_on_config_change": True, "create_only": True}, "cannot be used with create_only"),
        (
            {**ONE, "restart_on_config_change": True, "ignore_fields": ["spec.template.metadata.annotations"]},
            "if ignore_fields covers its annotations",
        ),
        ({**ONE, **SET, "label_selectors": ["a"]}, "prune cannot be used with label_selectors"),
        ({**ONE, **SET, "state": "patched"}, "prune cannot be used with state=patched"),
        ({**SET, "kind": "ConfigMap", "generate_name": "a"}, "prune cannot be used with generate_name"),
        ({**SET, "resource_definition": []}, "empty input"),
        ({**SET, "resource_definition": "# nothing"}, "empty input"),
        ({**SET, "kind": "ConfigMap", "name": "c", "src": ""}, "empty input"),
        ({**SET, **ABSENT, "name": "c"}, "whole set"),
        ({"state": "absent", "delete_all": True}, "'kind' option is required"),
        ({**ALL, "name": ""}, "name is empty, so the task would delete every ConfigMap"),
        ({**ALL, "src": ""}, "src is empty"),
        ({**ALL, "resource_definition": ""}, "resource_definition is empty"),
        ({**ALL, "resource_definition": []}, "resource_definition is empty"),
        ({**ALL, "resource_definition": {}}, "resource_definition is empty"),
        ({**ALL, "label_selectors": []}, "label_selectors is empty"),
        ({**ALL, "label_selectors": [" "]}, "label_selectors is empty"),
        ({**ALL, "label_selectors": ["a=b", ""]}, "has an empty part"),
        ({**ALL, "namespace": ""}, "namespace is empty"),
        ({**ALL, "namespace": None}, "set all_namespaces: true"),
        ({**ALL, "all_namespaces": True}, "all_namespaces cannot be used with namespace"),
        ({**ABSENT, "label_selectors": ["a"], "namespace": ""}, "namespace is empty"),
        ({**ABSENT, "label_selectors": ["a"], "namespace": "", "default_namespace": "ns"}, "namespace is empty"),
        ({**ABSENT, "label_selectors": ["a"], "namespace": None}, "namespace is missing"),
        ({**ABSENT, "label_selectors": [" "]}, "label_selectors is empty"),
        ({**ABSENT, "name": ""}, "name is empty"),
        ({**ABSENT, "resource_definition": "metadata: {name: }"}, "name is empty"),
        ({**ABSENT, "name": "c", "namespace": None}, "Namespace is required"),
        ({**ABSENT, "name": "c", "namespace": None, "all_namespaces": True}, "cannot be used with a name"),
        ({**ONE, "namespace": None, "all_namespaces": True}, "all_namespaces cannot be used with state=present"),
        ({**ONE, "label_selectors": [""]}, "label_selectors is empty"),
        ({**ONE, "label_selectors": ["a b"]}, "not a valid label requirement"),
        ({"label_selectors": ["a=b"]}, "without a kind"),
        ({"state": "patched", "kind": "ConfigMap", "label_selectors": ["a=b"]}, "list them with k8s_info"),
        ({"state": "patched", "resource_definition": [C, {"kind": "Secret"}]}, "none in document 2 of definition"),
        (in_wave(-1), "must be an integer in quotes"),
        (in_wave("first"), "must be an integer in quotes"),
        (in_wave(""), "must be an integer in quotes"),
    ],
)
def test_it_is_refused_before_any_request(params, message):
    server = MemoryServer(C)
    result = server.task(**params)
    assert message in result["msg"]
    assert (result["changed"], server.log) == (False, [])


@pytest.mark.parametrize(
    ("params", "in_stages"),
    [({}, False), ({"src": __file__}, False), ({"src": "/"}, True), ({"concurrency": 2}, True), ({**ONE, **SET}, True)],
)
def test_what_implies_stages(params, in_stages):
    assert TaskOptions.of(params).in_stages == in_stages


@pytest.mark.parametrize("definition", ["", [], "# nothing\n", ["", "# nothing"]])
def test_a_definition_that_renders_to_nothing_is_no_change(definition):
    assert MemoryServer().task(resource_definition=definition) == {"changed": False, "result": {"results": []}}
