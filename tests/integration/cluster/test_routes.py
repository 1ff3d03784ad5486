"""Redirects, certificates and proxies on the way to the server.

These call the connection code directly, which keeps the many cases quick. test_gateways runs playbooks the same way.
"""

import http.server
import json
import socket
import socketserver
from urllib.parse import urlsplit

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.connection import Connection
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.request import Request
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import get_api_client
from tests.support.gateway import Server, gateway, relay, write_chain
from tests.support.objects import config_map
from tests.support.pods import admin_config, server_of

NAMESPACE = Request("GET", ("api", "v1", "namespaces", "default"))


@pytest.fixture(autouse=True)
def no_proxy_variables(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def connect(**options):
    return Api.open(Connection.of(options), lambda: None, pytest.fail)


def reaches_server(**options):
    return connect(**options).call(NAMESPACE)["metadata"]["name"] == "default"


def with_cluster(cluster, **settings):
    config = admin_config(cluster)
    config["clusters"][0]["cluster"].update(settings)
    return config


class Scripted(http.server.BaseHTTPRequestHandler):
    """Redirects to `server.location` with `server.status`, and answers /new with an empty object."""

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        self.server.log.append((self.command, self.path, body))
        self.send_response(200 if self.path.startswith("/new") else self.server.status)
        self.send_header("Location", self.server.location)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def redirector():
    with Server(Scripted) as running:
        running.status, running.location = 307, "/new"
        yield running


def post(server, **query):
    return connect(host=server.url, api_key="the-token").call(Request("POST", ("old",), query, body={"a": 1}))


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_keeps_the_method_and_the_body(redirector, status):
    redirector.status = status
    post(redirector)
    assert redirector.log[1:] == [("POST", "/new", b'{"a":1}')]


def test_see_other_is_read_and_not_written_again(redirector):
    redirector.status = 303
    post(redirector)
    assert redirector.log[1:] == [("GET", "/new", b"")]


def test_nothing_is_sent_to_another_origin(redirector):
    with Server(Scripted) as other:
        redirector.location = f"{other.url}/new?code=hidden"
        with pytest.raises(CoreException, match=f"redirects to {other.url}/new, which has another"):
            post(redirector)
    assert other.log == []


def test_a_redirect_may_not_turn_a_dry_run_into_a_write(redirector):
    with pytest.raises(CoreException, match="without the request's dryRun"):
        post(redirector, dryRun="All")
    assert len(redirector.log) == 1


def test_a_loop_of_redirects_ends(redirector):
    redirector.location = "/old"
    with pytest.raises(CoreException, match="redirected more than 10 times"):
        post(redirector)


def test_a_watch_follows_a_redirect(cluster, tmp_path):
    query = {"watch": True, "resourceVersion": "0", "fieldSelector": "metadata.name=default"}
    watch = Request("GET", ("api", "v1", "namespaces"), query)
    with gateway("redirect", cluster.kubeconfig, tmp_path) as running:
        line = next(connect(kubeconfig=running.kubeconfig).transport.lines(watch, pytest.fail, float("inf")))
    assert json.loads(line)["type"] == "ADDED"


def test_the_dynamic_client_follows_a_redirect(cluster, kube, tmp_path):
    with gateway("redirect", cluster.kubeconfig, tmp_path) as running:
        client = get_api_client(kubeconfig=running.kubeconfig)
        client.create(client.resource("ConfigMap", "v1"), config_map("c"), namespace=kube.namespace)
    assert kube.get("configmap", "c")


def test_the_dynamic_client_is_refused_if_its_requests_cannot_be_routed(cluster, mocker):
    mocker.patch("kubernetes.client.rest.RESTClientObject", return_value=mocker.Mock(spec=["renamed_pool"]))
    with pytest.raises(CoreException, match=r"has no rest_client\.pool_manager"):
        _ = get_api_client(kubeconfig=str(cluster.kubeconfig), impersonate_user="jo").client


def test_an_intermediate_can_be_the_only_authority(cluster, tmp_path):
    with gateway("intermediate", cluster.kubeconfig, tmp_path) as running:
        assert reaches_server(kubeconfig=running.kubeconfig)


def test_host_need_not_have_the_kubeconfigs_server_name(cluster):
    config = with_cluster(cluster, **{"tls-server-name": "other.test", "server": "https://other.test"})
    assert reaches_server(kubeconfig=config, host=server_of(cluster))


def test_a_failed_connection_names_the_proxy_option_if_a_variable_went_unused(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        closed = f"127.0.0.1:{reserved.getsockname()[1]}"
    monkeypatch.setenv("HTTP_PROXY", f"http://{closed}")
    with pytest.raises(CoreException, match=r"HTTP_PROXY is set, but is not used .* set the proxy option"):
        reaches_server(host=f"https://{closed}", api_key="t")


class Tunnel(http.server.BaseHTTPRequestHandler):
    """A proxy that leads to the test cluster, whatever it is asked for."""

    def do_CONNECT(self):
        with socket.create_connection(self.server.upstream) as far:
            self.send_response(200)
            self.end_headers()
            relay(self.connection, far)

    def do_GET(self):
        body = json.dumps({"asked": self.path}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Socks5(socketserver.StreamRequestHandler):
    """The same for SOCKS, with a login and a name, which it logs."""

    def counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def handle(self):
        self.rfile.read(1)
        self.counted()
        self.wfile.write(b"\5\2")
        self.rfile.read(1)
        user, password = self.counted(), self.counted()
        self.wfile.write(b"\1\0")
        self.rfile.read(4)
        self.server.log.append((user, password, self.counted()))
        self.rfile.read(2)
        with socket.create_connection(self.server.upstream) as far:
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            relay(self.connection, far)


def proxy_to(cluster, handler):
    server = Server(handler)
    server.upstream = "127.0.0.1", urlsplit(server_of(cluster)).port
    return server


@pytest.fixture
def tls_proxy(cluster):
    """Its certificate is from the cluster's authority."""
    server = proxy_to(cluster, Tunnel)
    server.use_tls(cluster.directory / "server.crt", cluster.directory / "server.key")
    with server:
        yield server


def test_the_given_authority_counts_for_the_proxy(cluster, tls_proxy):
    assert reaches_server(kubeconfig=str(cluster.kubeconfig), proxy=tls_proxy.url)


def test_the_given_authority_counts_for_the_proxy_of_a_plain_server(cluster, tls_proxy):
    api = connect(host="http://a.invalid", api_key="t", ca_cert=str(cluster.directory / "ca.crt"), proxy=tls_proxy.url)
    assert api.call(NAMESPACE) == {"asked": "http://a.invalid/api/v1/namespaces/default"}


def test_a_proxy_from_another_authority_needs_the_systems_trust(cluster, tmp_path, monkeypatch):
    write_chain(tmp_path)
    server = proxy_to(cluster, Tunnel)
    server.use_tls(tmp_path / "leaf.crt", tmp_path / "leaf.key")
    with server:
        with pytest.raises(CoreException, match="certificate verify failed"):
            reaches_server(kubeconfig=str(cluster.kubeconfig), proxy=server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "middle.crt"))
        assert reaches_server(kubeconfig=str(cluster.kubeconfig), proxy=server.url)


def test_socks_resolves_names_at_the_proxy(cluster):
    config = with_cluster(cluster, **{"server": "https://api.invalid", "tls-server-name": "127.0.0.1"})
    with proxy_to(cluster, Socks5) as server:
        proxy = f"socks5://me:p%40w@127.0.0.1:{server.server_port}"
        assert reaches_server(kubeconfig=config, proxy=proxy)
    assert server.log == [(b"me", b"p@w", b"api.invalid")]
