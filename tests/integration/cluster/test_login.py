"""A credential plugin runs once in a run, and again whenever it might answer as another user."""

import json
import sys

import pytest

from devel import programs
from devel.workspace import CHECKOUT
from tests.support.objects import config_map
from tests.support.playbook import FAILS, command, task
from tests.support.pods import config_with_user, saved, token_of

# Like the real one, it takes its identity from AWS_PROFILE, or else from ~/.aws/credentials. `tokens` stands for the
# cloud, of which the collection can see nothing.
AWS = """#!/bin/sh
cd "$(dirname "$0")/.."
echo "$LABEL" >>calls
sleep "${DELAY:-0}"
profile=${AWS_PROFILE:-$(cat "$HOME/.aws/credentials")}
[ -f "tokens/$profile" ] || exit 3
expires=$(date -u -d "+${LIFE:-900} seconds" +%Y-%m-%dT%H:%M:%SZ)
printf '{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential",
  "status": {"token": "%s", "expirationTimestamp": "%s"}}' "$(cat "tokens/$profile")" "$expires"
"""
REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
LOCAL_HOSTS = {"hosts": "all", "connection": "local", "vars": {"ansible_python_interpreter": sys.executable}}


class Cloud:
    def __init__(self, stage, cluster):
        self.directory = directory = stage.directory
        for name in ("bin", "tokens", "home/.aws"):
            (directory / name).mkdir()
        for name in ("aws", "unknown"):
            (directory / "bin" / name).write_text(AWS)
            (directory / "bin" / name).chmod(0o755)
        rights = {"alice": "get,list,create,update,patch configmaps,secrets,deployments", "bob": "get services"}
        self.tokens = {name: token_of(stage.kube, name, grant) for name, grant in rights.items()}
        for name, token in self.tokens.items():
            (directory / "tokens" / name).write_text(token)
        self.credentials = directory / "home/.aws/credentials"
        self.credentials.write_text("alice")
        self.kubeconfigs = {}
        for name in ("aws", "unknown"):
            plugin = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": str(directory / "bin" / name)}
            self.kubeconfigs[name] = saved(directory / f"{name}.kubeconfig", config_with_user(cluster, exec=plugin))

    def who(self, label, plugin="aws", **variables):
        """Build a task that asks who it is. Tasks with different labels have different environments."""
        asking = task("k8s", definition=REVIEW, kubeconfig=self.kubeconfigs[plugin])
        return asking | {"environment": {"LABEL": label, **variables}}

    def calls(self, label):
        return (self.directory / "calls").read_text().split().count(label)


def user(result):
    return result["result"]["status"]["userInfo"]["username"].rpartition(":")[2]


def write(path, text):
    return task("ansible.builtin.copy", content=text, dest=path)


@pytest.fixture(scope="class")
def cloud(stage, cluster):
    return Cloud(stage, cluster)


