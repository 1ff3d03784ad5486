"""`changed` and `--diff` of the helm module."""

import pytest

from tests.integration.modules.helm.helpers import (
    UNSURE,
    changes,
    config_map,
    edit,
    mainly_helm_3,
    mainly_helm_4,
    write_chart,
    write_plugin,
    write_script,
)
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
NOISE = {"random": "randAlphaNum 16", "time": 'now | date "15:04:05"', "revision": ".Release.Revision"}


def test_set_values_count_once(play, release, received):
    with_value = release(set_values=[{"value": "a=1"}])
    results = play(release(), with_value, with_value)
    assert changes(results) == [True, True, False]
    assert results[2]["status"]["revision"] == "2"
    assert received() == {"a": 1}


def test_values_beside_layered_files_count_once(play, release, received, tmp_path):
    (tmp_path / "a.yml").write_text("db: {host: a, port: 1}\nday: 2024-01-02\n")
    (tmp_path / "b.yml").write_text("db: {port: 2}\n")
    files = release(values_files=["a.yml", "b.yml"])
    both = release(values_files=["a.yml", "b.yml"], values={"tag": "v2"})
    reusing = release(reuse_values=True, reset_values=False, values={"x": 1})
    results = play(files, files, both, both, reusing, reusing)
    assert changes(results) == [True, False, True, False, True, False]
    assert results[-1]["status"]["revision"] == "3"
    assert "--reuse-values=True" in results[4]["command"] and "--reset-values" not in results[4]["command"]
    assert received() == {"db": {"host": "a", "port": 2}, "day": "2024-01-02", "tag": "v2", "x": 1}


def test_an_edited_template_is_deployed_and_shown(play, release, demo, kube):
    added = edit(demo / "templates/main.yaml", "^data:", r"data:\n  foo: bar")
    first, _, checked, second, third = play(release() | DIFF, added, release() | DIFF | CHECK, *[release() | DIFF] * 2)
    assert changes([checked, second, third]) == [True, True, False]
    assert "ConfigMap (v1) has been added:" in first["diff"]["prepared"]
    assert checked["diff"] == second["diff"]
    assert [line for line in second["diff"]["prepared"].splitlines() if line[0] in "+-"] == ["+   foo: bar"]
    assert "diff" not in third and not warnings_of(third)
    assert third["status"]["revision"] == "2"
    assert kube.get("configmap", "a")["data"]["foo"] == "bar"


def test_an_unchanged_release_costs_three_calls(play, release, helm, demo, ns, spy):
    helm("install", "a", demo, "--namespace", ns, "--set", "big=1000000,list={1,b},none=null")
    watched = spy()
    values = {"big": 1000000, "list": [1, "b"], "none": None}
    result = play.one(release(binary_path=watched.path, values=values, atomic=True, wait=True))
    assert (result["changed"], result["command"], result["stdout"]) == (False, watched.path, "")
    assert result["status"]["revision"] == "1"
    assert len(watched.calls) == 3


@mainly_helm_4
def test_random_and_time_based_output_is_no_change(play, release, demo):
    template = config_map(**NOISE, first=".Release.IsInstall", text=".Values.text")
    write_chart(demo, {"templates/main.yaml": template, "values.yaml": "text: one"})
    reusing = release(reuse_values=True, reset_values=False, values={"x": 1})
    _, again, _, edited, reused = play(
        release(values={"x": 1}),
        release(values={"x": 1}) | CHECK,
        edit(demo / "values.yaml", "one", "two"),
        release(values={"x": 1}),
        reusing,
    )
    assert changes([again, edited, reused]) == [False, True, False]
    assert len(again["warnings"]) == 1 and UNSURE in warnings_of(again)


@mainly_helm_3
def test_a_password_kept_by_lookup_is_no_change(play, release, demo):
    kept = '(lookup "v1" "ConfigMap" .Release.Namespace "a") | dig "data" "password" (randAlphaNum 16)'
    write_chart(demo, {"templates/main.yaml": config_map(password=kept)})
    again = play(release(), release())[1]
    assert not again["changed"] and not warnings_of(again)


@mainly_helm_3
def test_an_edit_to_a_noisy_subchart_is_told_from_the_noise(play, release, demo, kube):
    # The edit looks just like the step from revision 1 to revision 2.
    sub = write_chart(demo / "charts/sub", {"templates/main.yaml": config_map("-sub", **NOISE, replicas="1")})
    results = play(release(), release(), edit(sub / "templates/main.yaml", "{ 1 ", "{ 2 "), release())
    assert changes([results[1], results[3]]) == [False, True]
    assert kube.get("configmap", "a-sub")["data"]["replicas"] == "2"


