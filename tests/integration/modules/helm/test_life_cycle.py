"""Installing, upgrading, failing and removing a release, and what helm_info says on the way."""

import base64
import gzip
import json
import shutil

import pytest

from devel.workspace import CHECKOUT
from tests.integration.modules.helm.helpers import (
    changes,
    config_map,
    mainly_helm_3,
    mainly_helm_4,
    snapshot,
    write_chart,
)
from tests.support import objects
from tests.support.playbook import CHECK, FAILS, command, task, warnings_of

# The server refuses the port when it is applied; a dry run does not notice.
BREAKABLE = """
{{ if .Values.broken }}
{apiVersion: v1, kind: Service, metadata: {name: broken}, spec: {ports: [{port: 99999}]}}
{{ end }}
"""
HOOK = config_map("-hook", "  annotations: {helm.sh/hook: post-install}\n", a="1")


@pytest.mark.both_paths
@mainly_helm_4
def test_results_agree_with_helm(play, release, info, demo, helm, ns):
    files = {"templates/hook.yaml": HOOK, "templates/NOTES.txt": "Enjoy", "values.yaml": "default: 1"}
    write_chart(demo, files, version="1.0.0+build", appVersion="1.10")
    checked, installed, rechecked, described = play(
        release(values={"a": 1}) | CHECK, release(values={"a": 1}), release() | CHECK, info(get_all_values=True)
    )
    (row,) = json.loads(helm("list", "--namespace", ns, "--output=json"))
    status = {**row, "values": {"a": 1}, "release_values": {"a": 1}}
    assert changes([checked, installed, rechecked, described]) == [True, True, True, False]
    assert checked["status"] == {key: {"current": {}, "declared": {}} for key in ("values", "release_values")}
    assert installed["status"] == status and row["revision"] == "1"
    assert installed["command"].startswith(f"{helm.path} upgrade -i --reset-values -f=")
    assert "STATUS: deployed" in installed["stdout_lines"]
    assert rechecked["status"]["values"] == {"current": {"a": 1}, "declared": status}
    details = described["status"]
    assert details["release_values"] == {"a": 1, "default": 1}
    assert details["notes"] == helm("get", "notes", "a", "--namespace", ns) == "NOTES:\nEnjoy\n"
    assert [each["metadata"]["name"] for each in details["manifest"] + details["hooks"]] == ["a", "a-hook"]
    assert "'status.values' return value is deprecated" in play.output


@mainly_helm_3
def test_failures_name_their_cause(play, release, info, ns):
    no_binary, no_chart, no_namespace, no_context = play(
        release(binary_path="/nonexistent/helm") | FAILS,
        release(chart_ref="./missing") | CHECK | FAILS,
        release(namespace=f"{ns}-missing") | FAILS,
        info(context="does-not-exist", validate_certs=True) | FAILS,
    )
    assert "No such file or directory: '/nonexistent/helm'" in no_binary["msg"]
    assert 'path "./missing" not found' in no_chart["msg"]
    assert f'Error: create: failed to create: namespaces "{ns}-missing" not found' in no_namespace["stderr"]
    assert no_namespace["msg"].startswith("Failure when executing Helm command. Exited 1.\nstdout: ")
    assert no_namespace["command"].endswith("upgrade -i --reset-values a ./demo")
    assert 'context "does-not-exist" does not exist' in no_context["stderr"]


def test_failed_upgrades(play, release, info, demo, major):
    write_chart(demo, {"templates/service.yaml": BREAKABLE})
    _, _, failed, forced, retried, atomic, rolled_back, superseded = play(
        release(),
        release(values={"broken": True}) | FAILS,
        info(release_state=["all"]),
        release(force=True) | CHECK,
        release(),
        release(values={"broken": True}, atomic=True, timeout="30s") | FAILS,
        info(),
        info(release_state=["superseded"]),
    )
    assert failed["status"]["status"] == "failed"
    assert {"3": " --force ", "4": " --server-side=false --force-replace "}[major] in forced["command"]
    assert retried["changed"] and retried["status"]["status"] == "deployed"
    assert {"3": "--atomic", "4": "--rollback-on-failure"}[major] in atomic["command"]
    assert [rolled_back["status"][key] for key in ("status", "revision", "values")] == ["deployed", "5", {}]
    assert superseded["status"]["status"] == "superseded"


def test_a_pending_release(play, release, info, demo, helm, ns, kube, major):
    helm("install", "a", demo, "--namespace", ns)
    secret = kube.get("secret", "sh.helm.release.v1.a.v1")
    record = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(secret["data"]["release"]))))
    record["info"]["status"] = secret["metadata"]["labels"]["status"] = "pending-install"
    secret["data"]["release"] = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(record).encode()))).decode()
    kube("replace", "--filename=-", stdin=json.dumps(secret))
    by_default, asked_for, blocked, removed = play(
        info(), info(release_state=["pending", "nonsense"]), release() | FAILS, release(state="absent")
    )
    assert ("status" in by_default) == (major == "4")
    assert asked_for["status"]["status"] == "pending-install"
    assert "another operation (install/upgrade/rollback) is in progress" in blocked["msg"]
    assert removed["changed"] and removed["status"] is None


