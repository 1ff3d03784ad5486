"""A Secret stays in the registered result and out of the output, and a signal leaves no key. tox runs this too."""

import base64
import json
import os
import signal
import subprocess
import sys

import pytest
import yaml
from ansible.release import __version__ as core_version

from tests.support.kubectl import eventually
from tests.support.objects import config_map, secret
from tests.support.playbook import DIFF, FAILS, task

PATHS = ("worker", "ordinary")
REDACTS = tuple(map(int, core_version.split(".")[:2])) >= (2, 22)
# Each task has a value of its own, since ansible-core 2.22 redacts one for the rest of the run.
READS = ("until", "failed-when", "loop", "timeout", "shown", "plain", "ssh", "async")
NEVER = {"until": "false", "retries": 1, "delay": 0}


def value(*words):
    return "m4rk-" + "-".join(words)


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def printed(output, text):
    return [line[:300] for line in output.splitlines() if text in line or encoded(text).rstrip("=") in line]


def on(path, tasks):
    switch = {"vars": {"kubernetes_core_fast_path": path == "worker"}}
    return {f"{path} {name}": step | switch for name, step in tasks.items()}


def read(ns, name, **options):
    return task("k8s_info", kind="Secret", name=name, namespace=ns, **options)


def write(ns, name, **options):
    """The value is put together at run time: after a failure, Ansible quotes the playbook."""
    return task("k8s", definition=secret(name, key="m4{{ 'rk' }}-" + name), namespace=ns, apply=True, **options)


class TestVerboseOutput:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, sshd):
        ns = stage.ns
        stage.kube.create(
            *(secret(f"{path}-{name}", key=value(path, name)) for path in PATHS for name in READS),
            secret("short", key="\x7fq~"),
        )
        stage.kube("create", "serviceaccount", "bot")
        (stage.directory / "hosts.json").write_text(json.dumps({"all": {"hosts": {"remote": sshd}}}))
        token = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}}
        tasks = {}
        for path in PATHS:
            never_ready = {"wait": True, "wait_timeout": 0, "wait_condition": {"type": "Never"}}
            tasks |= on(
                path,
                {
                    "plain": read(ns, f"{path}-plain"),
                    "until": read(ns, f"{path}-until") | NEVER | FAILS,
                    "failed-when": read(ns, f"{path}-failed-when") | {"failed_when": "true"} | FAILS,
                    "loop": read(ns, "{{ item }}") | {"loop": [f"{path}-loop", "missing"]},
                    "timeout": write(ns, f"{path}-timeout", **never_ready) | FAILS,
                    "write": write(ns, f"{path}-write") | DIFF,
                    "shown": read(ns, f"{path}-shown") | {"no_log": False},
                },
            )
        kubeconfig = stage.kube.environment["KUBECONFIG"]
        tasks["ssh"] = read(ns, "ordinary-ssh", kubeconfig=kubeconfig) | {"delegate_to": "remote"}
        tasks["async"] = read(ns, "ordinary-async") | {"async": 60, "poll": 1}
        tasks["short"] = read(ns, "short")
        tasks["token"] = task(
            "k8s", kind="ServiceAccount", name="bot", namespace=ns, subresource="token", definition=token
        )
        tasks["other"] = task("k8s", definition=config_map("c", {"a": "not-a-secret"}), namespace=ns)
        review = task("k8s", definition={"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"})
        tasks |= on("ordinary", {"key": review | {"environment": {"K8S_AUTH_API_KEY": "{{ key }}"}}})
        (stage.directory / "key.json").write_text(json.dumps({"key": stage.kube("create", "token", "bot").strip()}))
        return stage.run(tasks, args=["-vvv", "-i", "hosts.json", "-e", "@key.json"])

    def test_a_key_in_the_tasks_environment_is_used_and_not_printed(self, results, stage):
        assert results["ordinary key"]["result"]["status"]["userInfo"]["username"].endswith(":bot")
        assert printed(stage.play.output, json.loads((stage.directory / "key.json").read_text())["key"]) == []

    @pytest.mark.parametrize("path", PATHS)
    @pytest.mark.parametrize("name", ["plain", "until", "failed-when", "loop", "timeout", "write"])
    def test_the_value_is_not_printed(self, results, stage, path, name):
        assert printed(stage.play.output, value(path, name)) == []

    @pytest.mark.parametrize("path", PATHS)
    @pytest.mark.parametrize("name", ["plain", "until", "failed-when"])
    def test_the_value_is_registered(self, results, path, name):
        assert results[f"{path} {name}"]["resources"][0]["data"] == {"key": encoded(value(path, name))}

    @pytest.mark.parametrize("name", ["ssh", "async"])
    def test_a_module_that_runs_elsewhere_is_covered(self, results, stage, name):
        assert results[name]["resources"][0]["data"] == {"key": encoded(value("ordinary", name))}
        assert printed(stage.play.output, value("ordinary", name)) == []

    def test_a_value_too_short_to_redact_is_not_printed(self, results, stage):
        assert printed(stage.play.output, results["short"]["resources"][0]["data"]["key"]) == []

    def test_an_issued_token_is_not_printed(self, results, stage):
        assert printed(stage.play.output, results["token"]["result"]["status"]["token"]) == []

    @pytest.mark.parametrize("path", PATHS)
    def test_a_failure_shows_its_message(self, results, stage, path):
        failure = results[f"{path} timeout"]
        assert json.dumps(failure["msg"])[1:-1] in stage.play.output
        assert failure["result"]["data"] == {"key": encoded(value(path, "timeout")) if REDACTS else "********"}

    @pytest.mark.parametrize("path", PATHS)
    def test_the_diff_is_shown_and_the_value_registered(self, results, stage, path):
        assert any(line.startswith("+") and f"{path}-write" in line for line in stage.play.output.splitlines())
        assert results[f"{path} write"]["result"]["data"] == {"key": encoded(value(path, "write"))}
        assert results[f"{path} write"]["diff"]["after"]["data"] == {"key": "********"}

    @pytest.mark.parametrize("path", PATHS)
    def test_no_log_false_shows_the_value(self, results, stage, path):
        assert printed(stage.play.output, value(path, "shown"))

    def test_other_results_are_shown(self, results, stage):
        assert '"a": "not-a-secret"' in stage.play.output

    def test_the_marker_is_not_registered(self, results):
        assert [name for name, result in results.items() if "_kubernetes_core" in str(result) and name != "async"] == []


