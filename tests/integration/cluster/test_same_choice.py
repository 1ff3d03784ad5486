"""On generated kubeconfigs and environments, the modules, helm and the kubectl connection choose what kubectl does.

The servers are mocks that note who has asked. CHOICE_CASES sets the number of cases.
"""

import base64
import contextlib
import http.server
import json
import os
import random
import socket
import ssl
import subprocess
from types import SimpleNamespace

import pytest
from ansible.errors import AnsibleError
from ansible.playbook.play_context import PlayContext

from ansible_collections.kubernetes.core.plugins.connection import kubectl as kubectl_plugin
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.connection import Connection
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.request import Request
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.connection import (
    CONNECTION_OPTIONS,
    ConnectedHelm,
)
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from devel import programs
from tests.support.gateway import Server, relay

CASES = int(os.environ.get("CHOICE_CASES", "30"))
NAMES = ("a", "b")
PEM_PARTS = (("cert", "crt"), ("key", "key"))
FLAGS = {
    "context": "--context",
    "host": "--server",
    "api_key": "--token",
    "ca_cert": "--certificate-authority",
    "client_cert": "--client-certificate",
    "client_key": "--client-key",
    "impersonate_user": "--as",
    "impersonate_groups": "--as-group",
}
PLUGIN = """#!/bin/sh
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
  "status": {"token": "'$WHO-$(cat note)'"}}'
"""


class Witness(http.server.BaseHTTPRequestHandler):
    """Refuses everything as a bad request, which no client repeats. As a proxy, it notes that it was used."""

    def do_GET(self):
        certificate = self.connection.getpeercert()
        self.server.seen.setdefault("server", self.server.name)
        self.server.seen.setdefault("certificate", certificate and certificate["subject"][0][0][1])
        for header in ("Authorization", "Impersonate-User", "Impersonate-Group"):
            self.server.seen.setdefault(header, self.headers.get_all(header))
        self.send_error(400)

    def do_CONNECT(self):
        self.server.seen["proxy"] = self.server.name
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as upstream:
            self.send_response(200)
            self.end_headers()
            relay(self.connection, upstream)

    def log_message(self, *_):
        pass


def certify(directory, name, *arguments):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    argv = ["openssl", "req", "-x509", "-days", "2", "-subj", f"/CN={name}", "-out", f"{name}.crt", *key, *arguments]
    subprocess.run(argv, cwd=directory, check=True, capture_output=True)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    directory, seen = tmp_path_factory.mktemp("world"), {}
    issued = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    for name, arguments in {"ca": [], "other-ca": [], "ann": issued, "bob": issued}.items():
        certify(directory, name, *arguments)
    certify(directory, "server", *issued, "-addext", "subjectAltName=IP:127.0.0.1,IP:0.0.0.0,DNS:alias.test")
    (directory / "token").write_text("from-file\n")
    (directory / "plugin").write_text(PLUGIN)
    (directory / "plugin").chmod(0o700)
    (directory / "note").write_text("beside-the-kubeconfig")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=directory / "ca.crt")
    tls.verify_mode, tls.verify_flags = ssl.CERT_OPTIONAL, ssl.VERIFY_DEFAULT
    tls.load_cert_chain(directory / "server.crt", directory / "server.key")
    with contextlib.ExitStack() as stack:
        ports = {}
        for name in ("one", "two", "proxy-one", "proxy-two"):
            server = Server(Witness)
            server.name, server.seen, ports[name] = name, seen, server.server_port
            if not name.startswith("proxy"):
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            stack.enter_context(server)
        yield SimpleNamespace(directory=directory, seen=seen, ports=ports)


