"""When the helm module is changed, and what it warns of. test_generated_charts.py tries the combinations."""

import re

import pytest

from tests.integration.helm.helpers import (
    UNSURE,
    changes,
    config_map,
    edit,
    every_helm,
    hook,
    mainly_helm_3,
    mainly_helm_4,
    write_chart,
    write_plugin,
    write_post_renderer,
)
from tests.support.playbook import CHECK, DIFF, FAILS, command, warnings_of

RANDOM = "randAlphaNum 16"
REUSE = {"reuse_values": True, "reset_values": False}
REFUSES_UPGRADES = '{{ if .Release.IsUpgrade }}{{ fail "no upgrades" }}{{ end }}'


@pytest.fixture
def noisy_subchart(demo):
    """The template of a subchart that prints random text beside the word `one`."""
    template = config_map("-sub", random=RANDOM, word='"one"')
    return write_chart(demo / "charts/sub", {"templates/main.yaml": template}) / "templates/main.yaml"


@pytest.fixture
def post_renderer(helm, major, tmp_path):
    """Call it with a shell script to get the value of the option. The script lies in renderer/run."""

    def install(script):
        program = write_post_renderer(tmp_path / "renderer", script)
        if major != "4":
            return str(program)
        helm("plugin", "install", program.parent)
        return "renderer"

    return install


@mainly_helm_4
def test_values_beside_layered_files_count_once(run, release, received, tmp_path):
    (tmp_path / "a.yml").write_text("db: {host: a, port: 1}\nday: 2024-01-02\n")
    (tmp_path / "b.yml").write_text("db: {port: 2}\n")
    files = release(values_files=["a.yml", "b.yml"])
    both = release(values_files=["a.yml", "b.yml"], values={"tag": "v2"})
    reusing = release(**REUSE, values={"x": 1})
    ran = run(files=files, files_again=files, both=both, both_again=both, reusing=reusing, reusing_again=reusing)
    assert changes(ran) == {"files", "both", "reusing"}
    assert "--reuse-values=True" in ran.reusing["command"]
    assert "--reset-values" not in ran.reusing["command"]
    assert received() == {"db": {"host": "a", "port": 2}, "day": "2024-01-02", "tag": "v2", "x": 1}


@every_helm
def test_a_null_under_reuse_values_takes_effect_in_one_revision(run, release, demo, received):
    write_chart(demo, {"values.yaml": "limits: {cpu: 1, memory: 1}"})
    removal = release(**REUSE, values={"limits": {"cpu": None}})
    ran = run(install=release(values={"limits": {"cpu": 2}, "kept": 1}), removal=removal, again=removal)
    assert changes(ran) == {"install", "removal"}
    assert received() == {"limits": {"memory": 1}, "kept": 1}


def test_an_unchanged_release_without_a_record_costs_three_calls(play, release, helm, demo, ns, spy):
    helm("install", "a", demo, "--namespace", ns, "--set", "big=1000000,list={1,b},none=null")
    watched = spy()
    values = {"big": 1000000, "list": [1, "b"], "none": None}
    result = play.one(release(binary_path=watched.path, values=values, atomic=True, wait=True))
    assert (result["changed"], result["command"], result["stdout"]) == (False, watched.path, "")
    assert len(watched.calls) == 3


@mainly_helm_4
def test_an_unchanged_release_with_a_record_is_not_rendered(run, release, spy):
    watched = spy()
    ran = run(install=release(values={"a": 1}), again=release(values={"a": 1}, binary_path=watched.path))
    assert changes(ran) == {"install"}
    assert sorted(call.split()[0] for call in watched.calls) == ["get", "plugin"]


@mainly_helm_3
def test_without_a_record_the_warning_names_the_object_and_the_way_out(run, release, helm, demo, ns, noisy_subchart):
    helm("install", "a", demo, "--namespace", ns)
    ran = run(unsure=release(), always=release(upgrade="always"), recorded=release())
    assert changes(ran) == {"always"}
    reference_text, advice = ran.unsure["warnings"]
    assert UNSURE in str(reference_text)
    assert re.search(f"now: {ns}, a-sub, ConfigMap \\(v1\\)\\. .*upgrade: always.*post_renderer_inputs", str(advice))
    assert "--force" not in ran.always["command"]
    assert warnings_of(ran.recorded) == ""


