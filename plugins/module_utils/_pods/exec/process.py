"""Runs a program in a container: the channels of a websocket as the streams and exit status of a process."""

from __future__ import annotations

import json
import math
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO

from ..._cluster.client.api import Api
from ..._cluster.client.errors import ApiError, NetworkError, RequestError
from ..._cluster.client.ref import Ref
from ..._cluster.client.request import Request
from ..._runtime.data import dig
from ..websocket import SILENCE_LIMIT, WebSocket

# Only version 5, from Kubernetes 1.30, can end the input. Version 4 is used wherever it suffices: the API server
# passes it through, so the status is known to follow the last byte of output, and a break cannot look like success.
_PLAIN, _WITH_END_OF_INPUT = "v4.channel.k8s.io", "v5.channel.k8s.io"
# A message begins with the number of its channel. One on the last channel closes the channel that it names.
_STDIN, _STDOUT, _STDERR, _STATUS, _CLOSE_CHANNEL = b"\0", b"\1", b"\2", b"\3", b"\xff"
_MESSAGE_SIZE = 2**17
_COUNTED_INPUT = ("/bin/sh", "-c", 'size=$1; shift; head -c "$size" | "$@"', "sh")
# containerd silently drops the rest of the input once no process holds the output open, as happens at once with
# `sh -c 'cat >file'` and `dd of=file`. And the status of a program that leaves much input unread may never be sent.
# This shell holds the output open, and reads what is left.
_SHIELD = '(exec "$@"); rc=$?; { cat || while read -r rest; do :; done; } >/dev/null 2>&1; exit $rc'


class NotRun(RequestError):
    """The program was not started, for example because it is not there."""


@dataclass(frozen=True)
class Input:
    chunks: Iterable[bytes]
    size: int

    @classmethod
    def of(cls, data: bytes) -> Input:
        return cls([data], len(data))


@dataclass(frozen=True)
class Finished:
    rc: int
    stdout: bytes
    stderr: str


@dataclass
class Traffic:
    """The bytes that have gone to and from a container's programs."""

    size: int = 0

    def counted(self, messages: Iterable[bytes]) -> Iterator[bytes]:
        for message in messages:
            self.size += len(message)
            yield message


class Process:
    """Use it in a `with` statement. Leaving that closes the connection, which does not stop the program."""

    def __init__(self, websocket: WebSocket, outgoing: Iterable[bytes], traffic: Traffic) -> None:
        self._websocket = websocket
        self._messages = traffic.counted(websocket.converse(traffic.counted(outgoing)))
        self._stderr = bytearray()
        self._rc: int | None = None

    def __enter__(self) -> Process:
        return self

    def __exit__(self, *failure: object) -> None:
        self._websocket.close()

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace")

    def read(self) -> bytes:
        """Return the next piece of standard output, or nothing once the program has ended."""
        while self._rc is None:
            message = next(self._messages, None)
            if message is None:
                raise NetworkError("the connection was closed before the command's exit status arrived")
            channel, data = message[:1], message[1:]
            if data and channel == _STDOUT:
                return data
            if channel == _STDERR:
                self._stderr += data
            elif data and channel == _STATUS:
                self._rc = _exit_code(data)
        return b""

    def output(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def wait(self) -> int:
        """Discard the rest of standard output, and return the exit code."""
        while self._rc is None:
            self.read()
        return self._rc


@dataclass(frozen=True)
class Container:
    """Without a name, the server chooses. `deadline` is a `time.monotonic` value, for all that is run here."""

    api: Api
    pod: Ref
    name: str | None
    deadline: float = math.inf
    # Whether its commands may be started again when it is unknown if the first attempt got through.
    repeatable: bool = False
    # How long the server may leave a ping unanswered.
    silence_limit: float = SILENCE_LIMIT
    traffic: Traffic = field(default_factory=Traffic)

    def run(self, argv: Sequence[str], stdin: Input | None = None) -> Finished:
        with self.start(argv, stdin) as process:
            stdout = b"".join(process.output())
            return Finished(process.wait(), stdout, process.stderr)

    def succeeds(self, argv: Sequence[str]) -> bool:
        try:
            return self.run(argv).rc == 0
        except NotRun:
            return False

    def start(self, argv: Sequence[str], stdin: Input | None = None) -> Process:
        if stdin is None:
            return self._start(argv, _PLAIN, None)
        try:
            return self._start(argv, _WITH_END_OF_INPUT, _ended(_as_messages(stdin.chunks)))
        except ApiError as error:
            # Container runtimes refuse a protocol that they do not know with one of these, before they run anything.
            if error.status not in (400, 403):
                raise
        # Asked beforehand, because a missing head leaves the input unread.
        if not self.succeeds(["/bin/sh", "-c", ": | head -c 1"]):
            raise NotRun("before Kubernetes 1.30, stdin needs /bin/sh and head in the container")
        return self._start([*_COUNTED_INPUT, str(stdin.size), *argv], _PLAIN, _as_messages(stdin.chunks))

    def _start(self, argv: Sequence[str], protocol: str, outgoing: Iterable[bytes] | None) -> Process:
        streams = {"stdin": outgoing is not None, "stdout": True, "stderr": True}
        query = {"container": self.name, "command": list(argv), **streams}
        request = Request("GET", self.pod.sub("exec").object_path(), query, repeatable=self.repeatable)
        websocket = WebSocket.open(self.api, request, protocol, self.deadline, self.silence_limit)
        return Process(websocket, outgoing or (), self.traffic)


def shielded(argv: Sequence[str]) -> list[str]:
    """Return a command that is safe to give input, whatever it does with its streams. It needs a shell."""
    return ["/bin/sh", "-c", _SHIELD, "sh", *argv]


def operand(path: str) -> str:
    """Return the path in a form that no program takes for an option."""
    return posixpath.join(".", path)


def exactly(file: IO[bytes], size: int, name: str) -> Iterator[bytes]:
    """Yield `size` bytes of a file, since the other side has been told to expect that many."""
    while size:
        chunk = file.read(min(size, _MESSAGE_SIZE))
        if not chunk:
            raise OSError(f"{name} became shorter while it was being read")
        size -= len(chunk)
        yield chunk


def _as_messages(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Even out the sizes: the server holds a whole message in memory, and spends time on each."""
    pending = bytearray()
    for chunk in chunks:
        pending += chunk
        while len(pending) >= _MESSAGE_SIZE:
            yield _STDIN + pending[:_MESSAGE_SIZE]
            del pending[:_MESSAGE_SIZE]
    if pending:
        yield _STDIN + pending


def _ended(messages: Iterable[bytes]) -> Iterator[bytes]:
    yield from messages
    yield _CLOSE_CHANNEL + _STDIN


def _exit_code(report: bytes) -> int:
    try:
        status = json.loads(report)
    except ValueError:
        status = None
    if dig(status, "status") == "Success":
        return 0
    for cause in dig(status, "details", "causes") or []:
        if cause.get("reason") == "ExitCode":
            return int(cause["message"])
    raise NotRun(dig(status, "message") or report.decode(errors="replace"))