def test_kept_history_is_hidden_and_can_be_purged(play, release, info, kube):
    keep, purge = release(state="absent", purge=False), release(state="absent")
    _, *results = play(release(), keep, keep, info(), info(release_state=["all"]), purge | CHECK, purge, purge)
    assert changes(results) == [True, False, False, False, True, True, False]
    assert "status" not in results[2]
    assert results[0]["status"]["status"] == results[3]["status"]["status"] == "uninstalled"
    assert kube.names("secrets") == []


def test_removal_honours_the_timeout(play, release, demo, kube):
    write_chart(demo, {"templates/main.yaml": config_map("", "  finalizers: [example.test/never]\n", a="1")})
    try:
        stuck = play(release(), release(state="absent", wait=True, timeout="1s") | FAILS)[1]
    finally:
        kube("patch", "configmap", "a", "--type=merge", '--patch={"metadata": {"finalizers": null}}')
    assert stuck["command"].endswith("uninstall --wait --timeout 1s a")
    assert "deadline exceeded" in stuck["stderr"]


def test_replace_can_run_again(play, release, received):
    first, second, same, emptied, refused = play(
        release(replace=True, values={"a": 1}, reuse_values=True, take_ownership=True),
        release(replace=True, values={"a": 2}),
        release(replace=True, values={"a": 2}),
        release(replace=True),
        release(replace=True, state="absent") | FAILS,
    )
    assert changes([first, second, same, emptied]) == [True, True, False, True]
    assert " install --replace --take-ownership -f=" in first["command"]
    assert "reuse_values is ignored because replace=true" in warnings_of(first)
    assert second["status"]["values"] == {"a": 2} and received() == {}
    assert refused["msg"] == "replace is not applicable when state is absent"


@mainly_helm_4
def test_crds_hooks_and_adoption(play, release, demo, kube, group, major):
    write_chart(demo, {"crds/widget.yaml": json.dumps(objects.crd(group)), "templates/hook.yaml": HOOK})
    kube.create(objects.config_map("a"))
    newer = {"server_side": "true", "force_conflicts": True} if major == "4" else {}
    play(release(skip_crds=True, disable_hook=True, take_ownership=True, history_max=0, **newer))
    assert kube.get("crd", f"widgets.{group}") is None and kube.get("configmap", "a-hook") is None
    assert "values" in kube.get("configmap", "a")["data"]
    assert changes(play(release(name="b"), release(name="b"), release(name="b", force=True))) == [True, False, True]
    assert kube.get("crd", f"widgets.{group}") and kube.get("configmap", "b-hook")


def test_dependencies_are_updated_but_not_in_check_mode(play, release, helm, kube, tmp_path):
    dependency = {"name": "demo", "version": "1.0.0", "repository": "file://../demo"}
    parent = write_chart(tmp_path / "parent", {"templates/main.yaml": ""}, dependencies=[dependency])
    before = snapshot(parent)
    deploy = release(chart_ref="./parent", dependency_update=True)
    checked = play.one(deploy | CHECK | {"diff": True})
    assert checked["changed"] and "parent/charts/demo" in checked["diff"]["prepared"]
    assert checked["command"].endswith(" a ./parent")
    assert snapshot(parent) == before
    *results, needless = play(deploy, deploy | CHECK, release(name="b", dependency_update=True) | CHECK)
    assert changes(results) == [True, False]
    assert (parent / "Chart.lock").exists() and kube.get("configmap", "a")
    assert "There is no dependencies block defined in Chart.yaml." in needless["warnings"][0]
    helm("package", parent, "--destination", tmp_path)
    packaged = release(chart_ref="parent-1.0.0.tgz", dependency_update=True, values={"a": 1})
    results = play(packaged, packaged)
    assert changes(results) == [True, False] and "--dependency-update" in results[0]["command"]


@mainly_helm_3
def test_charts_from_a_repository(play, release, repository):
    by_url = release(chart_ref="demo", chart_repo_url=repository.url, chart_version="1.0.0")
    by_range = release(chart_ref="p/demo", chart_version=">= 1.0, < 2", update_repo_cache=True)
    results = play(
        command("rm", "-r", "demo"),
        by_url,
        by_url,
        release(chart_ref=f"{repository.url}/demo-1.0.0.tgz"),
        task("helm_repository", name="p", url=repository.url),
        by_range,
        by_range,
    )[1:]
    assert changes(results) == [True, False, False, True, True, False]
    assert results[1]["command"].endswith(f"helm --version=1.0.0 --repo={repository.url}")
    assert results[-1]["status"]["chart"] == "demo-1.1.0"


@pytest.mark.pods
@mainly_helm_4
def test_the_example_installs_a_chart_whose_pods_start(play, kube, ns, tmp_path):
    examples = tmp_path / "examples"
    shutil.copytree(CHECKOUT / "examples/charts", examples / "charts")
    playbook = shutil.copy(CHECKOUT / "examples/helm.yml", examples)
    for changed in (1, 0):
        assert play.run(playbook, "-e", f"web_namespace={ns}").returncode == 0, play.output
        assert f"changed={changed}" in play.output
    assert kube.get("deployment", "web")["status"]["readyReplicas"] == 1
    assert kube("exec", "deployment/web", "--", "wget", "-qO-", "127.0.0.1:8080").strip() == "Hello from Helm"
