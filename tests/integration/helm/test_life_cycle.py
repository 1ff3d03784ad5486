"""Installing, upgrading, failing and removing a release, and what helm_info says on the way."""

import base64
import gzip
import json
import re
import shutil

import pytest

from devel.workspace import CHECKOUT
from tests.integration.helm.helpers import (
    changes,
    config_map,
    hook,
    mainly_helm_3,
    mainly_helm_4,
    snapshot,
    through_ansible,
    write_chart,
)
from tests.support import objects
from tests.support.playbook import CHECK, FAILS, task, warnings_of

# The server refuses the port when it is applied; a dry run does not notice.
BREAKABLE = """
{{ if .Values.broken }}
{apiVersion: v1, kind: Service, metadata: {name: broken}, spec: {ports: [{port: 99999}]}}
{{ end }}
"""
HOOK = config_map("-hook", hook("post-install"), a="1")


@through_ansible
@pytest.mark.both_paths
@mainly_helm_4
def test_results_agree_with_helm(run, play, release, info, demo, helm, ns):
    files = {"templates/hook.yaml": HOOK, "templates/NOTES.txt": "Enjoy", "values.yaml": "default: 1"}
    write_chart(demo, files, version="1.0.0+build", appVersion="1.10")
    ran = run(
        checked=release(values={"a": 1}) | CHECK,
        installed=release(values={"a": 1}),
        rechecked=release() | CHECK,
        described=info(get_all_values=True),
    )
    (row,) = json.loads(helm("list", "--namespace", ns, "--output=json"))
    status = {**row, "values": {"a": 1}, "release_values": {"a": 1}}
    assert changes(ran) == {"checked", "installed", "rechecked"}
    assert ran.checked["status"] == {key: {"current": {}, "declared": {}} for key in ("values", "release_values")}
    assert ran.installed["status"] == status
    assert ran.installed["command"].startswith(f"{helm.path} upgrade -i --reset-values -f=")
    assert "STATUS: deployed" in ran.installed["stdout_lines"]
    assert ran.rechecked["status"]["values"] == {"current": {"a": 1}, "declared": status}
    details = ran.described["status"]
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
    assert no_namespace["command"].endswith(" a ./demo")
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
    assert retried["changed"]
    assert retried["status"]["status"] == "deployed"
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
        info(), info(release_state=["pending"]), release() | FAILS, release(state="absent")
    )
    assert "no state 'nonsense'" in play.one(info(release_state=["nonsense"]) | FAILS)["msg"]
    assert ("status" in by_default) == (major == "4")
    assert asked_for["status"]["status"] == "pending-install"
    assert "another operation (install/upgrade/rollback) is in progress" in blocked["msg"]
    assert (removed["changed"], removed["status"]) == (True, None)


def test_kept_history_is_hidden_and_can_be_purged(run, release, info, kube):
    keep, purge = release(state="absent", purge=False), release(state="absent")
    ran = run(
        install=release(),
        keep=keep,
        keep_again=keep,
        by_default=info(),
        in_any_state=info(release_state=["all"]),
        purge_checked=purge | CHECK,
        purge=purge,
        purge_again=purge,
    )
    assert changes(ran) == {"install", "keep", "purge_checked", "purge"}
    assert "status" not in ran.by_default
    assert ran.keep["status"]["status"] == ran.in_any_state["status"]["status"] == "uninstalled"
    assert kube.names("secrets") == []


@mainly_helm_3
def test_an_empty_name_or_path_stands_for_nothing(run, release, kube):
    ran = run(
        install=release(),
        removal=release(name="", state="absent"),
        repository_removal=task("helm_repository", name="", state="absent"),
        plugin_removal=task("helm_plugin", plugin_name="", state="absent"),
        chart_ref=release(chart_ref="") | FAILS,
        destination=task("helm_pull", chart_ref="p/demo", destination="") | FAILS,
        plugin_path=task("helm_plugin", plugin_path="") | FAILS,
        host=task("helm_registry_auth", host="", state="absent") | FAILS,
        repo_name=task("helm_repository", name="", url="file:///nonexistent") | FAILS,
    )
    assert changes(ran) == {"install"}
    assert kube.get("configmap", "a")
    for option in ("chart_ref", "destination", "plugin_path", "host", "repo_name"):
        assert getattr(ran, option)["msg"] == f"{option} must not be empty"


