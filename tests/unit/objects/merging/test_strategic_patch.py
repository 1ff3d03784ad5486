import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._objects.merging.strategic_patch import (
    patched,
    without_rivals,
)
from tests.support.objects import container, pod, service

HTTP, HTTPS = {"name": "http", "port": 80}, {"name": "https", "port": 443}
FROM_FIELD = {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
FROM_SECRET = {"name": "A", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}
PLAIN, OTHER = {"name": "A", "value": "1"}, {"name": "B", "value": "2"}


def resent(patch, live):
    return patched(patch, without_rivals(patch, live))


@pytest.mark.parametrize(
    ("live", "given", "expected"),
    [
        ([HTTP, HTTPS], [{**HTTP, "port": 81}], [{**HTTP, "port": 81}, HTTPS]),
        ([{"port": 80}], [{"port": 81}], [{"port": 81}]),
        ([HTTP, HTTPS], [{"port": 81}], [{"port": 81}, HTTP, HTTPS]),
        ([{"port": 80}], [HTTPS], [HTTPS, {"port": 80}]),
    ],
    ids=["renumbered", "the only port", "an unnamed port names no other", "nor does a new name"],
)
def test_a_port_gives_way_only_to_one_of_its_name(live, given, expected):
    assert resent(service("s", *given), service("s", *live))["spec"]["ports"] == expected


@pytest.mark.parametrize(
    ("field", "live", "given", "expected"),
    [
        ("env", [PLAIN, OTHER], [FROM_FIELD], [FROM_FIELD, OTHER]),
        ("env", [FROM_FIELD, OTHER], [PLAIN], [PLAIN, OTHER]),
        ("env", [FROM_FIELD], [FROM_SECRET], [FROM_SECRET]),
        ("env", [PLAIN], [{"name": "A"}], [PLAIN]),
        ("ports", [{"containerPort": 1}], [{"containerPort": 2}], [{"containerPort": 2}, {"containerPort": 1}]),
        ("livenessProbe", {"exec": {}, "periodSeconds": 3}, {"grpc": {}}, {"grpc": {}, "periodSeconds": 3}),
        (
            "volumeMounts",
            [{"name": "v", "mountPath": "/a"}],
            [{"name": "v", "mountPath": "/b"}],
            [{"name": "v", "mountPath": "/b"}, {"name": "v", "mountPath": "/a"}],
        ),
    ],
)
def test_the_rest_of_a_container_and_its_sidecar_stay(field, live, given, expected):
    before = pod("p", container(args=["serve"], **{field: live}), container("mesh"))
    after = resent(pod("p", {"name": "app", field: given}), before)
    assert after == pod("p", container(args=["serve"], **{field: expected}), container("mesh"))


def test_a_volume_changes_its_source():
    live = pod("p", volumes=[{"name": "a", "emptyDir": {}}, {"name": "b", "emptyDir": {}}])
    after = resent(pod("p", volumes=[{"name": "a", "secret": {}}]), live)
    assert after["spec"]["volumes"] == [{"name": "a", "secret": {}}, {"name": "b", "emptyDir": {}}]


@pytest.mark.parametrize(
    "patch",
    [
        {**service("s", {**HTTP, "port": 81}), "apiVersion": "example.test/v1"},
        service("s", {**HTTP, "port": 81}, {"port": 1, "$patch": "delete"}),
        service("s", {"name": "http"}),
    ],
    ids=["custom kind", "directive", "no key"],
)
def test_in_doubt_nothing_gives_way(patch):
    assert without_rivals(patch, service("s", HTTP)) == service("s", HTTP)
