import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.schema import Schema
from ansible_collections.kubernetes.core.plugins.module_utils._objects.fieldpath import FieldPath

COUNT = {"type": "integer"}
PART = {"type": "object", "properties": {"count": COUNT}}
OPEN = {"x-kubernetes-preserve-unknown-fields": True}
FIELDS = {
    "part": PART,
    "parts": {"type": "array", "items": PART},
    "byName": {"type": "object", "additionalProperties": PART},
    "anyValue": {"type": "object", "additionalProperties": True},
    "open": {**PART, **OPEN},
    "referred": {"allOf": [{"$ref": "#/components/schemas/Part"}]},
}
SCHEMA = Schema({"type": "object", "properties": {"metadata": {"type": "object"}, **FIELDS}}, {"Part": PART})


@pytest.mark.parametrize(
    ("possible", "impossible"),
    [
        ("part", "prat"),
        ("part.count", "part.cuont"),
        ("part.count", "part.count.more"),
        ("parts[0].count", "parts.count"),
        ("parts[*].count", "part[*].count"),
        ('parts[?(@.count=="1")].count', 'parts[?(@.count=="1")].cuont'),
        ("byName.x.count", "byName.x.cuont"),
        ("open.any.thing", "open.count.thing"),
        ("referred.count", "referred.cuont"),
        ("anyValue.x.y", "anyvalue.x.y"),
        ("metadata.finalizers", "metdata.finalizers"),
    ],
)
def test_paths(possible, impossible):
    assert [SCHEMA.rules_out(FieldPath(path).steps) for path in (possible, impossible)] == [False, True]


@pytest.mark.parametrize("root", [{}, {"type": "object", **OPEN}, {"type": "object", "properties": {"spec": PART}}])
def test_every_kind_has_metadata(root):
    assert not Schema(root).rules_out(["metadata", "finalizers"])


def test_an_unpublished_schema_rules_out_nothing():
    assert not Schema().rules_out(["status", "count"])
