import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.live import crd_safety

TEXT = {"type": "string"}
OPEN = {"x-kubernetes-preserve-unknown-fields": True}


def fields(**properties):
    return {"type": "object", "properties": properties}


def crd(schema, versions=("v1",), **annotations):
    served = [{"name": name, "served": True, "schema": {"openAPIV3Schema": schema}} for name in versions]
    return {"metadata": {"annotations": annotations}, "spec": {"versions": served}}


@pytest.mark.parametrize(
    ("spec", "schema", "lost"),
    [
        ({"a": "1"}, fields(a=TEXT), []),
        ({"a": "1", "b": "2"}, fields(a=TEXT), ["spec.b"]),
        ({"b": {"c": 1}}, OPEN, []),
        ({"a": {"b": 1}}, {**OPEN, **fields(a=fields())}, ["spec.a.b"]),
        ({"rules": [{"a": "1"}, {"b": "2"}]}, fields(rules={"items": fields(a=TEXT)}), ["spec.rules.b"]),
        ({"any": {"b": 1}}, {"additionalProperties": fields(a=TEXT)}, ["spec.any.b"]),
        ({"kind": "Pod", "metadata": {}}, {"x-kubernetes-embedded-resource": True}, []),
    ],
)
def test_fields_that_the_server_would_drop(spec, schema, lost):
    stored = {"apiVersion": "a/v1", "kind": "A", "metadata": {"name": "a"}, "spec": spec}
    assert list(crd_safety.pruned_fields(stored, fields(spec=schema))) == lost


@pytest.mark.parametrize(
    ("shipped", "live", "is_older"),
    [
        (crd(fields(a=TEXT)), crd(fields(a=TEXT, b=TEXT)), True),
        (crd(fields(a={"enum": ["x"]})), crd(fields(a={"enum": ["x", "y"]})), True),
        (crd(fields(a=TEXT)), crd(fields(a=TEXT)), False),
        (crd(fields(a=TEXT, c=TEXT)), crd(fields(a=TEXT, b=TEXT)), False),
        (crd(fields(), ["v1", "v2"]), crd(fields(a=TEXT)), False),
        (crd(fields(a=TEXT), **{"x.io/version": "v1.9.0"}), crd(fields(), **{"x.io/version": "v1.10.0"}), True),
        (
            crd(fields(), **{"x.io/bundle-version": "2.0.0"}),
            crd(fields(a=TEXT), **{"x.io/bundle-version": "1.0.0"}),
            False,
        ),
        (*(crd(fields(), **{"controller-gen.kubebuilder.io/version": mark}) for mark in ("v0.1.0", "v0.2.0")), False),
    ],
)
def test_a_crd_that_is_only_older(shipped, live, is_older):
    assert crd_safety.is_only_older(shipped, live) is is_older
