import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.release import manifests


@pytest.mark.parametrize(
    "shape",
    [
        "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {k: mark-%s}} # mark-comment",
        "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, stringData: {k: mark-%s}}]}",
        "{apiVersion: v1, kind: SecretList, items: [{metadata: {name: s}, data: {k: mark-%s}}]}",
        "{kind: Secret, data: {k: !unknown mark-%s}}",
    ],
)
def test_a_diff_shows_that_a_secret_changed_but_not_to_what(shape):
    for before, after in ((shape % 1, shape % 2), ("", shape % 1), (shape % 1, "")):
        text = manifests.diff(before, after, "n")
        assert text
        assert "mark-" not in text
    assert manifests.diff(shape % 1, shape % 1, "n") == ""


def test_a_diff_leaves_out_distant_lines_and_unchanged_objects():
    fixed = "apiVersion: v1\nkind: Service\nmetadata: {name: s}\n---\n"
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n"
    middle = "".join(f"  k{number}: x\n" for number in range(9))
    before, after = (f"{fixed}{head}  a: {value}\n{middle}  z: {value}\n" for value in ("old", "new"))
    lines = manifests.diff(before, after, "n").splitlines()
    assert [line for line in lines if not line.startswith("  ")] == [
        *["n, c, ConfigMap (v1) has changed:", "-   a: old", "+   a: new", "-   z: old", "+   z: new"]
    ]
    assert "  ..." in lines
    assert "    k4: x" not in lines


def test_order_layout_and_comments_are_no_difference():
    before = "kind: A\nmetadata:\n  name: a\n---\n# Source: x\n---\n{kind: B, data: {k: 'v'}}"
    after = '{kind: B, data: {k: "v"}} # comment\n---\n{metadata: {name: a}, kind: A}'
    assert manifests.differences(before, after, "n") == []
