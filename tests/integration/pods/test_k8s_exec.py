import contextlib
import json
import select
import socket
import socketserver
import ssl
import sys
import threading
import time

import pytest

from tests.support.faultproxy import Rule
from tests.support.objects import container, pod
from tests.support.playbook import CHECK, FAILS, task, warnings_of
from tests.support.pods import (
    admin_config,
    can_end_input,
    config_with_user,
    decoded,
    execs,
    server_of,
    shell,
    start,
    token_of,
    with_host_tools,
)
from tests.support.stage import both_paths

pytestmark = pytest.mark.pods


def start_target(kube):
    """Start a pod with two containers, and return a builder of tasks that run a script in it."""
    who = [container(name, env=[{"name": "WHO", "value": name}]) for name in ("proxy", "app")]
    both = pod("p", *who)
    both["metadata"]["annotations"] = {"kubectl.kubernetes.io/default-container": "app"}
    start(kube, both)

    def build(script=None, **arguments):
        words = {"argv": ["sh", "-c", script]} if script else {}
        return task("k8s_exec", **{"namespace": kube.namespace, "pod": "p", **words, **arguments})

    return build


@pytest.fixture
def run(kube):
    return start_target(kube)


@both_paths()
class TestOutputAndExitCode:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        run = start_target(stage.kube)
        return stage.run(
            {
                "split": run(command=r"""printf '%s|' a\ b "c d" $HOME"""),
                "default": run("echo $WHO"),
                "named": run("echo $WHO", container="proxy"),
                "failing": run("echo out; echo err >&2; exit 3") | FAILS,
                "overruled": run("exit 3") | {"failed_when": False},
                "words": run(argv=["printf", "%s|", "", "-n", "a&command=b #?", "é\n", 7]),
                "checked": run("touch /tmp/ran") | CHECK,
            }
        )

    def test_a_command_is_split_into_words_without_a_shell(self, results):
        assert results["split"]["stdout"] == "a b|c d|$HOME|"

    def test_success_is_a_change_with_exit_code_0(self, results):
        assert [results["split"][key] for key in ("rc", "return_code", "changed")] == [0, 0, True]

    def test_the_default_container_is_that_of_kubectl(self, results, stage):
        assert results["default"]["stdout"] == stage.kube("exec", "p", "--", "sh", "-c", "echo $WHO") == "app\n"

    def test_a_named_container_is_used_without_a_warning(self, results):
        assert (results["named"]["stdout_lines"], warnings_of(results["named"])) == (["proxy"], "")

    def test_a_failure_has_the_exit_code_and_both_streams(self, results):
        assert [results["failing"][key] for key in ("rc", "stdout", "stderr_lines")] == [3, "out\n", ["err"]]

    def test_failed_when_overrules_the_exit_code(self, results):
        assert (results["overruled"]["rc"], results["overruled"]["failed"]) == (3, False)

    def test_argv_arrives_unchanged(self, results):
        assert results["words"]["stdout"] == "|-n|a&command=b #?|é\n|7|"

    def test_check_mode_runs_nothing(self, results, stage):
        assert [results["checked"][key] for key in ("rc", "stdout", "stderr")] == [0, "", ""]
        assert shell(stage.kube, "ls /tmp", container="app") == ""

    def test_return_code_is_deprecated(self, results, stage):
        assert "'return_code' return value is deprecated" in " ".join(stage.play.output.split())


@both_paths()
class TestTextBinaryAndInput:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        run = start_target(stage.kube)
        return stage.run(
            {
                "wide": run("yes € | head -n 400000 | tr -d '\\n'"),
                "lossy": run(r"printf 'caf\351\0'"),
                "exact": run(r"printf 'caf\351\0'", stdout_encoding="base64"),
                "fed": run(command="cat", stdin="é\nno line break"),
                "empty": run(command="wc -c", stdin=""),
                "unread": run("sleep 0.5; exit 4", stdin="{{ 'x' * 3000000 }}", timeout=60) | FAILS,
            }
        )

    def test_a_character_may_span_two_messages(self, results):
        assert results["wide"]["stdout"] == "€" * 400_000
        assert "base64" not in warnings_of(results["wide"])

    def test_other_bytes_are_replaced_with_a_warning(self, results):
        assert results["lossy"]["stdout"] == "caf\ufffd\0"
        assert "base64" in warnings_of(results["lossy"])

    def test_base64_keeps_every_byte(self, results):
        assert decoded(results["exact"]) == b"caf\xe9\0"

    def test_input_arrives_and_ends(self, results):
        assert (results["fed"]["stdout"], results["empty"]["stdout"]) == ("é\nno line break", "0\n")

    def test_unread_input_does_not_hide_the_exit_code(self, results):
        assert results["unread"]["rc"] == 4