@mainly_helm_3
def test_an_empty_namespace_does_not_stand_for_the_default_one(run, release, info, kube, ns):
    unnamed = run(
        {"env": {"HELM_NAMESPACE": ns}},
        install=release(),
        removal=release(namespace="", state="absent") | FAILS,
        upgrade=release(namespace="", values={"a": 1}) | FAILS,
        described=info(namespace="") | FAILS,
    )
    for result in (unnamed.removal, unnamed.upgrade, unnamed.described):
        assert result["msg"] == "release_namespace must not be empty"
    assert kube.get("configmap", "a")


@mainly_helm_4
def test_helm_info_reads_whatever_helm_deployed(run, release, info, demo):
    templates = {
        "templates/a.json": json.dumps(objects.config_map("json")),
        "templates/main.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: tagged}, data: {a: !!string b}}",
    }
    write_chart(demo, templates)
    manifest = run(install=release(), described=info()).described["status"]["manifest"]
    assert [each["metadata"]["name"] for each in manifest] == ["json", "tagged"]
    assert manifest[1]["data"] == {"a": "b"}


def test_removal_honours_the_timeout(run, release, demo, kube):
    write_chart(demo, {"templates/main.yaml": config_map("", "  finalizers: [example.test/never]\n", a="1")})
    try:
        stuck = run(install=release(), stuck=release(state="absent", wait=True, timeout="1s") | FAILS).stuck
    finally:
        kube("patch", "configmap", "a", "--type=merge", '--patch={"metadata": {"finalizers": null}}')
    assert stuck["command"].endswith("uninstall --wait --timeout 1s a")
    assert "deadline exceeded" in stuck["stderr"]


def test_replace_can_run_again(run, release, received):
    ran = run(
        first=release(replace=True, values={"a": 1}, reuse_values=True, take_ownership=True),
        second=release(replace=True, values={"a": 2}),
        same=release(replace=True, values={"a": 2}),
        emptied=release(replace=True),
        removal=release(replace=True, state="absent") | FAILS,
    )
    assert changes(ran) == {"first", "second", "emptied"}
    assert re.search(" install --replace .*--take-ownership ", ran.first["command"])
    assert "reuse_values is ignored because replace=true" in warnings_of(ran.first)
    assert ran.second["status"]["values"] == {"a": 2}
    assert received() == {}
    assert ran.removal["msg"] == "replace is not applicable when state is absent"


@mainly_helm_4
def test_crds_hooks_and_adoption(run, play, release, demo, kube, group, major):
    write_chart(demo, {"crds/widget.yaml": json.dumps(objects.crd(group)), "templates/hook.yaml": HOOK})
    kube.create(objects.config_map("a"))
    newer = {"server_side": "true", "force_conflicts": True} if major == "4" else {}
    play(release(skip_crds=True, disable_hook=True, take_ownership=True, history_max=0, **newer))
    assert kube.get("crd", f"widgets.{group}") is None
    assert kube.get("configmap", "a-hook") is None
    assert "values" in kube.get("configmap", "a")["data"]
    ran = run(install=release(name="b"), again=release(name="b"), forced=release(name="b", force=True))
    assert changes(ran) == {"install", "forced"}
    assert kube.get("crd", f"widgets.{group}")
    assert kube.get("configmap", "b-hook")


def test_dependencies_are_updated_but_not_in_check_mode(run, play, release, helm, kube, tmp_path):
    dependency = {"name": "demo", "version": "1.0.0", "repository": "file://../demo"}
    parent = write_chart(tmp_path / "parent", {"templates/main.yaml": ""}, dependencies=[dependency])
    before = snapshot(parent)
    deploy = release(chart_ref="./parent", dependency_update=True)
    checked = play.one(deploy | CHECK | {"diff": True})
    assert "Create ConfigMap a:" in checked["diff"]["prepared"]
    assert checked["command"].endswith(" a ./parent")
    assert snapshot(parent) == before
    ran = run(install=deploy, checked=deploy | CHECK, needless=release(name="b", dependency_update=True) | CHECK)
    assert changes(ran) == {"install", "needless"}
    assert (parent / "Chart.lock").exists()
    assert kube.get("configmap", "a")
    assert "There is no dependencies block defined in Chart.yaml." in ran.needless["warnings"][0]
    helm("package", parent, "--destination", tmp_path)
    packaged = {"chart_ref": "parent-1.0.0.tgz", "dependency_update": True}
    ran = run(same_chart=release(**packaged), new_values=release(**packaged, values={"a": 1}))
    assert changes(ran) == {"new_values"}
    assert "--dependency-update" in ran.new_values["command"]


