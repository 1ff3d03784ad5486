"""Check mode and `--diff` of the helm module."""

import json
import re

from tests.integration.helm.helpers import (
    changes,
    config_map,
    edit,
    every_helm,
    hook,
    mainly_helm_3,
    mainly_helm_4,
    through_ansible,
    write_chart,
)
from tests.support import objects
from tests.support.playbook import CHECK, DIFF, FAILS, warnings_of

SECRETS = """
apiVersion: v1
kind: Secret
metadata: {name: plain}
stringData: {password: {{ .Values.password }}, fixed: mark-fixed}
---
apiVersion: v1
kind: Secret
metadata: {name: hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
data: {password: {{ b64enc .Values.password }}}
"""


def diff_lines(result, signs):
    return [line for line in result["diff"]["prepared"].splitlines() if line.startswith(tuple(signs))]


def added_names(result):
    section = re.search(r"^Create:\n((  .*\n)+)", result["diff"]["prepared"], re.MULTILINE)[1]
    return [name for line in section.splitlines() for name in line.split(maxsplit=1)[1].split(", ")]


@mainly_helm_3
def test_an_edited_template_is_shown(run, release, demo):
    ran = run(
        install=release() | DIFF,
        edit=edit(demo / "templates/main.yaml", "^data:", r"data:\n  foo: bar"),
        checked=release() | DIFF | CHECK,
        deployed=release() | DIFF,
        again=release() | DIFF,
    )
    assert changes(ran) == {"install", "edit", "checked", "deployed"}
    assert added_names(ran.install) == ["a"]
    assert diff_lines(ran.deployed, "+-") == ["+   foo: bar"]
    assert ran.checked["diff"] == ran.deployed["diff"]
    assert "diff" not in ran.again


@through_ansible
@mainly_helm_4
def test_a_diff_masks_secrets_and_names_the_keys(run, play, release, demo):
    write_chart(demo, {"templates/main.yaml": SECRETS})
    ran = run(
        installed=release(values={"password": "mark-one"}) | DIFF,
        upgraded=release(values={"password": "mark-two"}) | DIFF,
        removed=release(state="absent") | DIFF,
    )
    shown = play.output + json.dumps([result["diff"] for result in vars(ran).values()])
    assert "mark-" not in shown
    assert "bWFyay1" not in shown
    assert diff_lines(ran.upgraded, "+") == ["+   password: '******** (after)'"] * 2
    assert ran.removed["diff"]["prepared"].splitlines()[1:] == ["Delete:", "  Secret plain"]


@mainly_helm_3
def test_after_a_failed_upgrade_the_plan_starts_from_the_deployed_revision(run, release, demo):
    optional = config_map("-dropped", a="1") + "---\n"
    optional += config_map("-kept", "  annotations: {helm.sh/resource-policy: keep}\n", a="1")
    files = {
        "templates/main.yaml": "{{ if not .Values.small }}\n" + optional + "{{ end }}",
        "templates/hook.yaml": config_map("_INVALID", hook("pre-upgrade"), a="1"),
    }
    write_chart(demo, files)
    small = {"values": {"small": True}}
    ran = run(install=release(), failed=release(**small) | FAILS, plan=release(**small) | CHECK | DIFF)
    assert ran.plan["diff"]["prepared"].splitlines()[1:] == ["Delete:", "  ConfigMap a-dropped"]
    assert ran.plan["reason"] == "The release's newest revision is failed."


@mainly_helm_4
def test_a_diff_as_yaml_has_both_sides_of_each_object_with_secrets_masked(run, release, demo):
    write_chart(demo, {"templates/main.yaml": SECRETS})
    ran = run(
        installed=release(values={"password": "mark-one"}),
        upgraded=release(values={"password": "mark-two"}, diff_format="yaml") | CHECK | DIFF,
    )
    sides = [(diff["before"].count("(before)"), diff["after"].count("(after)")) for diff in ran.upgraded["diff"]]
    assert sides == [(1, 1), (1, 1)]
    assert not re.search("mark-|bWFyay1", json.dumps(ran.upgraded["diff"]))


@mainly_helm_4
def test_a_diff_has_only_the_hooks_that_would_run(run, release, demo):
    hooks = {
        "templates/test.yaml": config_map("-test", hook("test"), a="1"),
        "templates/hook.yaml": config_map("-hook", hook("post-install"), a="1"),
    }
    write_chart(demo, hooks)
    ran = run(usual=release() | CHECK | DIFF, without_hooks=release(disable_hook=True) | CHECK | DIFF)
    assert added_names(ran.usual) == ["a", "a-hook"]
    assert added_names(ran.without_hooks) == ["a"]


@mainly_helm_4
def test_check_mode_gives_the_schemas_error_and_a_diff(run, release, demo):
    write_chart(demo, {"values.schema.json": json.dumps({"properties": {"size": {"type": "integer"}}})})
    ran = run(install=release(values={"size": 1}), checked=release(values={"size": "big"}) | CHECK | DIFF)
    assert ran.checked["changed"]
    assert "values don't meet the specifications of the schema" in warnings_of(ran.checked)
    assert "big" in diff_lines(ran.checked, "+")[0]


@every_helm
def test_check_mode_previews_a_first_install_that_brings_its_own_kind(play, release, demo, group, kube):
    widget = {"apiVersion": f"{group}/v1", "kind": "Widget", "metadata": {"name": "w"}}
    write_chart(demo, {"crds/w.yaml": json.dumps(objects.crd(group)), "templates/w.yaml": json.dumps(widget)})
    checked = play.one(release() | CHECK | DIFF)
    assert 'no matches for kind "Widget"' in warnings_of(checked)
    assert added_names(checked) == ["a", "w"]
    assert kube.get("crd", f"widgets.{group}") is None
