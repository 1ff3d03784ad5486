"""Values reach the chart as the user gave them, and stay nowhere else."""

import base64
import json
import re
import subprocess

import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart.values import encode
from tests.integration.helm.helpers import changes, mainly_helm_4, through_ansible, write_chart
from tests.support.playbook import FAILS, task

TRICKY = {
    **{"a": "y", "b": "n", "c": "1e3", "sha": "1234e56", "zip": "089", "o": "0o17", "m": {"y": 1}},
    **{"on": "on", "octal": "010", "day": "2024-01-02", "text": "Grüße 日本 😀", "op": "=", "null": "null", "~": "~"},
    **{"numbers": [0, -1, 1000000, 2**53, 0.1, 1.5e22], "empty": [{}, [], ""], "flag": True},
}


def rendered_values(result):
    return json.loads(yaml.safe_load(result["stdout"])["data"]["values"])


def test_types_survive_the_whole_life_of_a_release(play, release, info, demo, kube, received):
    write_chart(
        demo, {"templates/equals.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: e}, data: {op: =}}"}
    )
    first, second, described = play(release(values=TRICKY), release(values=TRICKY), info())
    assert (first["changed"], second["changed"]) == (True, False)
    assert received() == TRICKY
    assert json.dumps(described["status"]["release_values"], sort_keys=True) == json.dumps(TRICKY, sort_keys=True)
    assert described["status"]["manifest"][0]["data"] == {"op": "="}
    assert play.one(release(state="absent"))["changed"]
    assert kube.names("secrets") == []


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(), min_size=40))
@example([chr(code) for code in (*range(0x100), 0x2028, 0x2029, 0xFEFF, 0xFFFD, 0xFFFE, 0xFFFF, 0x10FFFF)])
@example(["<<", "null", "~", "---", "\n---\n", " a ", "a\x85 b", "k" * 5000, "\x01" * 200, '"' * 600, "{{ x }}"])
def test_any_string_survives_as_a_value_and_as_a_key(helm, tmp_path, texts):
    values = {"list": texts, "mapping": dict.fromkeys(texts, 1)}
    chart = write_chart(tmp_path / "echo", {"templates/main.yaml": 'values: "{{ toJson .Values | b64enc }}"'})
    (tmp_path / "values.yml").write_bytes(encode(values))
    printed = yaml.safe_load(helm("template", chart, "--values", tmp_path / "values.yml"))["values"]
    assert json.loads(base64.b64decode(printed)) == values


def test_set_values_with_spaces_quotes_and_backslashes(run, release, received, tmp_path):
    (tmp_path / "note.txt").write_text("from a file")
    items = [
        {"value": "space=hello world"},
        {"value": "quote=it's", "value_type": "string"},
        {"value": r"ann.example\.com/x=1"},
        {"value": 'q="a b"'},
        {"value": r"r=a\\,b"},
        {"value": r"s=a\,b", "value_type": "string"},
        {"value": "one=1 --set two=2"},
        {"value": 'j={"k": [1, "x y"]}', "value_type": "json"},
        {"value": "f=note.txt", "value_type": "file"},
        {"value": "l=a,b", "value_type": "literal"},
        {"value": "e=$GREETING", "value_type": "literal"},
        {"value": "u=$UNSET"},
    ]
    ran = run({"env": {"GREETING": "hi"}}, install=release(set_values=items), again=release(set_values=items))
    assert changes(ran) == {"install"}
    assert received() == {
        **{"space": "hello world", "quote": "it's", "ann": {"example.com/x": 1}, "q": "a b", "r": "a,b", "s": "a,b"},
        **{"one": 1, "two": 2, "j": {"k": [1, "x y"]}, "f": "from a file", "l": "a,b", "e": "$GREETING", "u": "$UNSET"},
    }


def test_paths_are_used_whole(play, release, received, repository, tmp_path):
    write_chart(tmp_path / "my dir", {"v.yml": "a: 1", "x,y.yml": "b: 2"}, name="spaced")
    (tmp_path / "dl").mkdir()
    _, rendered, _ = play(
        release(chart_ref="./my dir", values_files=["my dir/v.yml", "my dir/x,y.yml"]),
        task("helm_template", chart_ref="./my dir", values_files=[f"{repository.url}/index.yaml"]),
        task("helm_pull", chart_ref="demo", repo_url=repository.url, destination="dl 3"),
    )
    assert received() == {"a": 1, "b": 2}
    assert "demo" in rendered_values(rendered)["entries"]
    assert [path.name for path in tmp_path.glob("dl*/*")] == ["demo-v2.0.0.tgz"]
    assert (tmp_path / "dl 3/demo-v2.0.0.tgz").exists()


