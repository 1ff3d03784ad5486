"""An unchanged release of a published chart is cheap, and the shortcut never hides a change."""

import pytest

from tests.integration.helm.helpers import (
    changes,
    config_map,
    every_helm,
    mainly_helm_3,
    mainly_helm_4,
    through_ansible,
    write_chart,
)
from tests.support.playbook import CHECK, FAILS, task


@pytest.fixture
def publish(helm, tmp_path, empty_repository):
    """Returns a task that publishes the chart, whose subchart prints a word."""

    def publishing(word, version="1.0.0"):
        chart = write_chart(tmp_path / word / "web", version=version)
        write_chart(chart / "charts/sub", {"templates/main.yaml": config_map("-sub", word=f'"{word}"')})
        served = empty_repository.directory
        return task("ansible.builtin.shell", cmd=f"helm package {chart} -d {served} && helm repo index {served}")

    return publishing


@every_helm
def test_an_unchanged_release_needs_no_download_and_no_render(run, play, release, publish, empty_repository, spy, kube):
    watched = spy()
    pinned = {"chart_ref": "web", "chart_repo_url": empty_repository.url, "chart_version": "1.0.0"}
    _published, installed = play(publish("one"), release(**pinned))
    assert f"--version=1.0.0 --repo={empty_repository.url} upgrade -i" in installed["command"]
    assert installed["command"].endswith(" a web")
    assert empty_repository.paths == ["/index.yaml", "/web-1.0.0.tgz"]

    assert not play.one(release(**pinned, binary_path=watched.path))["changed"]
    assert [call.split()[0] for call in watched.calls] == ["get"]
    assert not play.one(release(**{**pinned, "chart_version": "^1"}))["changed"]
    assert empty_repository.paths[2:] == ["/index.yaml"] * 2

    _published, again = play(publish("two"), release(**pinned))
    assert again["reason"] == "A subchart has changed."
    assert kube.get("configmap", "a-sub")["data"] == {"word": "two"}


@mainly_helm_4
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "1.10.0"),
        ({"chart_devel": True}, "2.0.0-rc.1"),
        ({"chart_version": "~1.2"}, "1.2.0"),
        ({"chart_version": "v1.2.0"}, "1.2.0"),
    ],
)
def test_a_range_means_what_it_does_to_helm(play, release, helm, publish, empty_repository, options, expected):
    play(*(publish(f"v{version}", version) for version in ("1.2.0", "1.10.0", "2.0.0-rc.1")))
    result = play.one(release(chart_ref="web", chart_repo_url=empty_repository.url, **options))
    assert empty_repository.paths == ["/index.yaml", f"/web-{expected}.tgz"]
    flags = [f"--version={options.get('chart_version', '')}", f"--devel={options.get('chart_devel', False)}"]
    assert f"version: {expected}\n" in helm("show", "chart", "web", f"--repo={empty_repository.url}", *flags)
    assert result["status"]["chart"] == f"web-{expected}"


@mainly_helm_3
def test_a_named_repository_keeps_its_versions_until_it_is_updated(run, release, publish, empty_repository):
    ran = run(
        first=publish("one"),
        added=task("helm_repository", name="ours", url=empty_repository.url),
        install=release(chart_ref="ours/web"),
        newer=publish("two", "1.1.0"),
        unaware=release(chart_ref="ours/web"),
        same_version=publish("three"),
        republished=release(chart_ref="ours/web"),
        updated=release(chart_ref="ours/web", update_repo_cache=True),
    )
    assert not ran.unaware["changed"]
    assert ran.republished["reason"] == "A subchart has changed."
    assert ran.updated["status"]["chart"] == "web-1.1.0"


@through_ansible
@pytest.mark.both_paths
@mainly_helm_3
def test_a_series_of_tasks_shares_the_index_but_not_the_credentials(run, release, publish, empty_repository, spy):
    empty_repository.password = "s3cret"
    watched = spy()
    chart = {"chart_ref": "web", "chart_repo_url": empty_repository.url, "binary_path": watched.path}
    deploy = release(**chart, repo_username="bob", repo_password="s3cret", update_repo_cache=True)
    ran = run(
        published=publish("one"),
        install=deploy,
        again=deploy,
        checked=deploy | CHECK,
        stranger=release(**chart, repo_username="bob", repo_password="wrong") | FAILS,
        newer=publish("two", "1.1.0"),
        upgrade=deploy,
    )
    assert changes(ran) == {"published", "install", "newer", "upgrade"}
    assert "401" in ran.stranger["msg"]
    assert empty_repository.paths == ["/index.yaml", "/web-1.0.0.tgz", "/index.yaml", "/web-1.1.0.tgz"]


@mainly_helm_4
def test_a_chart_in_a_registry_is_compared_without_a_render(
    play, release, helm, publish, empty_repository, open_registry, spy
):
    watched = spy()
    place = f"oci://{open_registry.host}/charts"
    deploy = release(chart_ref=f"{place}/web", chart_version="^1", plain_http=True, binary_path=watched.path)
    for word in ("one", "two"):
        play(publish(word))
        helm("push", empty_repository.directory / "web-1.0.0.tgz", place, "--plain-http")
        assert play.one(deploy)["changed"]
    earlier = len(watched.calls)
    assert not play.one(deploy)["changed"]
    assert [call.split()[0] for call in watched.calls[earlier:]] == ["version", "get", "pull"]
