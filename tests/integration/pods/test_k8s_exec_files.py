"""The options stdin_file and stdout_file."""

import random
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.faultproxy import Rule
from tests.support.objects import pod
from tests.support.playbook import CHECK, FAILS, task, warnings_of
from tests.support.pods import start

pytestmark = pytest.mark.pods

DATA = random.Random(0).randbytes(3_000_001)


def in_pod(ns, script, **arguments):
    return task("k8s_exec", namespace=ns, pod="p", argv=["sh", "-c", script], **arguments)


class TestStreams:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        start(stage.kube, pod("p"))
        directory = stage.directory
        (directory / "files").mkdir()
        (directory / "files/data").write_bytes(DATA)
        (directory / "files/empty").touch()
        (directory / "files/dump").write_text("a file of the same name")
        (directory / "password").write_text("password")
        (directory / "files/vaulted").write_text("plain text")
        vault = Path(sys.executable).with_name("ansible-vault")
        encrypt = [vault, "encrypt", "--vault-password-file=password", "files/vaulted"]
        subprocess.run(encrypt, cwd=directory, env=stage.play.environment, check=True, capture_output=True, input="")
        for name in ("failed", "cut", "late", "checked", "replaced"):
            (directory / name).write_text("old")
        (directory / "replaced").chmod(0o640)
        stage.proxy.rules += [Rule("cut", path="command=head", size=200_000), Rule(403, path="stdin=true", times=1)]
        through_proxy = {"kubeconfig": stage.proxy.kubeconfig}

        def run(script, **arguments):
            return in_pod(stage.ns, script, **arguments)

        ordinary = {"vars": {"kubernetes_core_fast_path": False}}
        tasks = {
            "upload": run("cat >/tmp/data", stdin_file="data"),
            "dump": run("cat /tmp/data; echo note >&2", stdout_file="dump"),
            "both": run("cat", stdin_file="dump", stdout_file="new/directory/copy") | ordinary,
            "old server": run("wc -c", stdin_file="data", **through_proxy),
            "empty": run("wc -c", stdin_file="empty"),
            "vaulted": run("cat", stdin_file="vaulted"),
            "replaced": run("echo new", stdout_file="replaced"),
            "failed": run("echo partial; exit 3", stdout_file="failed") | FAILS,
            "cut": run("head -c 1000000 /dev/zero", stdout_file="cut", **through_proxy) | FAILS,
            "late": run("echo partial; sleep 100", stdout_file="late", timeout=1) | FAILS,
            "never written": run("exit 1", stdout_file="absent/file") | FAILS,
            "checked": run("echo new", stdin_file="not-yet", stdout_file="checked") | CHECK,
        }
        return stage.run(tasks, args=["--vault-password-file=password"])

    def test_the_bytes_make_the_round_trip(self, results, stage):
        assert (stage.directory / "dump").read_bytes() == DATA
        assert (stage.directory / "new/directory/copy").read_bytes() == DATA

    def test_the_result_has_the_size_in_place_of_the_output(self, results):
        assert [results["dump"][key] for key in ("stdout", "stderr", "size")] == ["", "note\n", len(DATA)]

    def test_the_input_ends(self, results):
        assert (results["old server"]["stdout"], results["empty"]["stdout"]) == (f"{len(DATA)}\n", "0\n")

    def test_a_vaulted_input_is_decrypted(self, results):
        assert results["vaulted"]["stdout"] == "plain text"

    def test_a_new_file_is_private_and_an_old_one_keeps_its_mode(self, results, stage):
        modes = [stat.S_IMODE((stage.directory / name).stat().st_mode) for name in ("dump", "replaced")]
        assert (modes, (stage.directory / "replaced").read_text()) == ([0o600, 0o640], "new\n")

    @pytest.mark.parametrize(("name", "rc"), [("failed", 3), ("cut", 255), ("late", 255), ("checked", 0)])
    def test_the_old_file_stays_unless_the_command_succeeds(self, results, stage, name, rc):
        assert (results[name]["rc"], (stage.directory / name).read_text()) == (rc, "old")

    def test_nothing_is_left_behind(self, results, stage):
        assert [path.name for path in stage.directory.iterdir() if path.name.startswith((".k8s", "absent"))] == []

    def test_check_mode_only_warns_of_a_missing_input(self, results):
        assert "stdin_file not-yet does not exist" in warnings_of(results["checked"])


@pytest.mark.slow
def test_memory_does_not_grow_with_the_streams(play, kube, ns, tmp_path):
    start(kube, pod("p"))
    size = 120_000_000
    dump = in_pod(ns, f"head -c {size} /dev/zero", stdout_file="big")
    restore = in_pod(ns, f"[ $(wc -c) = {size} ]", stdin_file="big")
    cost = play.measure(dump, restore)
    written = (tmp_path / "big").stat().st_size
    (tmp_path / "big").unlink()
    print(cost, file=sys.stderr)
    assert written == size
    assert cost.peak_megabytes < 100