@mainly_helm_4
def test_an_edit_to_a_library_chart_is_deployed(play, release, demo, kube):
    helper = {"templates/main.yaml": "", "templates/_lib.tpl": '{{ define "greeting" }}hello{{ end }}'}
    library = write_chart(demo / "charts/lib", helper, type="library")
    write_chart(demo, {"templates/main.yaml": config_map(text='include "greeting" .')})
    assert play(release(), edit(library / "templates/_lib.tpl", "hello", "bye"), release())[2]["changed"]
    assert kube.get("configmap", "a")["data"] == {"text": "bye"}


def test_an_edit_to_a_post_renderer_is_deployed(play, release, helm, major, tmp_path, kube):
    (tmp_path / "renderer").mkdir()
    script = write_script(tmp_path / "renderer/run", "sed 's/^data:/data:\\n  added: one/'")
    if major == "4":
        (tmp_path / "renderer/plugin.yaml").write_text(
            "{apiVersion: v1, type: postrenderer/v1, name: adder, version: 1.0.0, runtime: subprocess,"
            " runtimeConfig: {platformCommand: [{command: '${HELM_PLUGIN_DIR}/run'}]}}"
        )
        helm("plugin", "install", tmp_path / "renderer")
    deploy = release(post_renderer="adder" if major == "4" else str(script))
    results = play(deploy, deploy, edit(script, "one", "two"), deploy)
    assert changes([results[1], results[3]]) == [False, True]
    assert kube.get("configmap", "a")["data"]["added"] == "two"


@mainly_helm_4
def test_a_diff_masks_secrets_and_names_the_keys(play, release, demo):
    write_chart(demo, {"templates/main.yaml": SECRETS})
    results = play(
        release(values={"password": "mark-one"}) | DIFF,
        release(values={"password": "mark-two"}) | DIFF,
        release(state="absent") | DIFF,
    )
    installed, upgraded, removed = (result["diff"]["prepared"] for result in results)
    for text in (installed, upgraded, removed, play.output):
        assert "mark-" not in text and "bWFyay1" not in text
    assert [line for line in upgraded.splitlines() if line[0] == "+"] == ["+   password: '******** (after)'"] * 2
    assert "plain, Secret (v1) has been removed:" in removed


@mainly_helm_3
def test_a_failed_dry_run_does_not_fail_a_release_that_is_in_place(play, release, demo):
    guard = '{{ if .Release.IsUpgrade }}{{ fail "no upgrades" }}{{ end }}'
    write_chart(demo, {"templates/guard.yaml": guard})
    _, same, other = play(release(values={"a": 1}), release(values={"a": 1}), release(values={"a": 2}) | FAILS)
    assert not same["changed"] and "could not render" in warnings_of(same)
    assert "no upgrades" in other["msg"]


@pytest.fixture
def diff_plugin(helm, tmp_path):
    """Stands in for helm-diff, which cannot be downloaded here: it records its arguments and prints `answer`."""

    def install(version, answer):
        script = f'echo "$*" >> {tmp_path}/asked; case "$*" in *--set*) echo "{answer}";; *) echo;; esac'
        helm("plugin", "install", write_plugin(tmp_path / "diff", "diff", version, script))
        return tmp_path / "asked"

    return install


@mainly_helm_4
def test_the_diff_plugin_decides_where_it_is_installed(play, release, diff_plugin):
    asked = diff_plugin("3.14.0", "+   foo: bar")
    _, silent, spoken = play(
        release(),
        release(values={"a": 1}, replace=True) | DIFF,
        release(set_values=[{"value": "a=1"}], reuse_values=True, reset_values=False, chart_version="1.0.0") | DIFF,
    )
    assert not silent["changed"] and "diff" not in silent
    assert spoken["changed"] and spoken["diff"] == {"prepared": "+   foo: bar"}
    first, second = asked.read_text().splitlines()
    assert first.startswith("upgrade a ./demo -f=")
    assert second == "upgrade a ./demo --reset-values=False --version=1.0.0 --reuse-values --set a=1"


def test_an_old_diff_plugin(play, release, diff_plugin, major):
    asked = diff_plugin("3.9.11", "")
    step = release(reset_then_reuse_values=True, reset_values=False)
    result = play(release(), step | FAILS if major == "3" else step)[1]
    if major == "3":
        assert result["msg"] == "reset_then_reuse_values requires helm diff >= 3.9.12, current version is 3.9.11\n"
    else:
        assert not result["changed"] and "requires helm-diff >= 3.14.0" in warnings_of(result)
    assert not asked.exists()
