"""k8s_port_forward, between Redis's own client and its server in a pod."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from devel import programs
from tests.support.kubectl import eventually
from tests.support.objects import service
from tests.support.playbook import CHECK, FAILS, command, task
from tests.support.pods import IDLE, start, token_of, with_host_tools

pytestmark = pytest.mark.pods

PORT = "{{ r1.local_port }}"


def redis(name):
    """Debian's redis-check-rdb is the server, if it is called by that name."""
    definition = with_host_tools(name, "redis-cli")
    app = definition["spec"]["containers"][0]
    server = "ln -s /usr/bin/redis-check-rdb /redis-server; /redis-server --save ''"
    app["command"][-1] = app["command"][-1].replace(IDLE, f"({server}) & {IDLE}")
    app["ports"] = [{"name": "redis", "containerPort": 6379}]
    definition["metadata"]["labels"] = {"app": "db"}
    return definition


def redis_cli(*arguments):
    return command("redis-cli", "-h", "127.0.0.1", "-p", PORT, *arguments)


def is_open(port):
    with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def control_socket(port):
    return Path(f"/tmp/kubernetes.core-forward-{os.geteuid()}-{port}")


def has_ended(port):
    return not (is_open(port) or control_socket(port).exists())


class TestForward:
    @pytest.fixture(scope="class")
    @classmethod
    def forward(cls, stage, unavailable):
        if reason := programs.from_debian({"redis-tools": "redis-cli"}):
            unavailable(reason)
        start(stage.kube, redis("first"))
        stage.kube.create(service("db", selector={"app": "db"}, ports=[{"port": 16379, "targetPort": "redis"}]))
        return lambda **options: task("k8s_port_forward", **{"name": "db", "namespace": stage.ns, **options})

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, forward):
        (stage.directory / "large").write_bytes(os.urandom(2**22).hex().encode())
        (stage.directory / "second.json").write_text(json.dumps(redis("second")))
        cli = f"redis-cli -h 127.0.0.1 -p {PORT}"
        absent = task("k8s_port_forward", state="absent", local_port=PORT)
        viewer = token_of(stage.kube, "viewer", "get,list pods,services")
        with socket.create_server(("127.0.0.1", 0)) as foreign:
            taken = foreign.getsockname()[1]
            results = stage.run(
                {
                    "predicted": forward() | CHECK,
                    "opened": forward(),
                    "again": forward(local_port=PORT),
                    "another": forward(local_port=PORT, port=1) | FAILS,
                    "large": task("ansible.builtin.shell", cmd=f"{cli} -x set k <large; {cli} get k | cmp -l - large")
                    | {"failed_when": False},
                    "many": command("redis-benchmark", "-p", PORT, "-c", 12, "-n", 600, "-t", "incr", "-q"),
                    "count": redis_cli("get", "counter:__rand_int__"),
                    "delete the pod": stage.kubectl("delete", "pod/first"),
                    "start another": stage.kubectl("create", "--filename=second.json"),
                    "new pod": redis_cli("dbsize") | {"until": "r9.rc == 0", "retries": 5, "delay": 1},
                    "end predicted": absent | CHECK,
                    "ended": absent,
                    "closed": redis_cli("ping") | FAILS,
                    "ended again": absent,
                    "taken": forward(local_port=taken) | FAILS,
                    "not ours": task("k8s_port_forward", state="absent", local_port=taken),
                    "refused": forward(kind="Pod", name="second", port=9, timeout=1) | FAILS,
                    "forbidden": forward(api_key=viewer) | FAILS,
                    "short": forward(lifetime=0.1),
                    "over": task("ansible.builtin.wait_for", port="{{ r18.local_port }}", state="stopped", timeout=30),
                    "left open": forward(),
                }
            )
            return {**results, "foreign is open": is_open(taken)}

    def test_what_is_a_change(self, results):
        names = ("predicted", "opened", "again", "end predicted", "ended", "ended again", "not ours")
        assert [results[name]["changed"] for name in names] == [True, True, False, True, True, False, False]

    def test_check_mode_opens_nothing(self, results):
        assert results["predicted"]["local_port"] == 0

    def test_megabytes_pass_both_ways(self, results):
        # redis-cli ends the value with a line break.
        assert (results["large"]["stdout"], results["large"]["stderr"][:18]) == ("OK", "cmp: EOF on large ")

    def test_it_serves_connections_at_once(self, results):
        assert results["count"]["stdout"] == "600"

    def test_it_finds_a_new_pod(self, results):
        assert (results["opened"]["pod"], results["new pod"]["stdout"]) == ("first", "0")

    def test_absent_has_closed_the_port_when_it_returns(self, results):
        assert "Connection refused" in results["closed"]["stderr"]

    def test_absent_leaves_another_listener(self, results):
        assert results["foreign is open"]

    @pytest.mark.parametrize(
        ("name", "message"),
        [
            ("another", "has another forward, to Service"),
            ("taken", "Address already in use"),
            ("refused", "connection refused"),
            ("forbidden", "pods/portforward"),
        ],
    )
    def test_a_failure_names_its_cause(self, results, name, message):
        assert message in results[name]["msg"]

    @pytest.mark.parametrize("name", ["opened", "short", "left open"])
    def test_nothing_outlives_the_run(self, results, name):
        assert eventually(lambda: has_ended(results[name]["local_port"]))

    def test_it_ends_with_a_killed_run(self, stage, forward, results):
        saved = stage.directory / "port"
        steps = [
            forward() | {"register": "r1"},
            task("ansible.builtin.copy", content=PORT, dest=str(saved)),
            command("sleep", "20"),
        ]
        with stage.play.start(stage.play.write({"tasks": steps})) as run:
            port = int(eventually(lambda: saved.exists() and saved.read_text()))
            assert is_open(port)
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection(("127.0.0.2", port))
            assert control_socket(port).stat().st_mode & 0o077 == 0
            run.send_signal(signal.SIGKILL)
        assert eventually(lambda: has_ended(port))

    def test_on_a_remote_host_it_lasts_until_it_is_ended(self, stage, forward, results, sshd, cluster):
        remote = {"vars": {**sshd, "ansible_connection": "ssh", "ansible_python_interpreter": sys.executable}}
        port = stage.play.one(forward(kubeconfig=str(cluster.kubeconfig), lifetime=60), **remote)["local_port"]
        assert subprocess.check_output(["redis-cli", "-h", "127.0.0.1", "-p", str(port), "ping"]) == b"PONG\n"
        assert stage.play.one(task("k8s_port_forward", state="absent", local_port=port), **remote)["changed"]
        assert has_ended(port)
