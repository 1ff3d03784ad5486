import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.release import manifests, plan
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.secrets import Concealer


def diff(before, after, conceal=None, diff_format=None):
    fields = plan.diff_fields(plan.planned_writes(before, after, "n"), "n", diff_format, conceal or Concealer())
    return fields["diff"]["prepared"] if fields else ""


@pytest.mark.parametrize(
    "shape",
    [
        "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {k: mark-%s}} # mark-comment",
        "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, stringData: {k: mark-%s}}]}",
        "{apiVersion: v1, kind: SecretList, items: [{metadata: {name: s}, data: {k: mark-%s}}]}",
        "{kind: Secret, data: {k: !unknown mark-%s}}",
        "{kind: Secret, stringData: mark-%s}",
    ],
)
@pytest.mark.parametrize("diff_format", [None, "json"])
def test_a_diff_shows_that_a_secret_changed_but_not_to_what(shape, diff_format):
    for before, after in ((shape % 1, shape % 2), ("", shape % 1), (shape % 1, "")):
        text = diff(before, after, diff_format=diff_format)
        assert text
        assert "mark-" not in text
    assert diff(shape % 1, shape % 1) == ""


def test_a_diff_leaves_out_distant_lines_and_unchanged_objects():
    fixed = "apiVersion: v1\nkind: Service\nmetadata: {name: s}\n---\n"
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n"
    middle = "".join(f"  k{number}: x\n" for number in range(9))
    before, after = (f"{fixed}{head}  a: {value}\n{middle}  z: {value}\n" for value in ("old", "new"))
    lines = diff(before, after, diff_format="json").splitlines()
    assert [line for line in lines if not line.startswith("  ")] == [
        *["n, c, ConfigMap (v1) has changed:", "-   a: old", "+   a: new", "-   z: old", "+   z: new"]
    ]
    assert "  ..." in lines
    assert "    k4: x" not in lines


def test_a_plan_names_a_restart_whose_cause_is_masked():
    shape = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {image: mark-%s}}}"
    text = diff(shape % 1, shape % 2, Concealer(["mark-1", "mark-2"]))
    assert ("Restart:\n  Deployment web\n" in text, "mark-" in text) == (True, False)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("x=a<b&'c;", "x=********;"),
        ('{"x":"a\\u003cb\\u0026\'c"}', '{"x":"********"}'),
        ("?x=a%3Cb%26%27c", "?x=********"),
        ("YTxiJidj", "********"),
        ("  line two\n", "  ********\n"),
        ("pin 42 of v1.42 and 421", "pin ******** of v1.42 and 421"),
        (42, "********"),
    ],
)
def test_a_sensitive_text_is_masked_however_it_is_spelled(text, shown):
    assert Concealer(["a<b&'c", "line one\nline two", "42"])(text) == shown


def test_order_layout_and_comments_are_no_difference():
    before = "kind: A\nmetadata:\n  name: a\n---\n# Source: x\n---\n{kind: B, data: {k: 'v'}}"
    after = '{kind: B, data: {k: "v"}} # comment\n---\n{metadata: {name: a}, kind: A}'
    assert manifests.differences(before, after, "n") == []
