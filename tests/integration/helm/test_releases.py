"""helm_releases. Its refusals and its order are unit tables, and the interruptions have their own file."""

import json

import pytest

from devel import programs
from tests.integration.helm.helpers import PRINTS_VALUES, config_map, write_chart, write_script
from tests.support.playbook import CHECK, DIFF, FAILS, task, warnings_of
from tests.support.stage import open_stage

MARK = "m4rked"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: {{ .Release.Name }}}\nstringData: {a: {{ .Values.key }}}\n"
# Logs the start and the end of each write. Neither of the two databases is installed before the other has started.
WRAPPER = """\
case "$*" in
*--dry-run*) exec helm "$@" ;;
*upgrade*|*install*) name=$(echo "$*" | grep -Eow 'db[12]|web|bad|later' | head -1) ;;
*) exec helm "$@" ;;
esac
echo "start $name" >>log
case $name in db?) for n in $(seq 300); do [ $(grep -c 'start db' log) -ge 2 ] && break; sleep 0.1; done ;; esac
helm "$@"
status=$?
echo "end $name" >>log
exit $status
"""


@pytest.fixture(scope="module")
def box(cluster, tmp_path_factory):
    with open_stage(cluster, tmp_path_factory.mktemp("stage"), tools=[programs.helm("4")]) as box:
        yield box


@pytest.fixture(scope="module")
def results(box):
    write_chart(box.directory / "demo", {"templates/main.yaml": PRINTS_VALUES})
    write_chart(box.directory / "files/found")
    write_chart(box.directory / "private", {"templates/main.yaml": SECRET})
    write_chart(box.directory / "broken", {"templates/main.yaml": config_map(a='fail (print "no " .Values.key)')})
    (box.directory / "files/values.yml").write_text("a: from a file\n")
    wrapper = write_script(box.directory / "wrapper", WRAPPER)
    shop = [{"name": "web", "needs": ["db1", f"{box.ns}/db2"], "values": {"a": 1}}, {"name": "db1"}, {"name": "db2"}]

    def releases(items, **defaults):
        return task("helm_releases", releases=items, defaults={"namespace": box.ns, "chart_ref": "./demo", **defaults})

    def take_log():
        return task("ansible.builtin.shell", cmd="cat log; rm log")

    private = {"sensitive_values": {"key": f"{MARK}-value"}}
    mixed = [
        {"name": "bad", "chart_ref": "./broken", **private},
        {"name": "later", "needs": ["bad"]},
        {"name": "last", "needs": ["later"]},
        {"name": "fine", "chart_ref": "./private", **private},
        {"name": "pulled", "chart_repo_url": f"http://me:{MARK}-url@127.0.0.1:1", "chart_ref": "none"},
    ]
    from_controller = {"name": "found", "chart_ref": "found", "values_files": ["values.yml"], "remote_src": False}
    return box.play.named(
        {
            "plan": releases(shop) | CHECK | DIFF,
            "refused": releases([*shop, {"name": "typo", "wiat": True}]) | FAILS,
            "before": box.kubectl("get", "secrets,configmaps", "--output=name"),
            "install": releases(shop, binary_path=wrapper),
            "install log": take_log(),
            "again": releases(shop) | DIFF,
            "failure": releases(mixed) | FAILS | DIFF,
            "files": releases([from_controller, {"name": "db1"}]),
            "remove": releases(shop, binary_path=wrapper, state="absent"),
            "remove log": take_log(),
            "nothing": releases([]),
        },
        module_defaults={"group/kubernetes.core.helm": {"kubeconfig": box.play.environment["KUBECONFIG"]}},
        env={"KUBECONFIG": "/nonexistent"},
    )


def by_name(result):
    return {entry["name"]: entry for entry in result["releases"]}


def test_what_is_a_change(results):
    names = ("plan", "install", "again", "failure", "remove", "nothing")
    assert [results[name]["changed"] for name in names] == [True, True, False, True, True, False]


def test_neither_a_plan_nor_a_refused_task_writes(results):
    assert "helm has no option wiat" in results["refused"]["msg"]
    assert set(results["before"]["stdout_lines"]) <= {"configmap/kube-root-ca.crt"}


def test_there_is_one_plan_with_the_summaries_first(results, box):
    plan = results["plan"]["diff"]["prepared"]
    summaries = plan.partition("\n\n")[0]
    assert [line for line in summaries.splitlines() if line.startswith("Release")] == [
        f"Release {box.ns}/{name}:" for name in ("web", "db1", "db2")
    ]
    assert '{"a":1}' in plan
    assert "diff" not in results["again"]


def test_releases_run_side_by_side_and_after_their_needs(results):
    steps = results["install log"]["stdout_lines"]
    assert (set(steps[:2]), steps[4:]) == ({"start db1", "start db2"}, ["start web", "end web"])


def test_removals_go_in_reverse(results):
    assert results["remove log"]["stdout_lines"][:2] == ["start web", "end web"]


def test_each_entry_is_a_result_of_helm(results):
    web = by_name(results["install"])["web"]
    assert (web["status"]["status"], web["status"]["release_values"]) == ("deployed", {"a": 1})
    assert (warnings_of(results["install"]), results["install"].get("deprecations")) == ("", None)


def test_a_failure_skips_only_those_that_need_it(results, box):
    entries, lines = by_name(results["failure"]), results["failure"]["msg"].splitlines()
    assert {name: entry.get("skipped") for name, entry in entries.items() if "msg" in entry} == {
        "bad": None,
        "later": True,
        "last": True,
        "pulled": None,
    }
    assert lines[0] == "4 of 5 releases did not reach their state."
    assert [line.partition(":")[0] for line in lines[1:]] == [f"{box.ns}/{name}" for name in entries if name != "fine"]
    assert entries["fine"]["changed"]
    assert box.kube.get("secret", "fine")


def test_secrets_inside_items_are_hidden(results, box):
    assert MARK not in json.dumps(results["failure"])
    # Ansible itself quotes the playbook's lines around a task that has failed.
    assert [line for line in box.play.output.splitlines() if MARK in line and not line.split()[0].isdecimal()] == []


def test_an_item_may_take_its_files_from_the_controller(results, box):
    assert json.loads(box.kube.get("configmap", "found")["data"]["values"]) == {"a": "from a file"}
