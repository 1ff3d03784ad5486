import base64
import json

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.release import noise


def pem(*lines):
    return "\n".join(["-----BEGIN CERTIFICATE-----", *lines, "-----END CERTIFICATE-----\n"])


@pytest.mark.parametrize(
    ("stored", "planned", "other"),
    [
        ("r1", "r2", "r3"),
        ("cookie=r1 tls=on", "cookie=r2 tls=on", "cookie=r3 tls=on"),
        ("a b;c", "r2", "r3"),
        ("a=1\nkey=r1\n", "a=1\nkey=r2\n", "a=1\nkey=r3\n"),
        (pem("monday", "r1"), pem("tuesday", "r2"), pem("tuesday", "r3", "longer")),
        ({"r1": 1}, {"r2": 1}, {"r3": 1}),
        ({}, {"found": 1}, {}),
        ([1, 2, 3], [2, 1, 3], [1, 3, 2][::-1]),
        (["a"], ["a", "found"], ["a"]),
        (1, 2, 1),
    ],
)
def test_what_two_renders_disagree_on_is_noise(stored, planned, other):
    assert noise.agrees(stored, planned, [other])


@pytest.mark.parametrize(
    ("stored", "planned", "other"),
    [
        ("old", "new", "new"),
        (1, True, True),
        ("cookie=r1 tls=off", "cookie=r2 tls=on", "cookie=r3 tls=on"),
        ("postgres://a:r1@old", "postgres://a:r2@new", "postgres://a:r3@new"),
        ("a=1\nkey=r1\nb=1", "a=1\nkey=r2", "a=1\nkey=r3"),
        ("a=1\nkey=r1", "key=r2", "key=r3"),
        ({"key": "r1", "gone": 1}, {"key": "r2"}, {"key": "r3"}),
        ({"key": "r1"}, {"key": "r2", "new": 1}, {"key": "r3", "new": 1}),
        ({"a": "old"}, {"a": "new"}, {}),
        (["r1", "old"], ["r2", "new"], ["r3", "new"]),
        (["r1", "a", "b"], ["r2", "b", "a"], ["r3", "b", "a"]),
        (["r1", "gone"], ["r2"], ["r3"]),
    ],
)
def test_what_they_agree_on_must_be_in_the_release(stored, planned, other):
    assert not noise.agrees(stored, planned, [other])


def manifest(*names, kind="ConfigMap", text=""):
    data = {"a": base64.b64encode(text.encode()).decode()}
    objects = [{"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "data": data} for name in names]
    return "".join(f"---\n# Source: c/templates/a.yaml\n{json.dumps(each)}\n" for each in objects)


@pytest.mark.parametrize(
    ("stored", "planned", "other", "edited"),
    [
        (manifest("r1"), manifest("r2"), manifest("r3"), []),
        (manifest("old"), manifest("new"), manifest("new"), ["new"]),
        (manifest("a", "once"), manifest("a"), manifest("a", "once"), []),
        (manifest("a", "gone"), manifest("a"), manifest("a"), ["gone"]),
        (manifest("a"), manifest("a", "later"), manifest("a"), []),
        (manifest("a", text="old"), manifest("a", text="new"), "", ["a"]),
        (*(manifest("s", kind="Secret", text=text) for text in ("r1 off", "r2 on", "r3 on")), ["s"]),
    ],
)
def test_objects(stored, planned, other, edited):
    assert [edit.subject.identity.name for edit in noise.edits(stored, planned, [other], "n")] == edited


def test_nothing_is_rendered_again_without_a_difference():
    renders = iter(["unread"])
    assert noise.edits(manifest("a"), manifest("a"), renders, "n") == []
    assert list(renders) == ["unread"]
