"""Who a task is, and how it gets to the server."""

import base64
import http.server
import json
import select
import socket
import sys
import threading
from urllib.parse import urlsplit

import pytest
import yaml

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.connection import Connection
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.request import Request
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.by_name import by_name
from tests.support.gateway import Server, gateway, write_chain
from tests.support.objects import config_map
from tests.support.playbook import FAILS, task

REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}


def who_am_i(**options):
    return task("k8s", definition=REVIEW, **options)


def user(result):
    return result["result"]["status"]["userInfo"]["username"].rpartition(":")[2]


@pytest.fixture
def ask(cluster, tmp_path, monkeypatch):
    """Ask the server who this is, from this process, which is much quicker than a playbook."""
    monkeypatch.setenv("KUBECONFIG", str(cluster.kubeconfig))
    monkeypatch.chdir(tmp_path)

    def username(**options):
        api = Api.open(Connection.of(options), lambda: None, pytest.fail)
        request = Request("POST", ("apis", "authentication.k8s.io", "v1", "selfsubjectreviews"), body=REVIEW)
        return user({"result": api.call(request)})

    return username


def failure(ask, **options):
    with pytest.raises(CoreException) as caught:
        ask(**options)
    return str(caught.value)


@pytest.fixture
def admin(cluster):
    return yaml.safe_load(cluster.kubeconfig.read_text())


@pytest.fixture
def server(admin):
    return admin["clusters"][0]["cluster"]["server"]


@pytest.fixture
def config(admin):
    """Build a kubeconfig with another user, and with further settings for the cluster."""

    def build(user=None, **cluster):
        entry = {"name": "test", "cluster": {**admin["clusters"][0]["cluster"], **cluster}}
        users = admin["users"] if user is None else [{"name": "admin", "user": user}]
        return {**admin, "clusters": [entry], "users": users}

    return build


@pytest.fixture
def token(kube):
    def issue(name):
        kube("create", "serviceaccount", name)
        return kube("create", "token", name).strip()

    return issue


@pytest.mark.both_paths
def test_the_identity_asked_for_is_the_one_used(play, cluster, admin, server, config, token, tmp_path):
    one, two = token("one"), token("two")
    (tmp_path / "token").write_text(f"{two}\n")
    files = {
        name: cluster.directory / file
        for name, file in (("ca_cert", "ca.crt"), ("client_cert", "admin.crt"), ("client_key", "admin.key"))
    }
    admin_user = admin["users"][0]["user"]
    variables = {"K8S_AUTH_HOST": server, "K8S_AUTH_API_KEY": two, "K8S_AUTH_VERIFY_SSL": "No"}
    cases = {
        "token": ("one", who_am_i(kubeconfig=config({"token": one}))),
        "key_over_token": ("two", who_am_i(kubeconfig=config({"token": one}), api_key=two)),
        "key_over_plugin": ("two", who_am_i(kubeconfig=config({"exec": {"command": "false"}}), api_key=two)),
        "token_file": ("two", who_am_i(kubeconfig=config({"tokenFile": "token"}))),
        "key_alone": ("one", who_am_i(host=f"{server}/", api_key=one, ca_cert=files["ca_cert"], context="ignored")),
        "certificate_alone": ("admin", who_am_i(host=server, **files)),
        "variables": ("two", who_am_i() | {"environment": variables}),
        "kubeconfig_as": ("jo", who_am_i(kubeconfig=config({**admin_user, "as": "jo", "as-uid": 42}))),
        "impersonated": ("Zoë", who_am_i(impersonate_user="Zoë", impersonate_groups=["a, b", "c"])),
        "key_beside_certificate": ("one", who_am_i(api_key=one)),
    }
    results = by_name(play, **{case: step for case, (_, step) in cases.items()})
    assert {case: user(result) for case, result in vars(results).items()} == {
        case: name for case, (name, _) in cases.items()
    }
    assert results.kubeconfig_as["result"]["status"]["userInfo"]["uid"] == "42"
    assert results.impersonated["result"]["status"]["userInfo"]["groups"][:2] == ["a, b", "c"]
    assert "InsecureRequestWarning" not in play.output


def test_refusals_name_their_cause(ask, cluster, server, config, token):
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        closed = f"https://127.0.0.1:{reserved.getsockname()[1]}"
    one = token("one")
    cases = {
        "cannot impersonate resource": {"kubeconfig": config({"token": one}), "impersonate_user": "admin"},
        "401 Unauthorized": {"kubeconfig": config({"token": "wrong"})},
        "certificate verify failed: cannot load": {"ca_cert": "/dev/null", "validate_certs": True},
        "CERTIFICATE_VERIFY_FAILED] certificate verify failed": {"host": server, "api_key": one},
        "not valid for 'other.test'": {"kubeconfig": config(**{"tls-server-name": "other.test"})},
        "they do not belong together": {"client_key": cluster.directory / "server.key"},
        "unencrypted PEM text is expected": {"client_cert": "/dev/null"},
        "Connection refused": {"host": closed},
        "Could not create API client: Invalid kube-config file. Expected object with name x": {"context": "x"},
    }
    for text, options in cases.items():
        assert text in failure(ask, **options)


