"""The websocket against a scripted server, for what a real one does not do on demand."""

import base64
import hashlib
import http.server
import math
import socket
import threading

import pytest
from websocket import ABNF, frame_buffer

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.connection import Connection
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import NetworkError, RequestError
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.request import Request
from ansible_collections.kubernetes.core.plugins.module_utils._pods import websocket
from tests.support.gateway import Server

SILENCE_LIMIT = 0.5


def frame(opcode, payload=b""):
    return ABNF(1, 0, 0, 0, opcode, 0, payload).format()


class Peer(http.server.BaseHTTPRequestHandler):
    """Sends its first message along with the headers, and then leaves the connection to `server.script`."""

    def do_GET(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        headers = {
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Accept": base64.b64encode(hashlib.sha1(key.encode()).digest()).decode(),
            "Sec-WebSocket-Protocol": "test",
            **self.server.headers,
        }
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(
            f"HTTP/1.1 101 Switching Protocols\r\n{head}\r\n".encode() + frame(ABNF.OPCODE_BINARY, b"first")
        )
        self.server.script(self)
        self.wfile.write(frame(ABNF.OPCODE_CLOSE))
        self.server.finished.wait()

    def next_frame(self):
        return frame_buffer(self.rfile.read, True).recv_frame()


@pytest.fixture
def peer(monkeypatch):
    monkeypatch.setattr(websocket, "PING_INTERVAL", 0.05)
    with Server(Peer) as server:
        server.headers, server.script, server.finished = {}, lambda handler: None, threading.Event()
        yield server
        server.finished.set()


def open_to(peer):
    settings = Connection.of({"host": peer.url, "api_key": "t", "no_proxy": "*"})
    api = Api.open(settings, lambda: None, pytest.fail)
    return websocket.WebSocket.open(api, Request("GET", ("exec",)), "test", math.inf, SILENCE_LIMIT)


def test_a_frame_that_arrives_with_the_headers_is_not_lost(peer):
    assert list(open_to(peer).converse([])) == [b"first"]


@pytest.mark.parametrize(
    ("header", "message"),
    [("Sec-WebSocket-Accept", "Accept header does not match"), ("Upgrade", "did not upgrade")],
)
def test_a_wrong_handshake_is_refused(peer, header, message):
    peer.headers = {header: "wrong"}
    with pytest.raises(RequestError, match=message):
        open_to(peer)


def test_each_frame_has_its_own_mask(peer):
    peer.script = lambda handler: peer.log.extend(handler.rfile.read(10) for _ in range(3))
    list(open_to(peer).converse([b"same"] * 3))
    assert len({sent[2:6] for sent in peer.log}) == 3


def test_a_quiet_connection_lasts_while_pings_are_answered(peer):
    def answer_pings(handler):
        for _ in range(20):
            peer.log.append(handler.next_frame().opcode)
            handler.wfile.write(frame(ABNF.OPCODE_PONG))

    peer.script = answer_pings
    list(open_to(peer).converse([]))
    assert peer.log == [ABNF.OPCODE_PING] * 20


@pytest.mark.parametrize("outgoing", [[], [bytes(2**17)] * 400], ids=["download", "upload"])
def test_a_stalled_connection_fails(peer, outgoing):
    peer.script = lambda handler: peer.finished.wait()
    with pytest.raises(NetworkError, match=r"has not answered for 0\.5 seconds"):
        list(open_to(peer).converse(outgoing))


def test_the_servers_ping_is_answered(peer):
    def ping(handler):
        handler.wfile.write(frame(ABNF.OPCODE_PING, b"there?"))
        while (answer := handler.next_frame()).opcode != ABNF.OPCODE_PONG:
            pass
        peer.log.append(answer.data)

    peer.script = ping
    list(open_to(peer).converse([]))
    assert peer.log == [b"there?"]


def test_tcp_keep_alive_is_on(peer):
    assert open_to(peer)._socket.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
