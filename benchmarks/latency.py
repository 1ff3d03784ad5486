"""A relay on loopback that makes the cluster seem far away. TLS passes through it untouched."""

from __future__ import annotations

import contextlib
import queue
import socket
import socketserver
import threading
import time
from collections.abc import Iterator


def _relay(source: socket.socket, sink: socket.socket, seconds: float) -> None:
    held: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def deliver() -> None:
        with contextlib.suppress(OSError):
            while True:
                due, data = held.get()
                time.sleep(max(due - time.monotonic(), 0))
                if not data:
                    return sink.shutdown(socket.SHUT_WR)
                sink.sendall(data)

    courier = threading.Thread(target=deliver, daemon=True)
    courier.start()
    with contextlib.suppress(OSError):
        while data := source.recv(2**17):
            held.put((time.monotonic() + seconds, data))
    held.put((0, b""))
    courier.join()


@contextlib.contextmanager
def delayed(port: int, seconds: float) -> Iterator[int]:
    """Yield a port that leads to this one, with the time added to each round trip."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", port)) as upstream:
                for end in (upstream, self.request):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=_relay, args=(self.request, upstream, seconds), daemon=True).start()
                _relay(upstream, self.request, 0)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1]
        server.shutdown()