def test_kubeconfig_files(play, cluster, admin, tmp_path):
    (tmp_path / "kc").mkdir()
    for name in ("admin.crt", "admin.key"):
        (tmp_path / "kc" / name).write_bytes((cluster.directory / name).read_bytes())
    users = {"users": [{"name": "admin", "user": {"client-certificate": "admin.crt", "client-key": "admin.key"}}]}
    (tmp_path / "kc/users").write_text(yaml.safe_dump(users).replace("\n", "\r\n"), "utf-16")
    (tmp_path / "home/rest").write_text(
        yaml.safe_dump({**admin, "users": [{"name": "admin", "user": {}}]}), "utf-8-sig"
    )
    listed, from_variable = play(
        who_am_i(kubeconfig="kc/users:~/rest"),
        who_am_i() | {"environment": {"KUBECONFIG": "missing:kc/users:~/rest"}},
        env={"KUBECONFIG": "/nonexistent"},
    )
    assert user(listed) == user(from_variable) == "admin"


@pytest.fixture
def plugin(tmp_path):
    """Build a user whose credential plugin gives these statuses in turn, and logs what it was told."""

    def build(*statuses):
        script = (
            "import json, os, sys; log = open('plugin.log', 'a+'); print(os.environ['KUBERNETES_EXEC_INFO'], file=log);"
            "log.seek(0); statuses = json.loads(os.environ['STATUSES']);"
            "print(json.dumps({'status': statuses[min(len(log.readlines()), len(statuses)) - 1]}))"
        )
        variables = [{"name": "STATUSES", "value": json.dumps(statuses)}]
        return {
            "exec": {
                "apiVersion": "client.authentication.k8s.io/v1",
                "command": sys.executable,
                "args": ["-c", script],
                "env": variables,
                "provideClusterInfo": True,
            }
        }

    return build


def test_credential_plugin_is_asked_again(ask, config, server, plugin, token, tmp_path):
    """First the server refuses its token, then the token is past its time."""
    expired = {"token": token("one"), "expirationTimestamp": "2020-01-01T00:00:00.5Z"}
    assert ask(kubeconfig=config(plugin({"token": "revoked"}, expired, {"token": token("two")}))) == "two"
    calls = (tmp_path / "plugin.log").read_text().splitlines()
    assert len(calls) == 3
    assert json.loads(calls[0])["spec"]["cluster"]["server"] == server


def test_credential_plugin_with_a_certificate_or_a_failure(ask, cluster, config, plugin):
    pair = {
        "clientCertificateData": (cluster.directory / "admin.crt").read_text(),
        "clientKeyData": (cluster.directory / "admin.key").read_text(),
    }
    assert ask(kubeconfig=config(plugin(pair))) == "admin"
    failing = config({"exec": {"command": "sh", "args": ["-c", "echo login expired >&2; exit 1"]}})
    assert failure(ask, kubeconfig=failing).endswith("the credential plugin sh failed with exit code 1: login expired")
    missing = failure(ask, kubeconfig=config({"exec": {"command": "no-such-plugin", "installHint": "Install it."}}))
    assert "no-such-plugin" in missing
    assert "Install it." in missing


def test_a_plugin_runs_only_for_a_request_that_needs_it(ask, cluster, admin, config, plugin, token, tmp_path):
    failing = {"exec": {"command": "false"}}
    assert ask(kubeconfig=config({**admin["users"][0]["user"], **failing})) == "admin"
    with gateway("buffer", cluster.kubeconfig, tmp_path) as plain:
        assert ask(kubeconfig=config(failing), host=plain.url) == "admin"
    write_chain(tmp_path)
    unknown = {"client-certificate": "leaf.crt", "client-key": "leaf.key"}
    assert ask(kubeconfig=config({**unknown, **plugin({"token": token("one")})})) == "one"


def test_a_plugin_gets_null_as_empty_and_is_not_rerun_for_an_unset_expiry(ask, config, token, tmp_path):
    status = {"token": token("one"), "expirationTimestamp": "0001-01-01T00:00:00Z"}
    (tmp_path / "answer").write_text(json.dumps({"status": status}))
    script = 'echo "[$PROFILE]" >>runs; cat answer'
    plugin = {"command": "sh", "args": ["-c", script], "env": [{"name": "PROFILE", "value": None}]}
    ask(kubeconfig=config({"exec": plugin}))
    assert (tmp_path / "runs").read_text() == "[]\n"


def test_a_plugins_prompt_is_shown_while_it_waits(play, config, token, tmp_path):
    (tmp_path / "answer").write_text(json.dumps({"status": {"token": token("one")}}))
    script = "printf 'Enter code ABCD' >&2; for i in $(seq 300); do cat entered 2>/dev/null && break; sleep 0.1; done"
    step = who_am_i(kubeconfig=config({"exec": {"command": "sh", "args": ["-c", script]}}))
    with play.start(play.write({"tasks": [step]})) as running:
        next(line for line in running.stdout if "Enter code ABCD" in line)
        (tmp_path / "answer").rename(tmp_path / "entered")
        output = running.stdout.read()
    assert running.returncode == 0, output


