"""The keeper holds a run's connections, mixes up no users or clusters, and is never needed or left behind."""

import contextlib
import http.server
import json
import os
import pickle
import signal
import socket
import stat
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.faultproxy import Rule
from tests.support.gateway import Server, counting_relay, write_chain
from tests.support.kubectl import eventually
from tests.support.objects import config_map
from tests.support.playbook import FAILS, command, task
from tests.support.pods import server_of, token_of

REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
LOCAL_HOSTS = {"hosts": "all", "connection": "local", "vars": {"ansible_python_interpreter": sys.executable}}


def keeper_socket(play):
    return eventually(lambda: next((play.directory / "home").rglob("kubernetes.core-keeper"), None))


def keeper_process(play):
    """Ask the keeper of this test's own run for its process ID."""
    path = keeper_socket(play)
    directory = os.open(path.parent, os.O_RDONLY)
    with socket.socket(socket.AF_UNIX) as peer:
        peer.connect(f"/proc/self/fd/{directory}/{path.name}")
        os.close(directory)
        peer.sendall(pickle.dumps((os.getpid, ())))
        return pickle.load(peer.makefile("rb"))[0]


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


def until(name):
    """Build a task that holds the play until the test creates this file."""
    return command("sh", "-c", f"touch at-{name}; for i in $(seq 600); do [ -e {name} ] && break; sleep 0.1; done")


@contextlib.contextmanager
def meanwhile(function):
    thread = threading.Thread(target=function, daemon=True)
    thread.start()
    yield
    thread.join(10)


