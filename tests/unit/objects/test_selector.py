import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._objects.selector import matches, requirements_of


@pytest.mark.parametrize("selector", ["a in b", "!a=1", "a=1,", "=1", "a b", "a>x", "a in (1"])
def test_malformed_requirement_is_an_error(selector):
    with pytest.raises(ValueError, match="not a valid label requirement"):
        matches(["none", selector], {"a": "1"})


def test_selector_of_an_object():
    expressions = [{"key": "b", "operator": "NotIn", "values": ["1", "2"]}, {"key": "c", "operator": "DoesNotExist"}]
    assert requirements_of({"matchLabels": {"a": "1"}, "matchExpressions": expressions}) == [
        "a=1",
        "b notin (1,2)",
        "!c",
    ]
    assert requirements_of({"a": "1"}) == ["a=1"]
