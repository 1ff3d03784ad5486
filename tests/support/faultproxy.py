"""A plain-HTTP proxy in front of a throwaway Kubernetes API server that injects faults.

    with FaultProxy(kubeconfig, [Rule("reset_after", method="POST", times=1)]) as proxy:
        proxy.write_kubeconfig(path)
        ...
        assert proxy.log == [...]  # (method, path, status or fault), in order of arrival

The first rule that matches a request and is not used up decides its fate. A fault is one of:

    a status code   answer with a Status object, and Retry-After if the rule has retry_after
    "reset_before"  reset the connection; the server never sees the request
    "reset_after"   let the server carry out the request, then reset instead of answering
    "hang"          never answer
    "cut"           forward `size` bytes of the answer, then close (exec streams and watches too)
    "delay"         hold the request for `seconds`, then forward it (to widen a race)

KUBECONFIG needs inline certificates for its first cluster and user. The proxy listens on a free
port of 127.0.0.1 and lends that user's rights to whoever connects: use test clusters only.
"""

from __future__ import annotations

import base64
import contextlib
import dataclasses
import http.server
import json
import re
import select
import socket
import ssl
import struct
import sys
import tempfile
import threading
import urllib.parse
from pathlib import Path

import yaml


@dataclasses.dataclass
class Rule:
    fault: int | str
    method: str = ".*"  # regular expression, matched in full
    path: str = ""  # regular expression, searched for in the path and query
    skip: int = 0  # let this many matching requests through first
    times: float = float("inf")
    retry_after: int | None = None
    size: int = 0
    seconds: float = 0
    message: str = "injected"

    def claims(self, method, path):
        if self.times <= 0 or not (re.fullmatch(self.method, method) and re.search(self.path, path)):
            return False
        if self.skip:
            self.skip -= 1
            return False
        self.times -= 1
        return True


class Handler(http.server.BaseHTTPRequestHandler):
    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            rule = next((r for r in self.server.rules if r.claims(self.command, self.path)), None)
            fault = rule and rule.fault
            self.server.log.append((self.command, self.path, fault or "forwarded"))
        with contextlib.suppress(OSError):
            if isinstance(fault, int):
                self.refuse(rule)
            elif fault == "reset_before":
                self.reset()
            elif fault == "hang":
                self.server.stopping.wait()
            elif fault == "reset_after":
                with self.forward(body) as upstream:
                    upstream.recv(1)
                self.reset()
            else:
                self.server.stopping.wait(rule.seconds if rule else 0)
                with self.forward(body) as upstream:
                    self.relay(upstream, rule.size if fault == "cut" else sys.maxsize)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def refuse(self, rule):
        reason = http.HTTPStatus(rule.fault).phrase.replace(" ", "")
        status = {"kind": "Status", "apiVersion": "v1", "status": "Failure"}
        body = json.dumps(status | {"code": rule.fault, "reason": reason, "message": rule.message})
        self.send_response(rule.fault)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if rule.retry_after is not None:
            self.send_header("Retry-After", str(rule.retry_after))
        self.end_headers()
        self.wfile.write(body.encode())

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()

    def forward(self, body):
        """Send the request on a connection of its own, so that the answer ends at end of file."""
        address = self.server.upstream
        upstream = self.server.tls.wrap_socket(
            socket.create_connection((address.hostname, address.port)), server_hostname=address.hostname
        )
        if "Upgrade" not in self.headers:
            del self.headers["Connection"]
            self.headers["Connection"] = "close"
        head = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        upstream.sendall(f"{self.requestline}\r\n{head}\r\n".encode("latin-1") + body)
        return upstream

    def relay(self, upstream, budget):
        while budget > 0 and not self.server.stopping.is_set():
            ready = select.select([upstream, self.connection], [], [], 0.5)[0]
            for source in ready:
                data = source.recv(65536)
                if not data:
                    return
                if source is upstream:
                    self.connection.sendall(data[:budget])
                    budget -= len(data)
                else:
                    upstream.sendall(data)

    def log_message(self, *_):
        pass


class FaultProxy(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, kubeconfig, rules=(), listen=True):
        """Without `listen`, the port refuses connections until `server_activate` is called."""
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=listen)
        if not listen:
            self.server_bind()
        self.rules, self.log = list(rules), []
        self.lock, self.stopping = threading.Lock(), threading.Event()
        config = yaml.safe_load(Path(kubeconfig).read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self.upstream = urllib.parse.urlsplit(cluster["server"])
        authority = base64.b64decode(cluster["certificate-authority-data"]).decode()
        self.tls = ssl.create_default_context(cadata=authority)
        with tempfile.NamedTemporaryFile() as pem:
            for field in ("client-certificate-data", "client-key-data"):
                pem.write(base64.b64decode(user[field]))
            pem.flush()
            self.tls.load_cert_chain(pem.name)

    def write_kubeconfig(self, path):
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "faulty",
            "contexts": [{"name": "faulty", "context": {"cluster": "faulty", "user": "anyone"}}],
            "clusters": [{"name": "faulty", "cluster": {"server": f"http://127.0.0.1:{self.server_port}"}}],
            "users": [{"name": "anyone", "user": {}}],
        }
        Path(path).write_text(json.dumps(config))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()