class OtherCluster(http.server.BaseHTTPRequestHandler):
    """Serves SelfSubjectReviews alone, and takes any token for the name of a user."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.answer({"resources": [{"name": "selfsubjectreviews", "kind": REVIEW["kind"], "verbs": ["create"]}]})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        user = self.headers["Authorization"].removeprefix("Bearer key-of-")
        self.answer({**REVIEW, "metadata": {}, "status": {"userInfo": {"username": f"elsewhere-{user}"}}})

    def answer(self, document):
        body = json.dumps(document).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def other_cluster(tmp_path):
    write_chain(tmp_path)
    server = Server(OtherCluster)
    server.use_tls(tmp_path / "leaf.crt", tmp_path / "leaf.key")
    with server:
        yield server


@pytest.fixture
def counter(cluster):
    with counting_relay(urlsplit(server_of(cluster)).port) as server:
        server.host = f"https://127.0.0.1:{server.server_port}"
        yield server


def test_tasks_and_lookups_share_a_connection(play, counter):
    read = task("k8s_info", kind="Namespace", name="default", host=counter.host)
    lookup = f"{{{{ lookup('kubernetes.core.k8s', kind='Namespace', name='default', host='{counter.host}') }}}}"
    *_, looked_up = play(*[read] * 5, task("ansible.builtin.debug", msg=lookup))
    assert looked_up["msg"]["metadata"]["name"] == "default"
    # On a busy machine, a pause between two tasks may be long enough to end a connection.
    assert len(counter.log) <= 2


def test_twenty_forks_alternate_between_users_and_clusters(play, kube, cluster, counter, other_cluster, tmp_path):
    files = {"client_cert": "counted.crt", "client_key": "counted.key", "ca_cert": "ca.crt"}
    files = {option: str(cluster.directory / name) for option, name in files.items()}
    elsewhere = {"host": other_cluster.url, "ca_cert": str(tmp_path / "middle.crt")}
    users = {
        "admin": {"host": counter.host},
        "counted": {"host": counter.host, **files},
        "jo": {"host": counter.host, "impersonate_user": "jo"},
        **{f"system:serviceaccount:{kube.namespace}:{name}": {"api_key": token_of(kube, name)} for name in "ab"},
        **{f"elsewhere-{name}": {**elsewhere, "api_key": f"key-of-{name}"} for name in ("carol", "david")},
    }
    turns = [{"user": user, **options} for user, options in users.items()]
    names = ("host", "api_key", "ca_cert", "client_cert", "client_key", "impersonate_user")
    step = task("k8s", definition=REVIEW, **{name: f"{{{{ turn.{name} | default(omit) }}}}" for name in names})
    step |= {"register": "who", "failed_when": "who.result.status.userInfo.username != turn.user"}
    steps = [
        step | {"vars": {"turns": turns, "turn": f"{{{{ turns[(inventory_hostname[1:] | int + {n}) % 7] }}}}"}}
        for n in range(3)
    ]
    hosts = "".join(f"h{number}," for number in range(20))
    done = play.run(play.write({**LOCAL_HOSTS, "tasks": steps}), "--forks=20", "-i", hosts)
    assert (done.returncode, play.output.count("ok=3")) == (0, 20), play.output[-3000:]


def test_the_keeper_trusts_what_each_tasks_environment_says(play, other_cluster, tmp_path):
    step = task("k8s", definition=REVIEW, host=other_cluster.url, api_key="key-of-carol")
    trusting = step | {"environment": {"SSL_CERT_FILE": str(tmp_path / "middle.crt")}}
    before, _, after = play(step | FAILS, trusting, step | FAILS)
    assert "certificate verify failed" in before["msg"]
    assert "certificate verify failed" in after["msg"]


@pytest.mark.parametrize("first", ["ansible.builtin.debug", "k8s_info"])
def test_nobody_else_can_reach_it_and_it_ends_with_the_run(play, first):
    lookup = "{{ lookup('kubernetes.core.k8s', cluster_info='version') }}"
    step = task(first, msg=lookup) if "debug" in first else task(first, kind="Namespace", name="default")
    with play.start(play.write({"tasks": [step, until("go")]})) as run:
        eventually((play.directory / "at-go").exists)
        path, process = keeper_socket(play), keeper_process(play)
        modes = [stat.S_IMODE(os.stat(each).st_mode) for each in (path.parent, path)]
        (play.directory / "go").touch()
        output = run.communicate(timeout=60)[0]
    assert (run.returncode, modes) == (0, [0o700, 0o600]), output
    assert eventually(lambda: has_ended(process), 5)


def test_a_killed_run_leaves_neither_the_keeper_nor_the_directory(play):
    with play.start(play.write({"tasks": [task("k8s_info", kind="Namespace", name="default"), until("go")]})) as run:
        eventually((play.directory / "at-go").exists)
        directory, process = keeper_socket(play).parent, keeper_process(play)
        run.kill()
        run.wait()
        try:
            assert eventually(lambda: has_ended(process) and not directory.exists(), 5)
        finally:
            (play.directory / "go").touch()


def test_a_keeper_that_dies_during_a_write_costs_only_a_retry(play, kube, ns, proxy):
    kube.create(config_map("doomed"))
    proxy.rules.append(Rule("hang", method="DELETE", times=1))
    through = {"kind": "ConfigMap", "namespace": ns, "kubeconfig": proxy.kubeconfig}

    def kill_keeper():
        eventually(lambda: any(method == "DELETE" for method, *_ in proxy.log))
        os.kill(keeper_process(play), signal.SIGKILL)

    with meanwhile(kill_keeper):
        deleted, created = play(task("k8s", name="doomed", state="absent", **through), task("k8s", name="c", **through))
    assert (deleted["changed"], created["changed"]) == (True, True)
    assert [fate for method, _, fate in proxy.log if method == "DELETE"] == ["hang", "forwarded"]
    assert {"doomed", "c"} & set(kube.names("configmaps")) == {"c"}


def test_a_write_that_is_not_idempotent_is_sent_once_although_the_keeper_dies(play, kube, ns, proxy):
    proxy.rules.append(Rule("delay", method="POST", seconds=1))

    def kill_keeper():
        eventually(lambda: any(method == "POST" for method, *_ in proxy.log))
        os.kill(keeper_process(play), signal.SIGKILL)

    with meanwhile(kill_keeper):
        result = play.one(task("k8s", kind="ConfigMap", generate_name="g-", namespace=ns, kubeconfig=proxy.kubeconfig))
    assert [method for method, *_ in proxy.log if method != "GET"] == ["POST"]
    generated = [name for name in kube.names("configmaps") if name.startswith("g-")]
    assert generated == [result["result"]["metadata"]["name"]]
