import json
import stat
import subprocess

import pytest
import yaml

from tests.support.playbook import CHECK, FAILS, task, warnings_of

EXISTING = """\
apiVersion: v1
kind: Config
clusters: null
users:
- name: old
  user: {token: stored-secret, as: someone}
contexts:
- name: "y"
  context: {cluster: "1e3", user: old, namespace: café}
current-context: "y"
extensions:
- name: tool
  extension: {updated: 2024-01-01T10:00:00Z}
"""
CLUSTER = {"name": "1e3", "cluster": {"server": "https://127.0.0.1:1"}}


def edit(path, **arguments):
    return task("kubeconfig", path=str(path), **arguments)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def as_kubectl_sees(play, path):
    argv = ["kubectl", "config", "view", "--raw", "--output=json", f"--kubeconfig={path}"]
    return json.loads(subprocess.check_output(argv, env=play.environment))


class TestNewFile:
    CHANGES = {"clusters": [CLUSTER], "users": [{"name": "me", "user": {"token": "given-secret"}}]}

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        return stage.run(
            {
                "planned": edit("missing/config", **cls.CHANGES) | CHECK,
                "created": edit("~/config", **cls.CHANGES),
                "again": edit("~/config", **cls.CHANGES),
                "copied": edit("~/config", dest="copy.json", current_context="other"),
                "password": edit("config", users=[{"name": "admin-user", "user": {"password": "admin"}}]),
            }
        )

    @pytest.mark.parametrize(
        ("name", "changed"), [("planned", True), ("created", True), ("again", False), ("copied", True)]
    )
    def test_what_is_a_change(self, results, name, changed):
        assert results[name]["changed"] == changed

    def test_check_mode_makes_no_directory(self, results, stage):
        assert not (stage.directory / "missing").exists()

    def test_check_mode_predicts_the_content(self, results):
        assert results["planned"]["kubeconfig"] == results["created"]["kubeconfig"]

    def test_the_file_has_every_section_in_order(self, results, stage):
        assert list(yaml.safe_load((stage.directory / "home/config").read_text()).items()) == [
            *{"apiVersion": "v1", "kind": "Config", "preferences": {}, **self.CHANGES}.items(),
            *{"contexts": [], "current-context": ""}.items(),
        ]

    def test_the_file_is_private(self, results, stage):
        assert mode_of(stage.directory / "home/config") == 0o600

    def test_dest_is_the_expanded_path(self, results, stage):
        assert results["created"]["dest"] == str(stage.directory / "home/config")

    def test_the_message_says_whether_it_was_written(self, results):
        assert results["created"]["msg"] == "Kubeconfig file has been updated."
        assert results["again"]["msg"] == "Kubeconfig file is already up to date."

    def test_a_json_destination_gets_json(self, results, stage):
        assert json.loads((stage.directory / "copy.json").read_text())["current-context"] == "other"

    def test_a_password_is_masked_only_where_it_stands(self, results):
        masked = {"name": "admin-user", "user": {"password": "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"}}
        assert results["password"]["kubeconfig"]["users"] == [masked]


class TestExistingFile:
    SAVED_ON_WINDOWS = {"marked": "utf-8-sig", "wide": "utf-16"}

    @pytest.fixture(scope="class")
    @classmethod
    def before(cls, stage):
        real, link = stage.directory / "real", stage.directory / "link"
        real.write_text(EXISTING, "utf-8")
        real.chmod(0o640)
        link.symlink_to(real)
        return as_kubectl_sees(stage.play, link)

    @pytest.fixture(scope="class")
    @classmethod
    def edited(cls, stage, before):
        for name, encoding in cls.SAVED_ON_WINDOWS.items():
            (stage.directory / name).write_bytes(EXISTING.replace("\n", " \r\n").encode(encoding))
        stage.run({name: edit(name, clusters=[CLUSTER]) for name in ("link", *cls.SAVED_ON_WINDOWS)})
        return stage.directory

    def test_it_keeps_what_was_not_asked_for(self, edited, stage, before):
        assert as_kubectl_sees(stage.play, edited / "link") == {**before, "clusters": [CLUSTER]}

    def test_a_link_stays_a_link(self, edited):
        assert (edited / "link").is_symlink()

    def test_it_keeps_its_mode(self, edited):
        assert mode_of(edited / "real") == 0o640

    @pytest.mark.parametrize("name", SAVED_ON_WINDOWS)
    def test_one_saved_on_windows_gives_the_same_result(self, edited, name):
        assert (edited / name).read_bytes() == (edited / "real").read_bytes()