@mainly_helm_4
def test_values_files_as_people_save_them(play, demo, tmp_path):
    encodings = ["utf-8", "utf-8-sig", "utf-16"]
    for encoding in encodings:
        text = f"# ours\r\n---\r\n{encoding}: |\r\n  Grüße\r\n  日本\r\n"
        (tmp_path / f"{encoding}.yml").write_bytes(text.encode(encoding))
    (tmp_path / "latin.yml").write_bytes("a: Grüße".encode("latin-1"))
    read, refused = play(
        task("helm_template", chart_ref="demo", values_files=[f"{encoding}.yml" for encoding in encodings]),
        task("helm_template", chart_ref="demo", values_files=["latin.yml"]) | FAILS,
    )
    assert rendered_values(read) == dict.fromkeys(encodings, "Grüße\n日本\n")
    assert re.search("latin.yml.*UTF-8", refused["msg"])


@mainly_helm_4
def test_text_that_starts_with_a_dash_is_no_flag(run, release, info, demo, tmp_path):
    write_chart(tmp_path / "--help", name="dashed")
    ran = run(
        rendered=task("helm_template", chart_ref="--help", set_values=[{"value": "--debug=1"}]),
        deploy=release(name="--help") | FAILS,
        pull=task("helm_pull", chart_ref="--help", destination="dl") | FAILS,
        plugin=task("helm_plugin", plugin_path="--version") | FAILS,
        repository=task("helm_repository", name="--help", url="--help") | FAILS,
        described=info(name="--help"),
    )
    assert (rendered_values(ran.rendered), ran.rendered["stderr"]) == ({"--debug": 1}, "")
    assert "release name is invalid" in ran.deploy["msg"]
    for result in (ran.deploy, ran.pull, ran.plugin, ran.repository):
        assert " -- --" in result["command"]
    assert "status" not in ran.described


@through_ansible
@pytest.mark.both_paths
def test_secrets_reach_no_output_argument_or_leftover_file(play, release, spy, cluster, repository, tmp_path):
    kubeconfig = yaml.safe_load(cluster.kubeconfig.read_text())
    kubeconfig["users"].append({"name": "other", "user": {"token": "mark-token"}})
    watched = spy()
    common = {"binary_path": watched.path, "values": {"password": "hunter2"}}
    repository.password = "mark-right"
    with_login = repository.url.replace("//", "//bob:mark-right@")
    spied = {"binary_path": watched.path}
    play(
        task("helm_template", chart_ref="./demo", **common),
        release(kubeconfig=kubeconfig, api_key="mark-key", chart_ref="./missing", **common) | FAILS,
        task(
            "helm_repository",
            name="p",
            url=repository.url,
            username="bob",
            password="mark-no",
            binary_path=watched.path,
        )
        | FAILS,
        task("helm_pull", chart_ref="demo", repo_url=with_login.replace("right", "'url"), destination="dl", **spied)
        | FAILS,
        task(
            "helm_pull",
            chart_ref="demo",
            repo_url=repository.url,
            username="bob",
            password="mark-right",
            destination="dl",
            **spied,
        ),
        release(chart_ref=f"{with_login}/demo-1.0.0.tgz", values_files=[f"{with_login}/index.yaml"], **spied),
        task("helm_template", chart_ref="demo", chart_repo_url=with_login, **spied),
        args=["-vvvv", "--diff"],
    )
    # From 2.19, Ansible itself quotes the numbered lines of the playbook around a failed task.
    printed = [line for line in play.output.splitlines() if not re.match(r" *\d+ ", line)]
    assert "mark-" not in "\n".join(printed)
    assert not re.search("mark-|hunter2", "\n".join(watched.calls))
    left = subprocess.run(
        ["grep", "-rlE", "mark-|hunter2", "home", "tmp"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (left.returncode, left.stdout) == (1, "")