@mainly_helm_4
def test_a_build_keeps_to_the_lock_file_and_an_update_does_not(run, release, helm, kube, tmp_path, empty_repository):
    def publish(version):
        chart = write_chart(
            tmp_path / "db", {"templates/main.yaml": config_map(version=".Chart.Version")}, version=version
        )
        helm("package", chart, "--destination", empty_repository.directory)
        helm("repo", "index", empty_repository.directory)

    write_chart(tmp_path / "near", {"templates/main.yaml": ""})
    dependencies = [
        {"name": "db", "version": "^1", "repository": empty_repository.url},
        {"name": "near", "version": "1.0.0", "repository": "file://../near"},
    ]
    parent = write_chart(tmp_path / "parent", {"templates/main.yaml": ""}, dependencies=dependencies)
    publish("1.0.0")
    helm("dependency", "update", parent)
    shutil.rmtree(parent / "charts")
    publish("1.1.0")
    before = snapshot(parent)
    build, update = (release(chart_ref="./parent", **{f"dependency_{verb}": True}) for verb in ("build", "update"))
    assert "1.0.0" in run(checked=build | CHECK | {"diff": True}).checked["diff"]["prepared"]
    assert snapshot(parent) == before
    assert changes(run(install=build, again=build)) == {"install"}
    assert kube.get("configmap", "a")["data"] == {"version": "1.0.0"}
    ran = run(update=update, both=release(dependency_build=True, dependency_update=True) | FAILS)
    assert kube.get("configmap", "a")["data"] == {"version": "1.1.0"}
    assert "cannot be used with dependency_update" in ran.both["msg"]


@mainly_helm_3
def test_an_uninstall_that_failed_is_finished(run, release, demo, kube):
    refused = config_map("_INVALID", hook("pre-delete"), a="1")
    write_chart(demo, {"templates/hook.yaml": refused})
    ran = run(
        install=release(),
        first=release(state="absent") | FAILS,
        same=release(state="absent") | FAILS,
        without_hooks=release(state="absent", disable_hook=True),
    )
    assert ran.without_hooks["reason"] == "The release was uninstalling."
    assert kube.get("configmap", "a") is None


@mainly_helm_3
def test_charts_from_a_repository(run, release, repository, demo):
    """The directory `demo` must not take the place of the repository's chart."""
    write_chart(demo, version="9.0.0")
    by_url = release(chart_ref="demo", chart_repo_url=repository.url, chart_version="1.0.0")
    by_range = release(chart_ref="p/demo", chart_version=">= 1.0, < 2", update_repo_cache=True)
    ran = run(
        by_url=by_url,
        by_url_again=by_url,
        by_archive_url=release(chart_ref=f"{repository.url}/demo-1.0.0.tgz"),
        add=task("helm_repository", name="p", url=repository.url),
        by_range=by_range,
        by_range_again=by_range,
    )
    assert changes(ran) == {"by_url", "add", "by_range"}
    assert ran.by_url["status"]["chart"] == "demo-1.0.0"
    assert ran.by_url_again["command"].endswith(f"helm --version=1.0.0 --repo={repository.url}")
    assert ran.by_range_again["status"]["chart"] == "demo-1.1.0"


@through_ansible
@pytest.mark.pods
@mainly_helm_4
def test_the_example_installs_a_chart_whose_pods_start(play, kube, ns, tmp_path):
    examples = tmp_path / "examples"
    shutil.copytree(CHECKOUT / "examples/charts", examples / "charts")
    playbook = shutil.copy(CHECKOUT / "examples/helm.yml", examples)

    def run_example(changed, *arguments):
        assert play.run(playbook, "-e", f"web_namespace={ns}", *arguments).returncode == 0, play.output
        assert f"changed={changed}" in play.output

    run_example(1)
    run_example(0)
    kube("delete", "deployment/web")
    run_example(1)
    assert "web-1.0.0 is deployed as revision 1" in play.output
    run_example(1, "-e", "web_image=localhost/no-such-image:1", "-e", "web_timeout=5s")
    assert "rescued=1" in play.output
    assert f"Deployment {ns}/web is not ready" in play.output
    assert "web-1.0.0 is deployed as revision 3" in play.output
    assert kube.get("deployment", "web")["status"]["readyReplicas"] == 1
    assert kube("exec", "deployment/web", "--", "wget", "-qO-", "127.0.0.1:8080").strip() == "Hello from Helm"