@mainly_helm_4
def test_a_record_does_not_speak_for_a_revision_that_another_tool_made(run, release, helm, ns, demo, kube):
    template = write_chart(demo / "charts/sub", {"templates/main.yaml": config_map("-sub", word='"one"')})
    ran = run(
        install=release(),
        edit=edit(template / "templates/main.yaml", "one", "two"),
        by_hand=command(helm.path, "upgrade", "a", demo, "--namespace", ns),
        undo=edit(template / "templates/main.yaml", "two", "one"),
        restore=release(),
    )
    assert ran.restore["changed"]
    assert kube.get("configmap", "a-sub")["data"] == {"word": "one"}


@every_helm
def test_all_of_chart_yaml_counts(run, release, helm, demo, ns):
    described = {"keywords": ["k"], "annotations": {"a": "b"}, "maintainers": [{"name": "one"}], "deprecated": True}
    write_chart(demo, **described)
    helm("install", "a", demo, "--namespace", ns)
    ran = run(same=release(), edit=edit(demo / "Chart.yaml", "name: one", "name: two"), edited=release() | CHECK)
    assert changes(ran) == {"edit", "edited"}


@mainly_helm_3
def test_quoting_an_app_version_that_looks_like_a_number_is_an_edit(run, release, demo):
    (demo / "Chart.yaml").write_text("apiVersion: v2\nname: demo\nversion: 1.0.0\nappVersion: 1234e5\n")
    ran = run(install=release(), edit=edit(demo / "Chart.yaml", "1234e5", '"1234e5"'), edited=release())
    assert ran.edited["status"]["app_version"] == "1234e5"


@mainly_helm_4
def test_a_test_hook_with_a_random_name_causes_no_warning(play, release, helm, demo, ns):
    write_chart(demo, {"templates/test.yaml": config_map("-{{ randAlpha 5 | lower }}", hook("test"), a="1")})
    helm("install", "a", demo, "--namespace", ns)
    result = play.one(release())
    assert (result["changed"], warnings_of(result)) == (False, "")


def test_listed_inputs_of_a_post_renderer_count_but_not_what_it_writes(run, release, post_renderer, kube, tmp_path):
    (tmp_path / "overlay").mkdir()
    (tmp_path / "overlay/word").write_text("one")
    write_chart(tmp_path / "demo", {"templates/main.yaml": config_map(random=RANDOM)})
    script = f'cd {tmp_path}/overlay; cat > all.yaml; sed "s/^data:/data:\\n  added: $(cat word)/" all.yaml'
    deploy = release(post_renderer=post_renderer(script), post_renderer_inputs=["overlay"])
    ran = run(install=deploy, same=deploy, edit=edit(tmp_path / "overlay/word", "one", "two"), edited=deploy)
    assert changes(ran) == {"install", "edit", "edited"}
    assert warnings_of(ran.same) == ""
    assert kube.get("configmap", "a")["data"]["added"] == "two"


@mainly_helm_3
def test_a_post_renderer_that_prints_the_time_is_no_change(run, release, post_renderer):
    deploy = release(post_renderer=post_renderer('sed "s/^data:/data:\\n  at: t$(date +%s)/"'))
    ran = run(install=deploy, wait=command("sleep", "1"), again=deploy)
    assert not ran.again["changed"]
    assert ", a, ConfigMap" in warnings_of(ran.again)


@mainly_helm_3
def test_options_that_cannot_be_followed_are_refused(run, release):
    ran = run(
        missing=release(post_renderer="cat", post_renderer_inputs=["gone"]) | FAILS,
        empty=release(post_renderer="cat", post_renderer_inputs=[""]) | FAILS,
        alone=release(post_renderer_inputs=["demo"]) | FAILS,
        forced=release(upgrade="never", force=True) | FAILS,
    )
    assert ran.missing["msg"] == "post_renderer_inputs: No such file or directory: gone"
    assert ran.empty["msg"] == "An item of post_renderer_inputs must not be empty"
    assert "post_renderer is not set" in ran.alone["msg"]
    assert "cannot be used with upgrade=never" in ran.forced["msg"]


@mainly_helm_4
def test_upgrade_never_only_installs(run, release, demo, received):
    invalid = "{{ if .Values.broken }}{apiVersion: v1, kind: ConfigMap, metadata: {name: NOT_VALID}}{{ end }}"
    write_chart(demo, {"templates/invalid.yaml": invalid})
    ran = run(
        failed_install=release(upgrade="never", values={"broken": True}) | FAILS,
        retry=release(upgrade="never", values={"a": 1}),
        other_values=release(upgrade="never", values={"a": 2}),
        failed_upgrade=release(values={"broken": True}) | FAILS,
        after_failure=release(upgrade="never"),
    )
    assert changes(ran) == {"retry"}
    assert ran.other_values["status"]["release_values"] == {"a": 1}
    assert "The release a is failed" in warnings_of(ran.after_failure)