class Case:
    def __init__(self, seed, world):
        self.random, self.world = random.Random(seed), world
        self.options = self.some(
            0.2,
            context=self.pick(*NAMES),
            host=self.server(),
            api_key="from-option",
            ca_cert=str(world.directory / self.pick("ca.crt", "ca.crt", "other-ca.crt")),
            impersonate_user="option-user",
        )
        if "ca_cert" not in self.options:
            self.options |= self.some(0.15, validate_certs=False)
        if "impersonate_user" in self.options:
            self.options |= self.some(0.5, impersonate_groups="option-group")
        if self.random.random() < 0.15:
            self.options |= {f"client_{part}": str(world.directory / f"bob.{end}") for part, end in PEM_PARTS}
        self.files = [self.kubeconfig() for _ in range(self.random.randint(1, 3))]
        self.variables = self.some(
            0.3,
            HTTPS_PROXY=self.proxy(),
            https_proxy=self.proxy(),
            HTTP_PROXY=self.proxy(),
            ALL_PROXY=self.proxy(),
            NO_PROXY=self.pick("*", "0.0.0.0", "0.0.0.0/8", f"0.0.0.0:{world.ports['one']}", "a.test, .0"),
        )

    def pick(self, *choices):
        return self.random.choice(choices)

    def some(self, chance, **values):
        return {name: value for name, value in values.items() if self.random.random() < chance}

    def server(self):
        # To Go, 0.0.0.0 is not loopback, so proxy variables apply. It reaches this machine all the same.
        return f"https://{self.pick('127.0.0.1', '0.0.0.0')}:{self.world.ports[self.pick('one', 'two')]}"

    def proxy(self):
        return f"http://127.0.0.1:{self.world.ports[self.pick('proxy-one', 'proxy-two')]}"

    def pem(self, key, name):
        data = base64.b64encode((self.world.directory / name).read_bytes()).decode()
        if key.startswith("client") and "client_cert" in self.options:
            return {key: name}  # kubectl refuses a flag beside embedded data.
        return self.pick({key: name}, {f"{key}-data": data})

    def cluster(self):
        authority = self.pem("certificate-authority", "ca.crt")
        trust = self.pick(authority, authority, authority, {"insecure-skip-tls-verify": True}, {})
        extras = {"tls-server-name": self.pick("alias.test", "wrong.test"), "proxy-url": self.proxy()}
        return {"server": self.server(), **trust, **self.some(0.2, **extras)}

    def user(self):
        who = f"user{self.random.randrange(1000)}"
        plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin", "interactiveMode": "Never"}
        plugin["env"] = [{"name": "WHO", "value": who}]
        user = self.some(0.35, token=who, tokenFile="token", exec=plugin)
        if self.random.random() < 0.35:
            user |= self.pem("client-certificate", "ann.crt") | self.pem("client-key", "ann.key")
        if not user:
            user = self.pick({}, {"username": who, "password": "pw"})
        return user | self.pick({}, {}, {"as": "file-user"}, {"as": "file-user", "as-groups": ["file-group"]})

    def kubeconfig(self):
        def context():
            return {"cluster": self.pick(*NAMES), "user": self.pick(*NAMES)}

        config = {"apiVersion": "v1", "kind": "Config", **self.some(0.85, **{"current-context": self.pick(*NAMES)})}
        for kind, build in (("cluster", self.cluster), ("user", self.user), ("context", context)):
            config[f"{kind}s"] = [{"name": name, kind: build()} for name in NAMES if self.random.random() < 0.85]
        return config

    def write(self, prefix, **replaced):
        paths = [self.world.directory / f"{prefix}{number}" for number in range(len(self.files))]
        for path, config in zip(paths, self.files):
            path.write_text(json.dumps({**config, **replaced}))
        return ":".join(map(str, [self.world.directory / "missing", *paths]))


def by_kubectl(case, without_users, without_files=False):
    flags = [f"{flag}={case.options[name]}" for name, flag in FLAGS.items() if name in case.options]
    if "validate_certs" in case.options:
        flags.append("--insecure-skip-tls-verify")
    paths = case.write("oracle", users=[]) if without_users else os.environ["KUBECONFIG"]
    if without_files:
        paths, flags = os.devnull, [flag for flag in flags if not flag.startswith("--context")]
    # KUBERNETES_MASTER replaces the default address.
    environment = {**os.environ, "KUBECONFIG": paths, "KUBERNETES_MASTER": "unusable://"}
    argv = [programs.kubernetes() / "kubectl", *flags, "get", "--raw=/version"]
    done = subprocess.run(argv, env=environment, input="", capture_output=True, text=True, timeout=60)
    # Instead of being anonymous, kubectl asks for a login.
    case.is_anonymous = "Please enter Username" in done.stdout
    if case.is_anonymous:
        subprocess.run([*argv, "--token=none"], env=environment, capture_output=True, timeout=60)
        case.world.seen["Authorization"] = None


def by_module(directory):
    Api.open(Connection.of({}), lambda: str(directory), pytest.fail).call(Request("GET", ("version",)))


def by_helm(directory, validate_certs):
    params = {**dict.fromkeys(CONNECTION_OPTIONS), "validate_certs": validate_certs}
    params["binary_path"] = str(programs.helm(os.environ.get("CHOICE_HELM", "4")) / "helm")
    ConnectedHelm.of(SimpleNamespace(params=params, tmpdir=str(directory))).attempt("list")


def by_connection():
    plugin = kubectl_plugin.Connection(PlayContext(), kubectl_command=programs.kubernetes() / "kubectl")
    plugin.get_option = {"kubectl_pod": "p", "kubectl_namespace": "n"}.get
    plugin.exec_command("true")


@pytest.mark.parametrize("seed", range(CASES))
def test_all_choose_as_kubectl_does(seed, world, tmp_path, monkeypatch):
    case = Case(seed, world)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    variables = {f"K8S_AUTH_{name.upper()}": str(value) for name, value in case.options.items()}
    variables |= {"KUBECONFIG": case.write("config"), "HOME": str(tmp_path), "KUBERNETES_MASTER": "unusable://"}
    for name, value in (variables | case.variables).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "note").write_text("in-the-working-directory")

    def observe(client, *arguments, **keywords):
        world.seen.clear()
        with contextlib.suppress(CoreException, AnsibleError):
            client(*arguments, **keywords)
        seen = dict(world.seen)
        # Beside a certificate, the server does not look at a name and password.
        sent = (seen.get("Authorization") or [""])[0]
        if sent.startswith("Basic") and seen["certificate"]:
            seen["Authorization"] = None
        return seen if "server" in seen else "refused"

    # The two departures: a token replaces the whole user, and with a server and a user a module reads no kubeconfig.
    is_complete = "host" in case.options and bool({"api_key", "client_cert"} & set(case.options))
    expected = observe(by_kubectl, case, without_users=is_complete or "api_key" in case.options)
    assert observe(by_helm, tmp_path, case.options.get("validate_certs", True)) == expected
    assert observe(by_connection) == ("refused" if case.is_anonymous else expected)
    if is_complete:
        expected = observe(by_kubectl, case, without_users=True, without_files=True)
    assert observe(by_module, tmp_path) == expected