def test_input_arrives_whole(play, run, kube):
    talkative, *_, redirected, without_shell = play(
        run("head -c 20000000 /dev/zero | tr '\\0' x >&2; wc -c", stdin="{{ 'x' * 20000000 }}", timeout=100),
        run("cat >/tmp/file", stdin="{{ 'x' * 2000000 }}"),
        run("wc -c </tmp/file; rm /bin/sh"),
        run(command="cat", stdin="text") | ({} if can_end_input(kube) else FAILS),
    )
    assert (talkative["stdout"], len(talkative["stderr"])) == ("20000000\n", 20_000_000)
    assert redirected["stdout"] == "2000000\n"
    assert without_shell.get("stdout") == ("text" if can_end_input(kube) else None)


def test_input_on_a_server_that_cannot_end_it(play, run, proxy):
    proxy.rules.append(Rule(403, path="stdin=true", times=1))
    assert play.one(run("cat; exit 5", stdin="a b", kubeconfig=proxy.kubeconfig) | FAILS)["stdout"] == "a b"


def test_input_that_nothing_can_end_is_refused(play, kube, run, proxy):
    start(kube, with_host_tools("no-head", "sh"))
    proxy.rules.append(Rule(403, path="stdin=true", times=1))
    result = play.one(run(": >/ran", pod="no-head", stdin="a b", kubeconfig=proxy.kubeconfig) | FAILS)
    assert "stdin needs /bin/sh and head" in result["msg"]
    assert "ran" not in shell(kube, "/bin/ls /", name="no-head").split()


@both_paths()
class TestFailures:
    CAUSES = {
        "program": "executable file not found",
        "stranger": "container other is not valid",
        "endless": "timed out after 2s",
        "quote": "No closing quotation",
        "empty": "empty",
        "name": "invalid name",
        "negative": "positive",
    }

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        run = start_target(stage.kube)
        failing = {
            "program": run(command="nosuchcmd"),
            "fed": run(command="nosuchcmd", stdin="x"),
            "absent": run(command="true", pod="nopod"),
            "stranger": run(command="true", container="other"),
            "endless": run("echo begun; sleep 1000", timeout=2),
            "quote": run(command="echo 'open"),
            "empty": run(command=" "),
            "name": run(command="true", pod="../p"),
            "negative": run(command="true", timeout=-1),
        }
        started = time.monotonic()
        ran = stage.run({name: step | FAILS for name, step in failing.items()})
        return {**ran, "seconds": time.monotonic() - started}

    @pytest.mark.parametrize("name", CAUSES)
    def test_the_message_names_the_cause(self, results, name):
        assert self.CAUSES[name] in results[name]["msg"]

    def test_a_missing_program_has_exit_code_255(self, results):
        assert results["program"]["rc"] == 255

    def test_with_input_the_shell_reports_a_missing_program(self, results):
        assert (results["fed"]["rc"], "nosuchcmd: not found" in results["fed"]["stderr"]) == (127, True)

    def test_a_missing_pod_is_no_change(self, results):
        assert results["absent"]["msg"].startswith('Failed to execute on pod nopod due to : pods "nopod" not found')
        assert not results["absent"]["changed"]

    def test_a_timeout_is_a_change_and_keeps_the_output(self, results):
        assert [results["endless"][key] for key in ("changed", "stdout", "rc")] == [True, "begun\n", 255]

    def test_no_failure_waits_for_the_command(self, results):
        assert results["seconds"] < 100


@pytest.mark.both_paths
def test_the_identity_asked_for_is_used(play, run, kube, cluster):
    allowed, powerless = token_of(kube, "allowed", "get,create pods/exec"), token_of(kube, "powerless")
    version = "client.authentication.k8s.io/v1"
    for name, token in {"now": "expired", "next": allowed}.items():
        (play.directory / name).write_text(json.dumps({"apiVersion": version, "status": {"token": token}}))
    plugin = {"apiVersion": version, "command": "sh", "args": ["-c", f"cd {play.directory}; cat now; cp next now"]}
    as_nobody = config_with_user(cluster, **admin_config(cluster)["users"][0]["user"], **{"as": "nobody"})
    touch = {"command": "touch /tmp/ran", "container": "app"}
    *refused, by_group, by_plugin = play(
        run(**touch, impersonate_user="nobody") | FAILS,
        run(**touch, impersonate_user="nobody", stdin="x") | FAILS,
        run(**touch, kubeconfig=as_nobody) | FAILS,
        run(**touch, kubeconfig=config_with_user(cluster, token=allowed), api_key=powerless) | FAILS,
        run("echo $WHO", impersonate_user="nobody", impersonate_groups=["idle", "system:masters"]),
        # The first token is refused, and the second may not read the pod.
        run("echo $WHO", container="app", kubeconfig=config_with_user(cluster, exec=plugin)),
        args=["-vvvv"],
    )
    assert [result["reason"] for result in refused] == ["Forbidden"] * 4
    assert shell(kube, "ls /tmp", container="app") == ""
    assert (by_group["stdout"], by_plugin["stdout"]) == ("app\n", "app\n")
    assert allowed not in play.output
    assert powerless not in play.output