class TestFailures:
    FILES = {"broken": "users: [{token: stored-secret}\n", "list": "- a\n", "odd": "users: me\n", "good": EXISTING}
    MESSAGES = {
        "empty destination": "dest is empty. Give it a value, or leave it out to edit the file that path names.",
        "not YAML": "Failed to load existing kubeconfig",
        "not a mapping": "Failed to load existing kubeconfig",
        "users not a list": "Failed to load existing kubeconfig",
        "broken destination": "Failed to read destination file",
        "missing directory": "Failed to write kubeconfig",
    }

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        for name, text in cls.FILES.items():
            (stage.directory / name).write_text(text, "utf-8")
        plugin = {"env": [{"name": "CLIENT_SECRET", "value": "plugin-secret"}]}
        users = [{"name": "old", "behavior": "keep", "user": {"token": "given-secret", "exec": plugin}}]
        tasks = {
            "not YAML": edit("broken", users=users) | FAILS,
            "not a mapping": edit("list") | FAILS,
            "users not a list": edit("odd") | FAILS,
            "broken destination": edit("good", dest="broken") | FAILS,
            "missing directory": edit("good", dest="missing/config", users=users) | FAILS,
            "empty destination": edit("good", dest="", clusters=[CLUSTER]) | FAILS,
            "mistyped option": edit("good", user=users) | FAILS,
            "shown": edit("good", users=users) | CHECK,
        }
        return stage.run(tasks, args=["-vvvv", "--diff"])

    @pytest.mark.parametrize("name", MESSAGES)
    def test_the_message_names_the_step(self, results, name):
        assert results[name]["msg"].partition(":")[0] == self.MESSAGES[name]

    def test_a_syntax_error_has_a_line(self, results):
        assert "line 2" in results["not YAML"]["msg"]

    def test_a_mistyped_option_is_refused(self, results):
        assert "Unsupported parameters" in results["mistyped option"]["msg"]

    def test_a_stored_token_is_masked_in_the_result(self, results):
        masked = {"token": "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER", "as": "someone"}
        assert results["shown"]["kubeconfig"]["users"][0]["user"] == masked

    def test_no_file_is_touched(self, results, stage):
        assert {name: (stage.directory / name).read_text("utf-8") for name in self.FILES} == self.FILES

    @pytest.mark.parametrize("secret", ["stored-secret", "given-secret", "plugin-secret"])
    def test_no_secret_is_printed(self, results, stage, secret):
        assert secret not in stage.play.output


class TestMissingPath:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        for name in ("precious", "unwanted"):
            (stage.directory / name).write_text(EXISTING, "utf-8")
        return stage.run(
            {
                "mistyped": edit("missing", dest="precious", clusters=[CLUSTER]) | FAILS,
                "generated": edit("missing", dest="new", clusters=[CLUSTER]),
                "generated again": edit("missing", dest="new", clusters=[CLUSTER]),
                "on purpose": edit("/dev/null", dest="unwanted", clusters=[CLUSTER]),
            }
        )

    def test_the_refusal_names_what_would_be_lost(self, results):
        assert (
            "missing does not exist, so writing precious would erase its user old, context y"
            in results["mistyped"]["msg"]
        )

    def test_nothing_is_erased(self, results, stage):
        assert (stage.directory / "precious").read_text("utf-8") == EXISTING

    def test_generating_the_same_file_again_is_no_change(self, results):
        assert not results["generated again"]["changed"]

    def test_dev_null_starts_afresh(self, results, stage):
        assert (stage.directory / "unwanted").read_text() == (stage.directory / "new").read_text()


class TestCertificates:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, cluster):
        path = stage.directory / "config"
        path.write_bytes(cluster.kubeconfig.read_bytes())
        authority = {"certificate-authority": str(cluster.directory / "ca.crt")}
        pair = {"client-certificate": cluster.directory / "admin.crt", "client-key": cluster.directory / "admin.key"}
        return stage.run(
            {
                "swapped": edit(
                    path, clusters=[{"name": "test", "cluster": authority}], users=[{"name": "admin", "user": pair}]
                ),
                "both": edit(
                    "other", clusters=[{"name": "c", "cluster": {**authority, "insecure-skip-tls-verify": True}}]
                ),
            }
        )

    def test_kubectl_can_use_a_file_in_which_they_were_swapped(self, results, stage):
        found = stage.kube("get", "namespace", "default", "--output=name", f"--kubeconfig={stage.directory / 'config'}")
        assert found == "namespace/default\n"

    def test_an_authority_that_is_not_verified_gets_a_warning(self, results):
        assert "sets both certificate-authority and insecure-skip-tls-verify" in warnings_of(results["both"])


def test_forks_lose_no_update(play, tmp_path):
    # A long file keeps each edit busy for long enough to overlap with the others.
    filler = [{"name": f"filler-{number}", "cluster": {"server": "x"}} for number in range(1500)]
    (tmp_path / "config").write_text(json.dumps({"clusters": filler}))
    hosts = [f"h{number}" for number in range(10)]
    step = edit(tmp_path / "config", users=[{"name": "{{ inventory_hostname }}", "user": {}}])
    variables = {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}
    playbook = play.write({"hosts": "all", "vars": variables, "tasks": [step]})
    assert play.run(playbook, "-i", ",".join(hosts), "--forks=10").returncode == 0, play.output
    assert sorted(user["name"] for user in yaml.safe_load((tmp_path / "config").read_text())["users"]) == hosts
