"""Things that stand between a playbook and its API server, on a free port of 127.0.0.1.

    with gateway("operator", cluster.kubeconfig, tmp_path) as through:
        play(task("k8s_info", kind="Pod", kubeconfig=through.kubeconfig))
        assert through.log == [...]  # (method, path), in order of arrival; the balancer cannot see them

operator      the proxy of an Ansible operator (v1.39 and later): reads come from a cache that is a second behind,
              and every list without a field selector ends in `continue: continue-not-supported`
redirect      answers /old/... with a 307 to the same path without /old
buffer        holds each answer back until it ends, watches included
intermediate  serves TLS, and the kubeconfig trusts only the intermediate CA
idle          a TCP balancer that drops a connection after IDLE_SECONDS of silence

All carry exec streams. All but the balancer lend the kubeconfig's rights to whoever connects: use test clusters only.
"""

import base64
import contextlib
import http.client
import http.server
import json
import re
import select
import socket
import socketserver
import ssl
import subprocess
import threading
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import yaml

CACHE_LAG = 1
IDLE_SECONDS = 8

_COLLECTION = re.compile(r".*/namespaces/[^/]+/[^/]+")
_OBJECT = re.compile(r".*/namespaces/[^/]+/[^/]+/[^/]+")


def relay(near, far, idle_seconds=None):
    """Pass bytes both ways until one side closes, or both have been silent for too long."""
    peer = {near: far, far: near}
    with contextlib.suppress(OSError):
        while ready := select.select(list(peer), [], [], idle_seconds)[0]:
            for source in ready:
                data = source.recv(2**16)
                if not data:
                    return
                peer[source].sendall(data)


class Forwarder(http.server.BaseHTTPRequestHandler):
    """A reverse proxy without peculiarities."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_any(self):
        self.server.log.append((self.command, self.path))
        self.body = self.read_body()
        self.url = urlsplit(self.path)
        self.query = dict(parse_qsl(self.url.query))
        self.serve()

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length") or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def serve(self):
        if "Upgrade" in self.headers:
            self.carry_stream()
            return
        headers = {name: value for name, value in self.headers.items() if name.lower() in ("accept", "content-type")}
        with self.ask(self.command, self.path, self.body or None, headers) as response:
            if "watch" in self.query:
                self.pass_on_watch(response)
            else:
                self.pass_on(response)

    @contextlib.contextmanager
    def ask(self, method, path, body=None, headers=None):
        with contextlib.closing(http.client.HTTPSConnection(*self.server.upstream, context=self.server.tls)) as far:
            far.request(method, path, body, headers or {})
            yield far.getresponse()

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def pass_on(self, response):
        self.answer(response.status, response.read(), {"Content-Type": response.getheader("Content-Type")})

    def pass_on_watch(self, response):
        self.send_response(response.status)
        self.send_header("Content-Type", response.getheader("Content-Type"))
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        while data := response.read1():
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def carry_stream(self):
        self.close_connection = True
        del self.headers["Authorization"]
        head = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        connection = socket.create_connection(self.server.upstream)
        with self.server.tls.wrap_socket(connection, server_hostname=self.server.upstream[0]) as far:
            far.sendall(f"{self.requestline}\r\n{head}\r\n".encode("latin-1"))
            relay(self.connection, far)

    def log_message(self, *_):
        pass


class Redirector(Forwarder):
    def serve(self):
        if self.path.startswith("/old/"):
            location = f"http://127.0.0.1:{self.server.server_port}{self.path.removeprefix('/old')}"
            self.answer(307, b"", {"Location": location})
        else:
            super().serve()


class Buffer(Forwarder):
    pass_on_watch = Forwarder.pass_on


class OperatorProxy(Forwarder):
    def serve(self):
        is_list = self.command == "GET" and _COLLECTION.fullmatch(self.url.path)
        stale, until = self.server.cache.get(self.url.path, (b"", 0))
        lagging = time.monotonic() < until
        if is_list and not {"watch", "fieldSelector"} & set(self.query):
            self.list_without_paging()
        elif self.command == "GET" and lagging:
            self.answer(200, stale)
        else:
            if self.command in ("PATCH", "PUT") and _OBJECT.fullmatch(self.url.path) and not lagging:
                self.remember_object()
            super().serve()

    def remember_object(self):
        with self.ask("GET", self.url.path) as response:
            if response.status == 200:
                self.server.cache[self.url.path] = response.read(), time.monotonic() + CACHE_LAG

    def list_without_paging(self):
        selector = urlencode({"labelSelector": self.query.get("labelSelector", "")})
        with self.ask("GET", f"{self.url.path}?{selector}") as response:
            if response.status != 200:
                self.pass_on(response)
                return
            page = {**json.load(response), "metadata": {"continue": "continue-not-supported"}}
        self.answer(200, json.dumps(page).encode())


class Balancer(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.upstream) as far:
            relay(self.request, far, IDLE_SECONDS)


class Server(http.server.ThreadingHTTPServer):
    """Serves from a thread for the length of a `with` statement."""

    request_queue_size = 128

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.log = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def use_tls(self, certificate, key):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self.server_port}"

    def handle_error(self, *_):
        """Clients hang up on watches."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class CountingRelay(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.log.append(self.request)
        with socket.create_connection(self.server.upstream) as far:
            relay(self.request, far)