@every_helm
def test_a_failed_dry_run_hides_no_change_and_fails_no_identical_task(run, release, helm, demo, ns):
    write_chart(demo, {"templates/guard.yaml": REFUSES_UPGRADES, "values.yaml": "{word: one, flag: y}"})
    helm("install", "a", demo, "--namespace", ns, "--set", "a=1")
    ran = run(
        same=release(set_values=[{"value": "a=1"}]),
        other_values=release(set_values=[{"value": "a=2"}]) | FAILS,
        edit=edit(demo / "templates/main.yaml", "toJson", "toYaml"),
        edited=release(values={"a": 1}) | FAILS,
    )
    assert not ran.same["changed"]
    assert re.search("could not render.*no upgrades", warnings_of(ran.same))
    assert "no upgrades" in ran.other_values["msg"]
    assert "no upgrades" in ran.edited["msg"]


@mainly_helm_3
def test_a_default_value_that_breaks_the_dry_run_gives_helms_error(run, release, helm, demo, ns):
    write_chart(demo, {"values.yaml": "size: 1", "values.schema.json": '{"properties": {"size": {"maximum": 1}}}'})
    helm("install", "a", demo, "--namespace", ns)
    ran = run(edit=edit(demo / "values.yaml", "1", "2"), edited=release() | FAILS)
    assert "values don't meet the specifications of the schema" in ran.edited["msg"]


@pytest.mark.parametrize("major", ["3.9"])
def test_a_template_that_extends_the_reused_defaults_is_no_change(run, release, demo):
    extends = '(set .Values.app "args" (append .Values.app.args "more")).args'
    write_chart(demo, {"values.yaml": "app: {args: []}", "templates/main.yaml": config_map(args=extends)})
    assert changes(run(install=release(**REUSE), again=release(**REUSE))) == {"install"}


@pytest.fixture
def diff_plugin(helm, tmp_path):
    """Stands in for helm-diff, which no package registry has: it records its arguments and prints `answer`."""

    def install(version, answer):
        script = f'echo "$*" >> {tmp_path}/asked; case "$*" in *--set*) echo "{answer}";; *) echo;; esac'
        helm("plugin", "install", write_plugin(tmp_path / "diff", "diff", version, script))
        return tmp_path / "asked"

    return install


@mainly_helm_4
def test_the_diff_plugin_decides_where_it_has_the_flags(run, release, diff_plugin):
    asked = diff_plugin("3.14.0", "+   foo: bar")
    ran = run(
        install=release(),
        silent=release(values={"a": 1}, replace=True) | DIFF,
        spoken=release(set_values=[{"value": "a=1"}], **REUSE, chart_version="1.0.0", take_ownership=True) | DIFF,
        plain_http=release(values={"a": 2}, plain_http=True) | CHECK,
    )
    assert changes(ran) == {"install", "spoken", "plain_http"}
    assert "diff" not in ran.silent
    assert ran.spoken["diff"] == {"prepared": "+   foo: bar"}
    silent, spoken = asked.read_text().splitlines()
    assert silent.startswith("upgrade a ./demo -f=")
    assert spoken == "upgrade a ./demo --reset-values=False --version=1.0.0 --reuse-values --take-ownership --set a=1"


@pytest.mark.parametrize("major", ["3"])
def test_an_old_diff_plugin_is_not_given_flags_that_it_lacks(run, release, diff_plugin):
    asked = diff_plugin("3.9.11", "")
    ran = run(
        install=release(),
        reusing=release(reset_then_reuse_values=True, reset_values=False) | FAILS,
        adopting=release(take_ownership=True),
    )
    assert ran.reusing["msg"] == "reset_then_reuse_values requires helm diff >= 3.9.12, current version is 3.9.11\n"
    assert not ran.adopting["changed"]
    assert not asked.exists()


@pytest.mark.parametrize("major", ["4"])
def test_a_diff_plugin_that_is_too_old_for_helm_4_is_passed_over(run, release, diff_plugin):
    asked = diff_plugin("3.9.11", "")
    ran = run(install=release(), again=release())
    assert not ran.again["changed"]
    assert "requires helm-diff >= 3.14.0" in warnings_of(ran.again)
    assert not asked.exists()