def test_without_verbosity_diffs_and_warnings_show_but_no_value(play, ns):
    unknown_field = write(ns, "warns")
    unknown_field["kubernetes.core.k8s"]["definition"]["mistyped"] = 1
    tasks = [
        write(ns, "unread") | DIFF,
        write(ns, "registered") | DIFF | {"register": "r"},
        write(ns, "judged") | DIFF | {"failed_when": "true"} | FAILS,
        read(ns, "unread") | NEVER | FAILS,
        unknown_field,
    ]
    assert play.run(play.write({"tasks": tasks})).returncode == 0, play.output
    added = "".join(line for line in play.output.splitlines() if line.startswith("+"))
    assert "unread" in added and "registered" in added
    assert "mistyped" in play.output
    for name in ("unread", "registered", "judged", "warns"):
        assert printed(play.output, value(name)) == []


@pytest.mark.parametrize(
    ("number", "user"), [(signal.SIGTERM, "module"), (signal.SIGHUP, "module"), (signal.SIGTERM, "lookup")]
)
def test_a_signal_to_the_controller_leaves_no_key_or_token(play, kube, ns, cluster, tmp_path, number, user):
    kube("create", "serviceaccount", "bot")
    kube("create", "rolebinding", "bot", "--clusterrole=admin", f"--serviceaccount={ns}:bot")
    token = kube("create", "token", "bot").strip()
    status = {"token": token, "expirationTimestamp": "2099-01-01T00:00:00Z"}
    login = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}
    (tmp_path / "login.json").write_text(json.dumps(login))
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    plugin = {"apiVersion": login["apiVersion"], "command": "sh", "args": ["-c", "cat login.json; touch logged-in"]}
    config["users"][0]["user"] = {"exec": {**plugin, "interactiveMode": "Never"}}
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    vault = ["--vault-password-file", "password"]
    if user == "module":
        (tmp_path / "password").write_text("made-up")
        encrypt = [os.path.join(os.path.dirname(sys.executable), "ansible-vault"), "encrypt", *vault, "kubeconfig"]
        subprocess.run(encrypt, cwd=tmp_path, env=play.environment, input="", capture_output=True, check=True)
        never = {"wait": True, "wait_condition": {"type": "Never"}, "wait_timeout": 60}
        tasks = [task("k8s", definition=config_map("c"), namespace=ns, kubeconfig="kubeconfig", **never)]
    else:
        found = f"{{{{ query('kubernetes.core.k8s', kind='Pod', namespace='{ns}', kubeconfig='kubeconfig') }}}}"
        tasks = [task("ansible.builtin.debug", msg=found), task("ansible.builtin.wait_for", timeout=20)]

    def files_with(text):
        search = ["grep", "-rlsF", text, tmp_path / "home", tmp_path / "tmp"]
        return subprocess.run(search, capture_output=True, text=True).stdout.splitlines()

    playbook = play.write({"tasks": tasks})
    arguments = vault if user == "module" else []
    keep_signal = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
    with play.start(playbook, *arguments, env={"KUBERNETES_CORE_REUSE_CREDENTIALS": 1}, preexec_fn=keep_signal) as run:
        try:
            eventually((tmp_path / "logged-in").exists)
            assert user == "lookup" or files_with("certificate-authority")
        finally:
            run.send_signal(number)
        assert run.wait(30) == -number
    assert eventually(lambda: not list((tmp_path / "home").rglob("ansible-local-*")), 5)
    assert not files_with(token) and not files_with("certificate-authority")
