"""The keeper: one process for a run, in which tasks call functions whose memory is to outlast them.

Its socket is in the controller's private directory, so only the user who runs Ansible can reach it.
"""

from __future__ import annotations

import collections
import contextlib
import os
import pickle
import shutil
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar, cast

from .detached import is_running, run_detached

_SOCKET = "kubernetes.core-keeper"
# How soon the keeper notices that the run has ended.
_WATCH_SECONDS = 0.2
# A module may have an older Python than the keeper.
_PICKLE_PROTOCOL = 4

_Answer = TypeVar("_Answer")

# By directory, the connections on which no call is under way. A fork must not share its parent's.
_idle: collections.defaultdict[str, list[socket.socket]] = collections.defaultdict(list)
os.register_at_fork(after_in_child=_idle.clear)


class KeeperDied(Exception):
    """The keeper ended during a call, which it may have carried out."""


def call(directory: str, function: Callable[..., _Answer], *arguments: object) -> _Answer:
    """Call a function of a module's top level in the directory's keeper. If there is none, call it in this process."""
    try:
        peer: socket.socket | None = _idle[directory].pop()
    except IndexError:
        peer = _connect(directory)
    if peer is None:
        return function(*arguments)
    try:
        with peer.makefile("rb") as answer:
            peer.sendall(pickle.dumps((function, arguments), _PICKLE_PROTOCOL))
            returned, raised = pickle.load(answer)
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        _idle.clear()
        raise KeeperDied("the process that keeps the run's connections has ended") from error
    _idle[directory].append(peer)
    if raised:
        raise raised
    return cast(_Answer, returned)


def is_reachable(directory: str) -> bool:
    if peer := _connect(directory):
        _idle[directory].append(peer)
    return bool(peer)


def ensure_running(directory: str, controller: int) -> None:
    """Start a keeper unless there is one. It ends with the process `controller`, and then removes the directory."""
    if is_reachable(directory):
        return
    with socket.socket(socket.AF_UNIX) as listener:
        with _address(directory) as address:
            with contextlib.suppress(FileNotFoundError):
                os.remove(address)
            listener.bind(address)
            os.chmod(address, 0o600)
        listener.listen(socket.SOMAXCONN)
        run_detached(lambda: _serve(listener, directory, controller), kept=listener.fileno())


def _connect(directory: str) -> socket.socket | None:
    peer = socket.socket(socket.AF_UNIX)
    try:
        with _address(directory) as address:
            peer.connect(address)
    except OSError:
        peer.close()
        return None
    return peer


@contextlib.contextmanager
def _address(directory: str) -> Iterator[str]:
    """The path of a socket is limited to about 100 bytes. On Linux, any open directory has a shorter one."""
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        short = f"/proc/self/fd/{descriptor}"
        yield os.path.join(short if os.path.isdir(short) else directory, _SOCKET)
    finally:
        os.close(descriptor)


def _serve(listener: socket.socket, directory: str, controller: int) -> None:
    # A signal to all of the run's processes must leave one to remove the directory.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    listener.settimeout(_WATCH_SECONDS)
    while os.path.isdir(directory) and is_running(controller):
        with contextlib.suppress(socket.timeout):
            peer = listener.accept()[0]
            threading.Thread(target=_answer, args=(peer,), daemon=True).start()
    shutil.rmtree(directory, ignore_errors=True)


def _answer(peer: socket.socket) -> None:
    """Answer one call after another, until the caller hangs up."""
    with contextlib.suppress(OSError, EOFError), peer, peer.makefile("rb") as questions:
        while True:
            function, arguments = pickle.load(questions)
            outcome: tuple[object, Exception | None]
            try:
                outcome = function(*arguments), None
            except Exception as error:
                outcome = None, error
            peer.sendall(pickle.dumps(outcome, _PICKLE_PROTOCOL))
