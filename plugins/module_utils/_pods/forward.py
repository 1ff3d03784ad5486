"""A process that outlives its task, listens on a local port, and relays each connection to a pod."""

from __future__ import annotations

import contextlib
import json
import os
import selectors
import socket
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from .._cluster.client.api import Api
from .._cluster.client.errors import RequestError, explained
from .._cluster.client.ref import PODS, Ref
from .._runtime import load_everything
from .._runtime.detached import is_running, run_detached
from .._runtime.errors import CoreException
from .._runtime.module import Module, Params, Result, outcome
from .choice import NoPod, PodChoice
from .ports import check_port, ports_of
from .tunnel import Tunnel

# On the controller, the action puts the ID of Ansible's main process here.
RUN_PROCESS = "_KUBERNETES_CORE_RUN_PROCESS"

_STOP = b"stop"
_HOST = "127.0.0.1"
_PAUSE_SECONDS = 0.5
_CONTROL_SECONDS = 2
_ANSWER_SECONDS = 10

T = TypeVar("T")


@dataclass(frozen=True)
class Forward:
    choice: PodChoice
    port: str | None
    # 0 is any free port.
    local_port: int
    timeout: float
    lifetime: float
    # The process with which the forward ends.
    run_process: int | None

    @classmethod
    def of(cls, params: Params) -> Forward:
        check_port(params["port"])
        for option in ("timeout", "lifetime"):
            if params[option] <= 0:
                raise CoreException(f"{option} must be more than 0 seconds")
        run_process = int(os.environ[RUN_PROCESS]) if RUN_PROCESS in os.environ else None
        choice = PodChoice.of(params, "Service")
        return cls(
            choice, params["port"], params["local_port"] or 0, params["timeout"], params["lifetime"], run_process
        )

    def description(self, api: Api) -> Result:
        """Two tasks ask for the same forward if their descriptions are equal."""
        ref = self.choice.locate(api)
        where = f"{ref} ({ref.label_selector})" if ref.label_selector else str(ref)
        return {"target": where, "port": self.port, "server": api.transport.connection.host, "run": self.run_process}

    def endpoint(self, api: Api) -> tuple[Ref, int]:
        members = self.choice.members(api)
        pod = members.choose_pod(api)
        return Ref(PODS).of(pod), ports_of(members, pod, self.port)[1]


@dataclass(frozen=True)
class Control:
    """A private socket, on which the forward describes itself to a later task, and ends if the answer is `_STOP`."""

    local_port: int

    @property
    def _path(self) -> str:
        # Not under TMPDIR, which can differ between tasks, and be too long for a socket.
        return f"/tmp/kubernetes.core-forward-{os.geteuid()}-{self.local_port}"

    @contextlib.contextmanager
    def listening(self) -> Iterator[socket.socket]:
        """The caller holds the local port, so a socket that exists already was left by a killed process."""
        os.umask(0o077)
        with socket.socket(socket.AF_UNIX) as listener:
            try:
                with contextlib.suppress(FileNotFoundError):
                    os.remove(self._path)
                listener.bind(self._path)
            except OSError as error:
                raise CoreException(f"Cannot create the socket {self._path}: {error}") from error
            try:
                listener.listen()
                yield listener
            finally:
                os.remove(self._path)

    def ask(self, stop: bool = False) -> Result | None:
        """Return the description of this user's forward, or None if there is none. With `stop`, see it end."""
        try:
            if os.lstat(self._path).st_uid != os.geteuid():
                return None
            with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as answer:
                connection.settimeout(_ANSWER_SECONDS)
                connection.connect(self._path)
                line = answer.readline()
                if stop:
                    connection.sendall(_STOP)
                    answer.read()
        except (FileNotFoundError, ConnectionError):
            return None
        except OSError as error:
            raise CoreException(f"The port forward on {self.local_port} does not answer: {error}") from error
        return json.loads(line) if line else None


def start_forward(api: Api, forward: Forward, module: Module) -> Result:
    """Return the result that the new process reports, or its failure."""

    def report(result: Result) -> None:
        with answer:
            json.dump(result, answer)

    def serve(_module: Module) -> Result:
        _serve(api, forward, report)
        return {}

    def serve_or_report() -> None:
        if failure := outcome(serve, module):
            report(failure)

    load_everything()
    reading, writing = os.pipe()
    with open(writing, "w", encoding="utf-8") as answer:
        run_detached(serve_or_report, kept=writing)
    with open(reading, "rb") as pipe:
        result: Result = json.loads(pipe.read() or b"{}")
    return result or {"failed": True, "msg": "The process of the port forward ended before it was ready."}


def _serve(api: Api, forward: Forward, report: Callable[[Result], None]) -> None:
    """Report once the pod has accepted a connection, and return when the forward has ended."""
    description = forward.description(api)
    with _listener(forward.local_port) as listener:
        local_port = listener.getsockname()[1]
        with explained(f"Failed to forward a port to {description['target']}"):
            pod = _until_timeout(api, forward, _probe)
        with Control(local_port).listening() as control, selectors.DefaultSelector() as selector:
            selector.register(listener, selectors.EVENT_READ)
            selector.register(control, selectors.EVENT_READ)
            report({"changed": True, "local_port": local_port, "pod": pod.name})
            end = time.monotonic() + forward.lifetime
            while time.monotonic() < end and (forward.run_process is None or is_running(forward.run_process)):
                ready = {key.fileobj for key, _events in selector.select(_PAUSE_SECONDS)}
                if listener in ready:
                    _accept(api, forward, listener)
                if control in ready and _is_told_to_stop(control, description):
                    return


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise CoreException(
            f"Cannot listen on {_HOST}:{port}: {cause}. Leave out local_port for a free one."
        ) from error


def _is_told_to_stop(control: socket.socket, description: Result) -> bool:
    with contextlib.suppress(OSError), control.accept()[0] as connection:
        connection.settimeout(_CONTROL_SECONDS)
        connection.sendall(json.dumps(description).encode() + b"\n")
        if connection.recv(len(_STOP)) == _STOP:
            # It stays open until the process ends, which is how the asking task knows of that.
            connection.detach()
            return True
    return False


def _accept(api: Api, forward: Forward, listener: socket.socket) -> None:
    def relay(client: socket.socket) -> None:
        # The client learns of a failure as from any proxy, by the end of its connection.
        with client, contextlib.suppress(CoreException, OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with contextlib.closing(_until_timeout(api, forward, Tunnel)) as tunnel:
                tunnel.relay(client)

    with contextlib.suppress(OSError):
        threading.Thread(target=relay, args=listener.accept()[:1], daemon=True).start()


def _probe(api: Api, pod: Ref, port: int) -> Ref:
    with contextlib.closing(Tunnel(api, pod, port)) as tunnel:
        tunnel.await_acceptance()
    return pod


def _until_timeout(api: Api, forward: Forward, connect: Callable[[Api, Ref, int], T]) -> T:
    """Choose the pod anew for each attempt, since the last one may have gone."""
    api = replace(api, deadline=time.monotonic() + forward.timeout)
    while True:
        try:
            return connect(api, *forward.endpoint(api))
        except (NoPod, RequestError) as error:
            is_denied = isinstance(error, RequestError) and error.status in (401, 403)
            if is_denied or time.monotonic() + _PAUSE_SECONDS > api.deadline:
                raise
        time.sleep(_PAUSE_SECONDS)
