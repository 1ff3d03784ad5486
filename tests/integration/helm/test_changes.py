"""When the helm module is changed, and why. test_generated_histories.py tries the combinations."""

import re

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart.content import read_chart
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.record import chart_digest
from tests.integration.helm.generated import ONLY_ONCE
from tests.integration.helm.helpers import (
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
from tests.support.playbook import CHECK, FAILS, command, task, warnings_of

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
    assert ran.both["reason"] == "These values have changed: tag."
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


@mainly_helm_3
def test_reset_values_does_not_drop_what_the_task_asks_to_reuse(run, release, received):
    ran = run(
        install=release(reuse_values=True, values={"db": {"size": 9}}),
        losing=release(reuse_values=True, values={"tag": 2}) | FAILS,
        losing_too=release(reset_then_reuse_values=True) | FAILS,
        complete=release(reuse_values=True, values={"db": {"size": 8}, "tag": 2}),
    )
    assert changes(ran) == {"install", "complete"}
    for refused in (ran.losing, ran.losing_too):
        assert "the release a would lose db" in refused["msg"]
    assert received() == {"db": {"size": 8}, "tag": 2}


def test_an_unchanged_release_without_a_record_costs_two_calls(play, release, helm, demo, ns, spy):
    helm("install", "a", demo, "--namespace", ns, "--set", "big=1000000,list={1,b},none=null")
    watched = spy()
    values = {"big": 1000000, "list": [1, "b"], "none": None}
    result = play.one(release(binary_path=watched.path, values=values, atomic=True, wait=True))
    assert (result["changed"], result["command"], result["stdout"]) == (False, watched.path, "")
    assert len(watched.calls) == 2


@mainly_helm_4
def test_an_unchanged_release_with_a_record_is_not_rendered(run, release, spy):
    watched = spy()
    ran = run(install=release(values={"a": 1}), again=release(values={"a": 1}, binary_path=watched.path))
    assert changes(ran) == {"install"}
    assert sorted(call.split()[0] for call in watched.calls) == ["get"]


@mainly_helm_3
def test_a_null_takes_effect_although_reuse_values_has_kept_older_defaults(run, release, demo, received):
    write_chart(demo, {"values.yaml": "word: one"})
    removal = release(**REUSE, values={"limits": {"cpu": None}})
    ran = run(
        install=release(values={"limits": {"cpu": 2, "memory": 1}}),
        edit=edit(demo / "values.yaml", "one", "two"),
        removal=removal,
        again=removal,
    )
    assert not ran.again["changed"]
    assert received() == {"limits": {"memory": 1}, "word": "one"}


@mainly_helm_4
def test_new_defaults_are_deployed_once_the_task_stops_reusing_the_old(run, release, demo, received):
    write_chart(demo, {"values.yaml": "word: one"})
    ran = run(install=release(), edit=edit(demo / "values.yaml", "one", "two"), reusing=release(**REUSE), own=release())
    assert ran.own["reason"] == "These files of the chart have changed: values.yaml."
    assert received() == {"word": "two"}


@mainly_helm_3
def test_without_a_record_noise_is_no_change_and_an_edit_beside_it_is(run, release, helm, demo, ns, noisy_subchart):
    helm("install", "a", demo, "--namespace", ns)
    ran = run(same=release(), edit=edit(noisy_subchart, "one", "two"), edited=release(), again=release())
    assert changes(ran) == {"edit", "edited"}
    assert ran.edited["reason"].startswith("These objects render differently now: ConfigMap a-sub.")
    assert not any(map(warnings_of, vars(ran).values()))


@mainly_helm_4
@pytest.mark.parametrize(
    ("template", "harm"),
    [
        (ONLY_ONCE, "delete the Secret a-once"),
        (
            "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: r{{ .Release.Revision }} } }",
            "change the Secret s",
        ),
    ],
    ids=["deletion", "secret"],
)
def test_without_a_record_a_harmful_upgrade_is_refused(run, release, helm, demo, ns, template, harm):
    write_chart(demo / "charts/sub", {"templates/main.yaml": template})
    helm("install", "a", demo, "--namespace", ns)
    ran = run(checked=release() | CHECK | FAILS, refused=release() | FAILS, left=release(upgrade="never"))
    assert ran.checked["msg"] == ran.refused["msg"]
    assert re.search(f"an upgrade would {harm}\\. .*'upgrade: always'.*'upgrade: never'", ran.refused["msg"])
    assert ran.left["status"]["revision"] == "1"


@mainly_helm_3
def test_a_chart_without_subcharts_needs_no_record(play, release, helm, demo, ns):
    noise = config_map(revision=".Release.Revision", day='now | date "2006-01-02"', first=".Release.IsInstall")
    write_chart(demo, {"templates/main.yaml": noise, "templates/once.yaml": ONLY_ONCE})
    helm("install", "a", demo, "--namespace", ns)
    result = play.one(release())
    assert (result["changed"], warnings_of(result)) == (False, "")


@mainly_helm_4
def test_a_record_in_format_v1_causes_no_upgrade(run, release, helm, demo, ns, empty_repository):
    """Without a record, this subchart would be upgraded."""
    subchart = write_chart(demo / "charts/sub", {"templates/main.yaml": config_map("-sub", n=".Release.Revision")})
    helm("package", demo, "--destination", empty_repository.directory)
    helm("repo", "index", empty_repository.directory)
    for name, digest in {"a": chart_digest(read_chart(str(demo))), "b": "none"}.items():
        helm("install", name, demo, "--namespace", ns, f"--labels=kubernetes.core/inputs=v1.1.{digest}.none")
    ran = run(
        local=release(),
        published=release(name="b", chart_ref="demo", chart_repo_url=empty_repository.url),
        edit=edit(subchart / "templates/main.yaml", "n:", "m:"),
        edited=release() | CHECK,
        patched_copy=release(name="b") | CHECK,
    )
    assert changes(ran) == {"edit", "edited", "patched_copy"}
    assert ran.edited["reason"] == "A subchart has changed."


@every_helm
def test_a_record_holds_across_rollbacks(run, release, demo, ns):
    write_chart(demo / "charts/sub", {"templates/main.yaml": config_map("-sub", n=".Release.Revision")})
    ran = run(
        install=release(),
        second=release(values={"a": 1}),
        back=task("helm_rollback", name="a", namespace=ns, to_revision=1),
        fourth=release(values={"a": 2}),
        back_to_the_rollback=task("helm_rollback", name="a", namespace=ns, to_revision=3),
        same=release(),
    )
    assert (ran.same["changed"], ran.same["status"]["revision"]) == (False, "5")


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
def test_a_test_hook_with_a_random_name_is_no_change(play, release, helm, demo, ns):
    write_chart(
        demo / "charts/sub",
        {
            "templates/main.yaml": "",
            "templates/test.yaml": config_map("-{{ randAlpha 5 | lower }}", hook("test"), a="1"),
        },
    )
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
    assert (ran.again["changed"], warnings_of(ran.again)) == (False, "")


@mainly_helm_3
def test_a_guess_does_not_bring_back_a_secret_that_lookup_hides(run, release, demo, kube, post_renderer):
    write_chart(demo, {"templates/once.yaml": ONLY_ONCE})
    unchanging = post_renderer("cat")
    second = release(post_renderer=unchanging, values={"round": 2})
    ran = run(install=release(post_renderer=unchanging), upgrade=second, again=second | FAILS)
    assert "an upgrade would create the Secret a-once" in ran.again["msg"]
    assert not kube.get("secret", "a-once")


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
    assert changes(ran) == {"failed_install", "retry", "failed_upgrade"}
    assert ran.other_values["status"]["release_values"] == {"a": 1}
    assert "The release a stays failed" in warnings_of(ran.after_failure)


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
    assert (ran.same["changed"], warnings_of(ran.same)) == (False, "")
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


@mainly_helm_4
def test_helm_diff_is_not_consulted(run, release, helm, tmp_path):
    helm("plugin", "install", write_plugin(tmp_path / "diff", "diff", "3.14.0", f"touch {tmp_path}/asked; echo + a"))
    assert changes(run(install=release(), again=release())) == {"install"}
    assert not (tmp_path / "asked").exists()
