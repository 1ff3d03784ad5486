"""A Python interpreter for modules that has its libraries imported already.

The reference spends most of a task importing the kubernetes package. `serve` imports it once and forks for each module,
so every module still gets a new process, with the streams, directory and environment that Ansible gave it.
"""

import importlib
import json
import os
import signal
import socket
import sys

LIBRARIES = (
    "ansible.module_utils.basic",
    "ansible.module_utils.urls",
    "jsonpatch",
    "kubernetes",
    "kubernetes.dynamic",
    "kubernetes.stream",
    "kubernetes_validate",
)


def serve(listener):
    for name in LIBRARIES:
        importlib.import_module(name)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        caller, _ = listener.accept()
        with caller:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                status = _run_module(caller)
                sys.stdout.flush()
                sys.stderr.flush()
                caller.sendall(bytes([status]))
                os._exit(0)


def _run_module(caller):
    _, streams, _, _ = socket.recv_fds(caller, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    directory, environment = json.loads(caller.makefile().readline())
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = [""]
    try:
        with open(0, "rb", closefd=False) as source:
            exec(compile(source.read(), "<stdin>", "exec"), {"__name__": "__main__"})
    except SystemExit as stop:
        return 1 if stop.code else 0
    except Exception:
        sys.excepthook(*sys.exc_info())
        return 1
    return 0


def call(address):
    """Stand in for `python`, with a module on standard input."""
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"."], [0, 1, 2])
        server.sendall(json.dumps([os.getcwd(), dict(os.environ)]).encode() + b"\n")
        return server.recv(1)[0]


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(socket.socket(fileno=int(sys.argv[2])))
    else:
        sys.exit(call(sys.argv[2]))
