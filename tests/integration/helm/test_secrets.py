"""`sensitive_values`, the values of a release's Secrets, and files that are encrypted with Ansible Vault."""

import base64
import json
import re

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.integration.helm.helpers import (
    PRINTS_VALUES,
    changes,
    config_map,
    mainly_helm_3,
    mainly_helm_4,
    through_ansible,
    write_chart,
)
from tests.support.playbook import CHECK, DIFF, FAILS, task

SPELLS_IT_OUT = config_map(
    "-spelled",
    url='printf "postgres://app:%s@db" .Values.db.password',
    login='printf "app:%s" .Values.db.password | b64enc',
    loud=".Values.db.password | default `` | upper",
    pin=".Values.db.pin",
    colour=".Values.colour",
)
SECRET = """\
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: {{ .Values.password }}, generated: made-{{ "by-chart" }}, port: {{ .Values.port }} }
"""


def sensitive(word, pin=7351):
    return {"db": {"password": f"mark-{word}<'", "pin": pin}}


def leaks(text):
    logins = [base64.b64encode(f"app:mark-{word}".encode()).decode()[:16] for word in ("one", "two")]
    return re.findall("|".join(["(?i:mark-)", "bWFyay1", r"\b(?:7351|8462)\b", *logins]), text)


@through_ansible
@pytest.mark.both_paths
@mainly_helm_4
def test_sensitive_values_are_deployed_and_shown_nowhere(run, play, release, spy, demo, ns, kube, tmp_path):
    notes = "Log in with {{ .Values.db.password }}"
    write_chart(demo, {"templates/spelled.yaml": SPELLS_IT_OUT, "templates/NOTES.txt": notes, "values.yaml": "db: {}"})
    (tmp_path / "vars.json").write_text(json.dumps({"one": sensitive("one"), "two": sensitive("two", 8462)}))
    watched = spy()
    first = release(sensitive_values="{{ one }}", values={"colour": "red"}, binary_path=watched.path) | DIFF
    second = release(sensitive_values="{{ two }}", values={"colour": "blue"}, binary_path=watched.path) | DIFF
    ran = run(
        {"args": ["-vvv", "-e@vars.json"]},
        install=first,
        again=first,
        rotated=second,
        dropped=release(values={"colour": "blue"}) | CHECK | DIFF,
        back=task("helm_rollback", name="a", namespace=ns),
    )
    assert changes(ran) == {"install", "rotated", "dropped", "back"}
    assert leaks(play.output + json.dumps(vars(ran)) + " ".join(watched.calls)) == []
    assert "+   colour: blue" in play.output
    assert "+   url: postgres://app:******** (after)@db" in play.output
    assert ran.rotated["reason"] == "These values have changed: colour, db.password, db.pin."
    assert json.loads(kube.get("configmap", "a")["data"]["values"]) == {"colour": "red", **sensitive("one")}


@mainly_helm_3
def test_what_a_template_makes_of_a_value_is_in_no_other_diff(run, release, demo, ns, kube):
    write_chart(demo, {"templates/main.yaml": SPELLS_IT_OUT, "values.yaml": "db: {}"})
    unknown = "{apiVersion: example.test/v1, kind: Unknown, metadata: {name: a}}"
    refuses = '{{ if not (hasPrefix "mark" .Values.db.password) }}{{ fail "no" }}{{ end }}'
    for name, text in {"unknown": unknown, "refuses": refuses}.items():
        write_chart(demo.with_name(name), {"templates/main.yaml": SPELLS_IT_OUT, "templates/more.yaml": text})
    whole = {"sensitive_values": sensitive("one"), "diff_format": "yaml"}
    edit = '{"data": {"login": "x", "loud": "x"}}'
    ran = run(
        no_dry_run=release(**whole, chart_ref="./unknown") | CHECK | DIFF,
        no_other_value=release(**whole, chart_ref="./refuses") | CHECK | DIFF,
        install=release(**whole),
        edit=task("ansible.builtin.command", argv=["kubectl", "-n", ns, "patch", "cm/a-spelled", "-p", edit]),
        drift=release(**whole, drift="correct") | DIFF,
        removal=release(state="absent", diff_format="yaml") | DIFF,
    )
    for result in (ran.no_dry_run, ran.no_other_value, ran.drift, ran.removal):
        assert "a-spelled" in json.dumps(result["diff"])
        assert leaks(json.dumps(result)) == []


