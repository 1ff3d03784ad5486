"""The verdicts that need more than the object: its schema, its storage class, its pods."""

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import Resource
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.goal import Goal
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.stub_api import listed, stored, stub_api

WIDGETS = Resource("example.k8s.io/v1", "Widget", "widgets", True, subresources=("status",))
CLAIMS = Resource("v1", "PersistentVolumeClaim", "persistentvolumeclaims", True)
SERVICES = Resource("v1", "Service", "services", True)
JOBS = Resource("batch/v1", "Job", "jobs", True)

ON_FIRST_USE, IMMEDIATE = {"volumeBindingMode": "WaitForFirstConsumer"}, {"volumeBindingMode": "Immediate"}
FAILED_JOB = stored(1, status={"conditions": [{"type": "Failed", "status": "True"}]})


def schema(*status_fields):
    return {"properties": {"status": {"properties": {name: {"type": "integer"} for name in status_fields}}}}


def definition(*status_fields):
    other = {"name": "v2", "schema": {"openAPIV3Schema": schema("conditions")}}
    return {"spec": {"versions": [other, {"name": "v1", "schema": {"openAPIV3Schema": schema(*status_fields)}}]}}


def openapi(*status_fields):
    identity = {"x-kubernetes-group-version-kind": [{"group": WIDGETS.group, "version": "v1", "kind": "Widget"}]}
    return {"components": {"schemas": {"Other": schema("conditions"), "Widget": schema(*status_fields) | identity}}}


def pods_using(name):
    return listed(1, stored(1, spec={"volumes": [{"persistentVolumeClaim": {"claimName": name}}]}))


def state(resource, live, *answers, **options):
    """Judge with a server that gives exactly these answers."""
    api = stub_api(*answers)
    verdict = Goal.of({"wait": True, **options}).judge(api, resource, live)
    assert api.transport.answers == []
    return verdict.state.value


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([definition("conditions")], "not yet"),
        ([definition("observedGeneration")], "not yet"),
        ([definition("bindings")], "ready"),
        ([403, openapi("conditions")], "not yet"),
        ([403, openapi()], "ready"),
        ([404, 404], "ready"),
        ([403, 403], "not yet"),
        ([503], "not yet"),
    ],
)
def test_a_custom_object_without_a_status(answers, expected):
    assert state(WIDGETS, stored(1), *answers) == expected


@pytest.mark.parametrize(
    ("path", "declared", "expected"),
    [
        ("status.errors", "conditions", "not yet"),
        ("status.errors", "other", "ready"),
        ("metadata.size", "conditions", "ready"),
    ],
)
def test_the_counts_of_a_status_that_is_yet_to_come_are_not_zero(path, declared, expected):
    assert state(WIDGETS, stored(1), definition("errors", declared), wait_fields=[{"path": path, "max": 0}]) == expected


def test_strict_expects_a_status_wherever_there_is_a_subresource():
    assert state(WIDGETS, stored(1), wait_strict=True) == "not yet"


@pytest.mark.parametrize(
    ("resource", "live"),
    [(WIDGETS, stored(1, status={"a": 1})), (Resource("networking.k8s.io/v1", "Ingress", "", True), stored(1))],
)
def test_no_schema_is_read_for_a_status_or_a_built_in_kind(resource, live):
    assert state(resource, live, wait_strict=True) == "ready"


@pytest.mark.parametrize(
    ("kind", "spec", "answers", "expected"),
    [
        ("networking.istio.io/v1 VirtualService", {}, [], "ready"),
        ("source.toolkit.fluxcd.io/v1 HelmRepository", {"type": "oci"}, [], "ready"),
        ("source.toolkit.fluxcd.io/v1 HelmRepository", {}, [definition("conditions")], "not yet"),
    ],
)
def test_kinds_whose_promised_status_never_comes(kind, spec, answers, expected):
    assert state(Resource(*kind.split(), "any", True), stored(1, spec=spec), *answers) == expected


def test_a_task_reads_a_schema_once():
    api = stub_api(definition())
    assert [Goal().judge(api, WIDGETS, stored(1, name)).ready for name in "ab"] == [True, True]


@pytest.mark.parametrize(
    ("changes", "answers", "expected"),
    [
        ({}, [ON_FIRST_USE, listed(1)], "ready"),
        ({}, [ON_FIRST_USE, pods_using("other")], "ready"),
        ({}, [ON_FIRST_USE, pods_using("c")], "not yet"),
        ({}, [ON_FIRST_USE, 403], "not yet"),
        ({}, [IMMEDIATE], "not yet"),
        ({}, [404], "not yet"),
        ({}, [403, listed(1, {"reason": "WaitForFirstConsumer"}), listed(1)], "ready"),
        ({}, [403, listed(1)], "not yet"),
        ({"spec": {}}, [], "not yet"),
        ({"spec": {"storageClassName": "local", "volumeName": "v"}}, [], "not yet"),
        ({"metadata": {"deletionTimestamp": "now"}}, [], "not yet"),
        ({"metadata": {"ownerReferences": [{"kind": "Pod"}]}}, [ON_FIRST_USE], "not yet"),
        ({"status": {"phase": "Bound"}}, [], "ready"),
    ],
)
def test_a_claim(changes, answers, expected):
    fields = {"spec": {"storageClassName": "local"}, "status": {"phase": "Pending"}, **changes}
    assert state(CLAIMS, stored(1, **fields), *answers) == expected


def test_strict_wants_every_claim_bound():
    claim = stored(1, spec={"storageClassName": "local"}, status={"phase": "Pending"})
    assert state(CLAIMS, claim, wait_strict=True) == "not yet"


@pytest.mark.parametrize(
    ("spec", "status", "strict"),
    [
        ({}, {}, "not yet"),
        ({"externalIPs": ["192.0.2.1"]}, {}, "ready"),
        ({}, {"loadBalancer": {"ingress": [{"hostname": "lb.test"}]}}, "ready"),
        ({"type": "NodePort"}, {}, "ready"),
    ],
)
def test_only_strict_wants_the_address_of_a_load_balancer(spec, status, strict):
    live = stored(1, spec={"type": "LoadBalancer", "clusterIP": "10.0.0.9", **spec}, status=status)
    assert (state(SERVICES, live), state(SERVICES, live, wait_strict=True)) == ("ready", strict)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"wait_condition": {"type": "Complete"}}, "failed"),
        ({"wait_fields": [{"path": "status.succeeded"}]}, "failed"),
        ({"wait_condition": {"type": "Failed"}}, "ready"),
        ({"wait_condition": {"type": "Failed"}, "wait_fail_fields": [{"path": "kind"}]}, "failed"),
        ({"wait_condition": {"type": None, "status": "True"}}, "failed"),
    ],
)
def test_a_failed_object_ends_any_wait_that_it_does_not_satisfy(options, expected):
    assert state(JOBS, FAILED_JOB, **options) == expected


@pytest.mark.parametrize(
    "item",
    [
        {"path": "status.erors", "max": 0},
        {"path": "status.erors", "value": 0},
        {"path": "status.erors", "not_value": 1},
        {"path": "status.errors", "equals_path": "status.erors"},
    ],
)
def test_a_missing_field_is_zero_only_if_the_kind_has_it(item):
    live = stored(1, status={"observedGeneration": 1})
    assert state(WIDGETS, live, definition("errors", "erors"), wait_fields=[item]) == "ready"
    with pytest.raises(CoreException, match=r"has no field status\.erors"):
        state(WIDGETS, live, definition("errors"), wait_fields=[item])
