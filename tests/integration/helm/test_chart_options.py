"""Credentials and a CA file for a chart's server, development versions, and the flags for rendering."""

import contextlib
import functools
import http.server
import json
import shutil
import ssl
import threading

import pytest

from tests.integration.helm.conftest import RepositoryHandler
from tests.integration.helm.helpers import (
    changes,
    config_map,
    mainly_helm_3,
    mainly_helm_4,
    snapshot,
    write_chart,
    write_post_renderer,
)
from tests.support.playbook import FAILS, task

PASSWORD = 'pa55 $word\\"#'


@contextlib.contextmanager
def serving_with_tls(directory, cluster):
    """The cluster's own certificate is valid for 127.0.0.1."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cluster.directory / "server.crt", cluster.directory / "server.key")
    handler = functools.partial(RepositoryHandler, directory=directory)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.password, server.paths = PASSWORD, []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


@mainly_helm_4
def test_a_private_repository_with_its_own_ca(run, release, helm, spy, published, cluster, tmp_path):
    watched = spy()
    authority = cluster.directory / "ca.crt"
    login = {"repo_username": "bob", "repo_password": PASSWORD, "binary_path": watched.path}
    access = {**login, "chart_ca_cert": authority}
    with serving_with_tls(published, cluster) as url:
        helm(
            "repo", "add", "known", url, f"--ca-file={authority}", "--username=bob", "--password-stdin", stdin=PASSWORD
        )
        configuration = tmp_path / "home/.config/helm/repositories.yaml"
        configuration.write_text(configuration.read_text().replace("username: bob", "username: outdated"))
        before = snapshot(tmp_path / "home/.config")
        by_url = {"chart_ref": "demo", "chart_repo_url": url, "chart_version": "1.0.0"}
        ran = run(
            unknown_authority=release(**by_url, **login) | FAILS,
            wrong_password=release(**by_url, **{**access, "repo_password": "wrong"}) | FAILS,
            by_url=release(**by_url, **access),
            again=release(**by_url, **access),
            by_archive=release(chart_ref=f"{url}/demo-1.1.0.tgz", **access),
            by_name=release(chart_ref="known/demo", **login),
        )
    assert "certificate" in ran.unknown_authority["msg"]
    assert "401" in ran.wrong_password["msg"]
    assert changes(ran) == {"by_url", "by_archive", "by_name"}
    deployed = [result["status"]["chart"] for result in (ran.again, ran.by_archive, ran.by_name)]
    assert deployed == ["demo-1.0.0", "demo-1.1.0", "demo-v2.0.0"]
    assert "pa55" not in " ".join(watched.calls) + json.dumps(vars(ran))
    assert snapshot(tmp_path / "home/.config") == before
    assert not [content for content in snapshot(tmp_path / "tmp").values() if content and b"pa55" in content]


@mainly_helm_4
def test_a_private_registry(run, release, helm, spy, published, registry):
    helm(
        "registry",
        "login",
        registry.host,
        "--plain-http",
        "--username=bob",
        "--password-stdin",
        stdin=registry.password,
    )
    helm("push", published / "demo-1.0.0.tgz", f"oci://{registry.host}/charts", "--plain-http")
    helm("registry", "logout", registry.host)
    watched = spy()
    chart = {"chart_ref": f"oci://{registry.host}/charts/demo", "plain_http": True, "binary_path": watched.path}
    deploy = release(**chart, repo_username="bob", repo_password=registry.password)
    ran = run(first=deploy, again=deploy, anonymous=release(**chart, name="b") | FAILS)
    assert changes(ran) == {"first"}
    assert registry.password not in " ".join(watched.calls)


@mainly_helm_3
def test_chart_devel_takes_a_prerelease(run, release, helm, empty_repository, tmp_path, demo):
    for version in ("1.0.0", "1.1.0-rc.1"):
        helm("package", demo, f"--version={version}", f"--destination={empty_repository.directory}")
    helm("repo", "index", empty_repository.directory)
    shutil.rmtree(demo)
    chart = {"chart_ref": "demo", "chart_repo_url": empty_repository.url}
    ran = run(
        stable=release(**chart), devel=release(**chart, chart_devel=True), again=release(**chart, chart_devel=True)
    )
    assert changes(ran) == {"stable", "devel"}
    assert [result["status"]["chart"] for result in (ran.stable, ran.again)] == ["demo-1.0.0", "demo-1.1.0-rc.1"]


@mainly_helm_3
def test_post_renderer_args_reach_the_program_and_count_as_input(run, release, helm, kube, major, tmp_path, demo):
    write_chart(demo, {"templates/main.yaml": config_map(text='"WORD"')})
    program = write_post_renderer(tmp_path / "replace", 'sed "s/WORD/$1|$2/"')
    if major == "4":
        helm("plugin", "install", program.parent)
    renderer = {"post_renderer": "replace" if major == "4" else program, "post_renderer_inputs": []}
    ran = run(
        first=release(**renderer, post_renderer_args=["one"]),
        edited=release(**renderer, post_renderer_args=["a, b", "--flag"]),
        again=release(**renderer, post_renderer_args=["a, b", "--flag"]),
        alone=release(post_renderer_args=["one"]) | FAILS,
    )
    assert changes(ran) == {"first", "edited"}
    assert kube.get("configmap", "a")["data"] == {"text": "a, b|--flag"}
    assert "post_renderer is not set" in ran.alone["msg"]


@pytest.mark.usefixtures("helm")
@mainly_helm_4
def test_helm_template_renders_for_a_given_cluster(run, tmp_path):
    monitors = 'ternary "yes" "no" (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1")'
    template = config_map(version=".Capabilities.KubeVersion.Version", monitors=monitors)
    write_chart(tmp_path / "demo", {"templates/main.yaml": template})
    cluster = {"kube_version": "1.30.2", "api_versions": ["example.test/v1", "monitoring.coreos.com/v1"]}
    ran = run(
        plain=task("helm_template", chart_ref="./demo"),
        given=task("helm_template", chart_ref="./demo", **cluster),
        unquoted=task("helm_template", chart_ref="./demo", kube_version=1.30) | FAILS,
    )
    assert 'monitors: "no"' in ran.plain["stdout"]
    assert 'version: "v1.30.2"\n  monitors: "yes"' in ran.given["stdout"]
    assert "unquoted 1.30" in ran.unquoted["msg"]