def counting_relay(port):
    """Return a server that leads to this port of 127.0.0.1. Its log has an entry for each connection."""
    server = Server(CountingRelay)
    server.upstream = "127.0.0.1", port
    return server


_HANDLERS = {
    "operator": OperatorProxy,
    "redirect": Redirector,
    "buffer": Buffer,
    "intermediate": Forwarder,
    "idle": Balancer,
}


def gateway(mode, kubeconfig, directory):
    """Return a server for a `with` statement. Its attribute `kubeconfig` names a file that leads through it."""
    config = yaml.safe_load(Path(kubeconfig).read_text())
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    upstream = urlsplit(cluster["server"])
    server = Server(_HANDLERS[mode])
    server.upstream = upstream.hostname, upstream.port
    server.cache = {}
    if mode == "idle":
        server.url = f"https://127.0.0.1:{server.server_port}"
    else:
        server.tls = _take_identity(cluster, user, directory)
        user["token"] = "not-checked"
    if mode == "intermediate":
        write_chain(directory)
        server.use_tls(directory / "leaf.crt", directory / "leaf.key")
        cluster["certificate-authority"] = str(directory / "middle.crt")
    cluster["server"] = f"{server.url}/old" if mode == "redirect" else server.url
    server.kubeconfig = str(directory / f"{mode}.kubeconfig")
    Path(server.kubeconfig).write_text(json.dumps(config))
    return server


def _take_identity(cluster, user, directory):
    """Move the certificates out of the kubeconfig, into a TLS context."""
    identity = directory / "gateway.pem"
    identity.write_bytes(b"".join(base64.b64decode(user.pop(f"client-{part}-data")) for part in ("certificate", "key")))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.load_verify_locations(cadata=base64.b64decode(cluster.pop("certificate-authority-data")).decode())
    tls.load_cert_chain(identity)
    return tls


def write_chain(directory):
    """Write the certificates and keys root, middle and leaf, each issued by the one before."""
    authority = ["-addext", "keyUsage=critical,keyCertSign"]
    server = ["-addext", "basicConstraints=CA:FALSE", "-addext", "subjectAltName=IP:127.0.0.1"]
    issuer = []
    for name, extensions in (("root", authority), ("middle", authority), ("leaf", server)):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        argv = ["openssl", "req", "-x509", "-days", "2", "-subj", f"/CN={name}", "-out", f"{name}.crt"]
        subprocess.run([*argv, *key, *issuer, *extensions], cwd=directory, check=True, capture_output=True)
        issuer = ["-CA", f"{name}.crt", "-CAkey", f"{name}.key"]