class TestReuse:
    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, stage, cloud):
        who, aws, ns = cloud.who, cloud.kubeconfigs["aws"], stage.ns
        tokens = cloud.directory / "tokens"
        (tokens / "revoked").write_text("no-longer-valid")
        (tokens / "promoted").write_text(cloud.tokens["bob"])
        on, off = ({"vars": {"kubernetes_core_reuse_credentials": value}} for value in (True, "{{ false }}"))
        generated = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": "g-", "namespace": ns}}
        create = task("k8s", definition=generated, kubeconfig=aws)
        release = {"name": "r", "namespace": ns, "chart_ref": CHECKOUT / "examples/charts/web", "kubeconfig": aws}
        deploy = task("helm", **release, values={"replicas": 0}, binary_path=programs.helm("4") / "helm")
        status = task("helm_info", name="r", namespace=ns, kubeconfig=aws, binary_path=programs.helm("4") / "helm")
        lookup = f"{{{{ query('kubernetes.core.k8s', kind='ConfigMap', namespace='{ns}', kubeconfig='{aws}') }}}}"
        tolerated = {"failed_when": False}

        def as_profile(profile, label):
            return {"environment": {"LABEL": label, "AWS_PROFILE": profile}}

        tasks = {
            "loop": who("loop") | {"loop": [1, 2, 3]},
            "ordinary": who("ordinary") | {"loop": [1, 2], "timeout": 60},
            "off": who("off") | {"loop": [1, 2, 3]} | off,
            "unknown": who("unknown", "unknown") | {"loop": [1, 2]},
            "unknown, on": who("forced", "unknown") | {"loop": [1, 2]} | on,
            "short": who("short", LIFE=7) | {"loop": [1, 2]},
            "expiry": command("sleep", 3),
            "expired": who("short", LIFE=7),
            "profiles": who("profile", AWS_PROFILE="{{ item }}") | {"loop": ["alice", "bob", "alice"]},
            "before the switch": who("files"),
            "switch": write(cloud.credentials, "bob"),
            "after the switch": who("files"),
            "switch back": write(cloud.credentials, "alice"),
            "revoked": who("401", AWS_PROFILE="revoked") | FAILS,
            "too weak": who("403", AWS_PROFILE="promoted"),
            "revoked, for helm": status | as_profile("revoked", "helm-401") | tolerated,
            "renew": command("sh", "-c", f"tee {tokens}/revoked {tokens}/promoted <{tokens}/alice >/dev/null"),
            "after a 401": create | as_profile("revoked", "401"),
            "after a 403": create | as_profile("promoted", "403"),
            "forbidden": create | as_profile("bob", "forbidden") | {"loop": [1, 2]} | tolerated,
            "lookups": task("ansible.builtin.debug", msg=[lookup, lookup]),
            "after the lookups": task("k8s", definition=config_map("c"), namespace=ns, kubeconfig=aws),
            "install": deploy | {"environment": {"LABEL": "install"}},
            "unchanged": deploy | {"environment": {"LABEL": "unchanged"}, "loop": [1, 2]},
            "helm after a 401": status | as_profile("revoked", "helm-401"),
            "on disk": command("grep", "-rlFf", tokens / "alice", *(cloud.directory / top for top in ("home", "tmp")))
            | tolerated,
            "delegate": write(cloud.directory / "home/.aws/config", "[default]\ncredential_process = vault\n"),
            "delegated": who("delegated") | {"loop": [1, 2]},
            "undelegate": write(cloud.directory / "home/.aws/config", ""),
            "not a boolean": who("bad") | {"vars": {"kubernetes_core_reuse_credentials": "maybe"}} | FAILS,
        }
        return stage.run(tasks, env={"LABEL": "plain"})

    @pytest.mark.parametrize(
        ("label", "calls"),
        [
            ("loop", 1),
            ("ordinary", 1),
            ("off", 3),
            ("unknown", 2),
            ("forced", 1),
            ("short", 2),
            ("profile", 2),
            ("files", 2),
            ("403", 2),
            ("forbidden", 2),
            ("plain", 1),
            ("install", 2),
            ("unchanged", 1),
            ("delegated", 2),
        ],
    )
    def test_number_of_plugin_calls(self, ran, cloud, label, calls):
        assert cloud.calls(label) == calls

    def test_results_are_equal_with_reuse_on_and_off(self, ran):
        on, off = ([(item["changed"], user(item)) for item in ran[name]["results"]] for name in ("loop", "off"))
        assert on == off == [(True, "alice")] * 3

    def test_each_profile_gets_its_own_identity(self, ran):
        assert [user(item) for item in ran["profiles"]["results"]] == ["alice", "bob", "alice"]

    def test_new_login_files_give_the_new_identity(self, ran):
        assert [user(ran["before the switch"]), user(ran["after the switch"])] == ["alice", "bob"]

    @pytest.mark.parametrize("name", ["after a 401", "after a 403"])
    def test_a_refused_credential_is_replaced(self, ran, name):
        assert ran[name]["result"]["metadata"]["name"].startswith("g-")

    def test_a_refusal_of_the_new_credential_stands(self, ran):
        assert [item["reason"] for item in ran["forbidden"]["results"]] == ["Forbidden"] * 2

    def test_helm_replaces_a_refused_credential(self, ran):
        assert ran["helm after a 401"]["status"]["status"] == "deployed"

    def test_helm_finds_the_release_unchanged(self, ran):
        assert not ran["unchanged"]["changed"]

    def test_no_file_holds_the_token_during_the_run(self, ran):
        assert (ran["on disk"]["stdout"], ran["on disk"]["stderr"]) == ("", "")

    def test_the_switch_must_be_a_boolean(self, ran):
        assert "kubernetes_core_reuse_credentials must be true or false" in ran["not a boolean"]["msg"]

    def test_no_result_holds_the_token(self, ran, cloud):
        assert cloud.tokens["alice"] not in json.dumps(ran)


class TestForks:
    def run_on_five_hosts(self, stage, tasks):
        return stage.play.run(stage.play.write({**LOCAL_HOSTS, "tasks": tasks}), "--forks=5", "-i", "a,b,c,d,e")

    def test_twenty_tasks_on_five_forks_log_in_once(self, stage, cloud):
        done = self.run_on_five_hosts(stage, [cloud.who("forks", DELAY=1)] * 20)
        assert (done.returncode, cloud.calls("forks")) == (0, 1), stage.play.output

    def test_forks_share_a_failed_login(self, stage, cloud):
        self.run_on_five_hosts(stage, [cloud.who("failing", DELAY=3, AWS_PROFILE="nobody")])
        assert (stage.play.output.count("failed=1"), cloud.calls("failing")) == (5, 1)
