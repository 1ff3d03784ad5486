import base64
import json
import subprocess

import pytest

from tests.support.playbook import CHECK, DIFF, FAILS, task
from tests.support.stage import both_paths


@pytest.fixture
def files(tmp_path):
    directory = tmp_path / "files"
    (directory / "conf/skipped").mkdir(parents=True)
    (directory / "conf/a.txt").write_text("<Grüße & 😀>\r\n", "utf-8")
    (directory / "conf/b.bin").write_bytes(bytes(range(256)))
    (directory / "one.txt").write_text("one")
    (directory / "app.env").write_bytes(b'\xef\xbb\xbf# comment\r\n\r\n  A="quoted" \r\nB=x=y\r\nEMPTY=\r\n')
    return directory


def by_kubectl(kube, *arguments):
    made = json.loads(kube("create", *arguments, "--dry-run=client", "--output=json"))
    return made["metadata"]["name"], made.get("data"), made.get("binaryData"), made.get("type")


def stored(kube, kind, name):
    live = kube.get(kind, name)
    return name, live.get("data"), live.get("binaryData"), None if live.get("type") == "Opaque" else live.get("type")


def test_objects_are_kubectls(play, kube, ns, files, cluster):
    certificate, key = cluster.directory / "admin.crt", cluster.directory / "admin.key"
    sources = {"files": ["conf", "renamed=one.txt"], "literals": {"n": 1, "t": True}, "append_hash": True}
    flags = [f"--from-file={files}/conf", f"--from-file=renamed={files}/one.txt", "--append-hash"]
    flags += ["--from-literal=n=1", "--from-literal=t=true"]
    login = {"server": "registry.test", "username": "me", "password": "p<w&d", "email": "me@example.test"}
    cases = {
        "files": (sources, ["configmap", "c", *flags]),
        "secret": ({**sources, "kind": "Secret"}, ["secret", "generic", "c", *flags]),
        "env file": ({"env_files": ["app.env"]}, ["configmap", "c", f"--from-env-file={files}/app.env"]),
        "tls": (
            {"tls": {"cert": certificate, "key": key}, "append_hash": True},
            ["secret", "tls", "c", f"--cert={certificate}", f"--key={key}", "--append-hash"],
        ),
        "registry": (
            {"docker_registry": login},
            ["secret", "docker-registry", "c", *(f"--docker-{k}={v}" for k, v in login.items())],
        ),
    }
    tasks = {name: task("k8s_config", name="c", namespace=ns, **options) for name, (options, _) in cases.items()}
    results = play.named({**tasks, **{f"{name} again": step for name, step in tasks.items()}})
    assert [name for name, result in results.items() if result["changed"]] == list(cases)
    assert [warning.partition("app.env, ")[2][:7] for warning in results["env file"]["warnings"]] == ["line 3:"]
    for name, (_, arguments) in cases.items():
        assert stored(kube, arguments[0], results[name]["name"]) == by_kubectl(kube, *arguments)


@both_paths(always=True)
class TestUpdatingASecret:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        password, vaulted = stage.directory / "password", stage.directory / "files/vaulted.txt"
        password.write_text("vault")
        vaulted.parent.mkdir()
        vaulted.write_text("marked-file")
        vault = ["--vault-password-file", password]
        encrypt = ["ansible-vault", "encrypt", *vault, vaulted]
        subprocess.run(encrypt, env=stage.play.environment, check=True, stdin=subprocess.DEVNULL)
        target = {"kind": "Secret", "name": "s", "namespace": stage.ns}
        update = task("k8s_config", **target, literals={"a": "marked-two"}, files=["vaulted.txt"])
        tasks = {
            "created": task("k8s_config", **target, literals={"a": "marked-one", "dropped": "s"}),
            "labelled": task("k8s", **target, definition={"metadata": {"labels": {"theirs": "1"}}}) | {"no_log": True},
            "predicted": update | CHECK,
            "updated": update | DIFF,
        }
        return stage.run(tasks, args=[*vault, "-vvv"])

    def test_check_mode_predicts_the_change(self, results):
        assert results["predicted"]["changed"]

    def test_the_result_has_the_name_and_the_keys(self, results):
        assert (results["updated"]["name"], results["updated"]["data_keys"]) == ("s", ["a", "vaulted.txt"])

    def test_the_diff_masks_the_values(self, results):
        assert results["updated"]["diff"]["before"]["data"] == {"a": "******** (before)", "dropped": "********"}

    @pytest.mark.parametrize("value", ["marked-", "bWFya2Vk"], ids=["plain", "base64"])
    def test_no_value_is_printed(self, results, stage, value):
        assert value not in stage.play.output

    def test_exactly_the_new_values_are_stored(self, results, stage):
        data = {key: base64.b64decode(value) for key, value in stage.kube.get("secret", "s")["data"].items()}
        assert data == {"a": b"marked-two", "vaulted.txt": b"marked-file"}

    def test_another_writers_label_stays(self, results, stage):
        assert stage.kube.get("secret", "s")["metadata"]["labels"] == {"theirs": "1"}


def test_bad_sources(play, kube, ns, files):
    (files / "wide.env").write_text("A=1\n", "utf-16")
    (files / "export.env").write_text("A=1\nexport B=marked\n")
    (files / "big").write_bytes(b"x" * (2**20 + 1))
    cases = {
        "wide.env must be saved in the UTF-8 encoding": {"env_files": ["wide.env"]},
        "export.env, line 2: expected NAME=value": {"env_files": ["export.env"]},
        "limit of 1 MiB": {"files": ["big"]},
        "one.txt comes from more than one source": {"files": ["one.txt"], "literals": {"one.txt": "x"}},
        "The literal v must be in quotes": {"literals": {"v": 1.10}},
        "'a b' is not a valid key": {"literals": {"a b": "x"}},
        "not a PEM certificate and its key": {"tls": {"cert": "one.txt", "key": "one.txt"}},
        "type cannot be used with kind=ConfigMap": {"kind": "ConfigMap", "type": "Opaque"},
        "Could not find or access 'none'": {"files": ["none"]},
    }
    results = play(*(task("k8s_config", name="c", namespace=ns, **options) | FAILS for options in cases.values()))
    for text, result in zip(cases, results):
        assert text in result["msg"]
    assert not kube.get("configmap", "c")
    assert "marked" not in play.output