def test_a_role_that_suffices_for_kubectl_is_told_what_it_lacks(play, run, kube, cluster):
    token = token_of(kube, "creator", "create pods/exec")
    result = play.one(run("true", kubeconfig=config_with_user(cluster, token=token)) | FAILS)
    assert "needs the verb get on pods/exec" in result["msg"]


@pytest.mark.slow
def test_a_command_may_be_quiet_or_leave_its_input_unread_for_longer_than_the_silence_limit(play, run):
    _, unread, quiet = play(
        run("sleep 70; echo done") | {"async": 200, "poll": 0},
        run("sleep 70; wc -c", stdin="{{ 'x' * 20000000 }}"),
        task("ansible.builtin.async_status", jid="{{ r0.ansible_job_id }}") | {"until": "r2.finished", "retries": 20},
    )
    assert (quiet["stdout"], unread["stdout"]) == ("done\n", "20000000\n")


def test_network_faults(play, run, kube, proxy):
    proxy.rules += [
        Rule(429, path="command=busy", times=2, retry_after=0),
        Rule("cut", path="command=cut", size=200_000),
        Rule("reset_after", path="command=once"),
        Rule("hang", path="command=mute"),
    ]

    def via(label, script, **arguments):
        return run(argv=["sh", "-c", script, label], container="app", kubeconfig=proxy.kubeconfig, **arguments)

    busy, cut, once, mute, quiet = play(
        via("busy", "echo done"),
        via("cut", "head -c 1000000 /dev/zero") | FAILS,
        via("once", "true") | FAILS,
        via("mute", "true", request_timeout=0.5) | FAILS,
        via("quiet", "sleep 1.5; echo done", request_timeout=0.5),
    )
    assert (busy["stdout"], quiet["stdout"]) == ("done\n", "done\n")
    assert (cut["rc"], "connection" in cut["msg"]) == (255, True)
    assert 0 < len(cut["stdout"]) < 200_000
    assert sum("command=once" in path for path in execs(proxy)) == 1, once
    assert "timed out" in mute["msg"]


class Tunnel(socketserver.StreamRequestHandler):
    """A CONNECT proxy that leads to the test cluster alone."""

    def handle(self):
        self.server.heads.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
        with socket.create_connection(self.server.cluster) as upstream, contextlib.suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {upstream: self.connection, self.connection: upstream}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(2**16):
                other[source].sendall(data)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_through_a_proxy(play, run, cluster, scheme):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as tunnel:
        tunnel.daemon_threads, tunnel.heads = True, []
        tunnel.cluster = "127.0.0.1", int(server_of(cluster).rpartition(":")[2])
        if scheme == "https":
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(cluster.directory / "server.crt", cluster.directory / "server.key")
            tunnel.socket = tls.wrap_socket(tunnel.socket, server_side=True)
        threading.Thread(target=tunnel.serve_forever, daemon=True).start()
        route = {"proxy": f"{scheme}://127.0.0.1:{tunnel.server_address[1]}", "container": "app"}
        try:
            counted, distrusted = play(
                run("wc -c", stdin="{{ 'x' * 9000000 }}", proxy_headers={"proxy_basic_auth": "me:pw"}, **route),
                run("true", container="app", ca_cert=str(cluster.directory / "admin.crt")) | FAILS,
            )
        finally:
            tunnel.shutdown()
    assert counted["stdout"] == "9000000\n"
    assert "Basic bWU6cHc=" in tunnel.heads[0]
    assert "certificate verify failed" in distrusted["msg"]


@pytest.mark.slow
def test_cost_is_linear_in_the_output(play, run):
    def seconds(size):
        step = run(f"head -c {size} /dev/zero | tr '\\0' x") | {"register": "big"}
        complete = task("ansible.builtin.assert", that=f"big.stdout | length == {size}")
        return play.measure(step, complete).cpu_seconds

    small, large = seconds(5_000_000), seconds(50_000_000)
    print(f"5 MB: {small:.1f} s of CPU, 50 MB: {large:.1f} s", file=sys.stderr)
    assert large < 10 * small