class Issuer(http.server.BaseHTTPRequestHandler):
    """An OpenID provider that exchanges any refresh token for `server.token`."""

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length") or 0))
        tokens = {"access_token": "unused", "id_token": self.server.token, "refresh_token": "second"}
        body = json.dumps({"token_endpoint": f"{self.server.url}/token", **tokens}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


def test_a_refreshed_token_is_saved_only_with_persist_config(ask, config, token, tmp_path, monkeypatch):
    expired = ".".join(base64.urlsafe_b64encode(part).decode() for part in (b"{ }", b'{"exp":1}', b"sig"))
    with Server(Issuer) as issuer:
        issuer.token = token("one")
        settings = {"id-token": expired, "refresh-token": "first", "idp-issuer-url": issuer.url}
        provider = {"name": "oidc", "config": {**settings, "client-id": "c", "client-secret": "unchecked"}}
        original = json.dumps(config({"auth-provider": provider}))
        for name in ("kept", "saved"):
            (tmp_path / name).write_text(original)
        monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "1")
        assert ask(kubeconfig="kept") == ask(kubeconfig="saved", persist_config=True) == "one"
    saved = yaml.safe_load((tmp_path / "saved").read_text())["users"][0]["user"]["auth-provider"]["config"]
    assert (tmp_path / "kept").read_text() == original
    assert (saved["id-token"], saved["refresh-token"]) == (issuer.token, "second")


def test_oidc_provider(ask, config, token):
    provider = {"name": "oidc", "config": {"id-token": token("one")}}
    assert ask(kubeconfig=config({"auth-provider": provider})) == "one"


class Recorder(http.server.BaseHTTPRequestHandler):
    """A proxy for HTTPS, and a server that refuses everything."""

    def do_CONNECT(self):
        self.server.seen.append(self.headers)
        with socket.create_connection(("127.0.0.1", urlsplit(f"//{self.path}").port)) as upstream:
            self.send_response(200)
            self.end_headers()
            peers = {upstream: self.connection, self.connection: upstream}
            while data := (source := select.select(list(peers), [], [])[0][0]).recv(65536):
                peers[source].sendall(data)

    def do_POST(self):
        self.server.seen.append(self.headers)
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture
def recorder():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as running:
        running.seen, running.url = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running
        running.shutdown()


def basic(text):
    return f"Basic {base64.b64encode(text.encode()).decode()}"


def test_proxies(ask, config, recorder):
    users = (
        ask(proxy=recorder.url, proxy_headers={"proxy_basic_auth": "me:pw-1", "user_agent": "agent"}),
        ask(kubeconfig=config(**{"proxy-url": recorder.url.replace("//", "//me:p%40w@")})),
        ask(proxy=recorder.url, no_proxy="example.test, 127.0.0.0/8"),
    )
    assert users == ("admin",) * 3
    assert [headers["Proxy-Authorization"] for headers in recorder.seen] == [basic("me:pw-1"), basic("me:p@w")]
    assert recorder.seen[0]["User-Agent"] == "agent"


def test_basic_is_sent_only_without_another_credential(ask, recorder):
    login = {"host": recorder.url, "username": "me", "password": "pässword"}
    failure(ask, **login)
    failure(ask, **login, api_key="the-token")
    assert [headers["Authorization"] for headers in recorder.seen] == [basic("me:pässword"), "Bearer the-token"]


def test_context_namespace_is_an_opt_in(play, kube, ns, admin):
    contexts = [{"name": "test", "context": {"cluster": "test", "user": "admin", "namespace": ns}}]
    opted = {"kubeconfig": {**admin, "contexts": contexts}, "use_context_namespace": True}
    refused, created, listed, default, _, unset = play(
        task("k8s", definition=config_map("c"), kubeconfig=opted["kubeconfig"]) | FAILS,
        task("k8s", definition=config_map("c"), **opted),
        task("k8s_info", kind="ConfigMap", **opted),
        task("k8s_info", kind="Service", use_context_namespace=True),
        task("k8s_service", name="s", ports=[{"port": 80}], **opted),
        task("k8s_service", name="s") | FAILS,
    )
    assert "use_context_namespace" in refused["msg"]
    assert created["changed"]
    assert kube.get("configmap/c", "service/s")
    assert {found["metadata"]["namespace"] for found in listed["resources"]} == {ns}
    assert {found["metadata"]["namespace"] for found in default["resources"]} == {"default"}
    assert unset["msg"].startswith("missing required arguments: namespace")


def test_turbo_mode_is_only_deprecated(play):
    assert user(play.one(who_am_i(), env={"ENABLE_TURBO_MODE": "1"})) == "admin"
    assert "ENABLE_TURBO_MODE is deprecated" in play.output