@mainly_helm_3
def test_sensitive_values_override_all_others(run, release, received, spy):
    watched = spy()
    others = {"values": {"a": {"b.c": "plain", "kept": 1}}, "set_values": [{"value": r"a.b\.c=set,n=1"}]}
    deploy = release(**others, sensitive_values={"a": {"b.c": "mark-one"}}, binary_path=watched.path)
    ran = run(install=deploy, again=deploy, number=release(**others, sensitive_values={"n": 2}) | FAILS)
    assert changes(ran) == {"install"}
    assert received() == {"a": {"b.c": "mark-one", "kept": 1}, "n": 1}
    assert leaks(" ".join(watched.calls)) == []
    assert "for n. Remove it from set_values" in ran.number["msg"]


@mainly_helm_4
def test_an_error_does_not_quote_a_sensitive_value(play, release, demo):
    write_chart(demo, {"templates/main.yaml": '{{ fail (print "no " .Values.db.password) }}'})
    deploy = release(sensitive_values=sensitive("one"))
    checked, failed = play(deploy | CHECK, deploy | FAILS)
    assert "no ********" in failed["msg"]
    assert "no ********" in checked["warnings"][0]
    assert leaks(json.dumps([checked, failed])) == []


@through_ansible
@mainly_helm_3
def test_the_values_of_a_secret_are_registered_but_not_printed(run, play, release, info, demo, tmp_path):
    write_chart(demo, {"templates/main.yaml": SECRET})
    (tmp_path / "vars.json").write_text(json.dumps({"one": "mark-one", "two": "mark-two"}))
    ran = run(
        {"args": ["-vvv", "-e@vars.json"]},
        install=release(values={"password": "{{ one }}", "port": "default"}),
        refused=release(values={"password": "{{ two }}", "port": 5432}) | FAILS,
        described=info(history=True),
        rendered=task("helm_template", chart_ref="./demo", values={"password": "{{ one }}", "port": "default"}),
    )
    assert ran.install["status"]["release_values"]["password"] == "mark-one"
    assert "mark-one" in ran.rendered["stdout"]
    shown = play.output + json.dumps([ran.refused, ran.described["history"]])
    assert "with kind Secret" in ran.refused["msg"] or "Kind=Secret" in ran.refused["msg"]
    assert [line for line in shown.splitlines() if leaks(line)] == []
    assert not re.search("made-by-chart|bWFkZS1ieS1jaGFy", shown)


@through_ansible
@mainly_helm_4
def test_vaulted_files_are_decrypted_or_refused(run, release, received, demo, tmp_path):
    def encrypted(text):
        return VaultLib([("default", VaultSecret(b"key"))]).encrypt(text).decode()

    write_chart(demo, {"templates/main.yaml": PRINTS_VALUES})
    (tmp_path / "key").write_text("key")
    (tmp_path / "whole.yml").write_text(encrypted("a: 1"))
    (tmp_path / "note.txt").write_text(encrypted("a note"))
    (tmp_path / "inline.yml").write_text("a: !vault |\n  " + encrypted("1").replace("\n", "\n  "))
    note = [{"value": "b=note.txt", "value_type": "file"}]
    ran = run(
        {"args": ["--vault-password-file=key"]},
        whole=release(values_files=["whole.yml"]) | FAILS,
        note=release(set_values=note) | FAILS,
        inline=release(values_files=["inline.yml"], remote_src=False) | FAILS,
        decrypted=release(values_files=["whole.yml"], set_values=note, remote_src=False),
    )
    assert "remote_src: false" in ran.whole["msg"]
    assert "remote_src: false" in ran.note["msg"]
    assert "has a !vault value" in ran.inline["msg"]
    assert received() == {"a": 1, "b": "a note"}
