import functools
import json
import subprocess

import pytest
import yaml

from tests.support.objects import container, pod
from tests.support.pods import config_with_user, saved, server_of, start, token_of

pytestmark = pytest.mark.pods


def write_source(directory, ns, tail="", **options):
    path = directory / "inventory/pods.yml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(yaml.safe_dump({"plugin": "kubernetes.core.pods", "namespaces": [ns], **options}) + tail)
    return path


def list_inventory(play, path, *arguments):
    environment = {**play.environment, "ANSIBLE_INVENTORY_UNPARSED_FAILED": "true"}
    argv = ["ansible-inventory", "--list", "-i", path, *arguments]
    return subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)


@pytest.fixture
def source(tmp_path, ns):
    return functools.partial(write_source, tmp_path, ns)


@pytest.fixture
def listing(play):
    return functools.partial(list_inventory, play)


def hosts_in(done, group="pods"):
    assert done.returncode == 0, done.stderr
    return sorted(host.partition("_")[2] for host in json.loads(done.stdout).get(group, {}).get("hosts", []))


class TestHostsGroupsAndVariables:
    @pytest.fixture(scope="class")
    @classmethod
    def trap(cls, stage):
        return f"{{{{ lookup('pipe', 'touch {stage.directory}/ran') }}}}"

    @pytest.fixture(scope="class")
    @classmethod
    def seen(cls, stage, trap):
        who = [container(name, env=[{"name": "WHO", "value": name}]) for name in ("proxy", "app")]
        web = pod("web", *who, labels={"app": "web"})
        web["metadata"]["annotations"] = {"kubectl.kubernetes.io/default-container": "app", "trap": trap}
        stage.kube.create(pod("pending", labels={"app": "web"}, nodeSelector={"no": "where"}))
        start(stage.kube, web, pod("db", labels={"app": "db"}), pod("plain"))
        path = write_source(
            stage.directory,
            stage.ns,
            label_selectors=["app"],
            keyed_groups=[{"key": "pod_labels.app", "prefix": "app"}],
            groups={"ready": "pod_ready"},
            compose={"note": "pod_annotations.trap"},
        )
        steps = [
            {"ansible.builtin.raw": "echo $WHO", "register": "who"},
            {"ansible.builtin.debug": {"msg": "in {{ who.stdout | trim }} {{ note }} {{ pod_annotations.trap }}"}},
        ]
        play = stage.play
        assert play.run(play.write({"hosts": "app_web", "tasks": steps}), "-i", path).returncode == 0, play.output
        return {"listing": list_inventory(play, path), "output": play.output}

    @pytest.mark.parametrize(("name", "hosts"), [("pods", ["db", "web"]), ("app_db", ["db"]), ("ready", ["db", "web"])])
    def test_groups_hold_the_selected_running_pods(self, seen, name, hosts):
        assert hosts_in(seen["listing"], name) == hosts

    def test_a_task_runs_in_the_default_container(self, seen):
        assert "in app " in seen["output"]

    def test_an_annotation_is_never_a_template(self, seen, stage, trap):
        assert f"in app {trap} {trap}" in seen["output"]
        assert not (stage.directory / "ran").exists()

    def test_container_selects_the_pods_that_have_it(self, seen, stage):
        path = write_source(stage.directory, stage.ns, container="proxy")
        assert hosts_in(list_inventory(stage.play, path)) == ["web"]

    @pytest.mark.parametrize(
        ("options", "text"),
        [
            ({"selector": "a"}, "unknown options for kubernetes.core.pods: selector"),
            ({"label_selectors": ["a b"]}, "Failed to list pods"),
            ({"label_selectors": [" "]}, "label_selectors holds an empty item"),
        ],
    )
    def test_a_bad_source_names_its_cause(self, stage, options, text):
        done = list_inventory(stage.play, write_source(stage.directory, stage.ns, **options))
        assert text in " ".join(done.stderr.split())


def test_cache(kube, source, listing, proxy, tmp_path):
    start(kube, pod("a", labels={"x": "y"}), pod("b"))
    options = {"cache": True, "cache_plugin": "jsonfile", "cache_connection": str(tmp_path / "cache")}
    path = source(kubeconfig="../proxy.kubeconfig", **options)
    first = listing(path)
    assert hosts_in(first) == ["a", "b"]
    assert json.loads(listing(path).stdout) == json.loads(first.stdout)
    assert len(proxy.log) == 1
    assert hosts_in(listing(source(kubeconfig=proxy.kubeconfig, label_selectors=["x"], **options))) == ["a"]


def test_the_connection_has_the_same_identity_and_no_listing_shows_it(play, kube, cluster, source, listing, tmp_path):
    start(kube, pod("p"))
    token = token_of(kube, "lister", "get,list pods")
    (tmp_path / "password").write_text("password")
    vault = f"--vault-password-file={tmp_path}/password"
    encrypt = ["ansible-vault", "encrypt_string", vault, "--stdin-name=api_key"]
    vaulted = subprocess.check_output(encrypt, env=play.environment, input=token, text=True)
    direct = {"host": server_of(cluster), "ca_cert": str(cluster.directory / "ca.crt")}
    ways = [
        {**direct, "api_key": token},
        {"tail": vaulted, "kubeconfig": saved(tmp_path / "anonymous", config_with_user(cluster))},
        {"kubeconfig": config_with_user(cluster, token=token)},
        {"impersonate_user": f"system:serviceaccount:{kube.namespace}:lister"},
    ]
    playbook = play.write({"hosts": "pods", "tasks": [{"ansible.builtin.raw": "true"}]})
    for way in ways:
        done = listing(source(**way), vault)
        play.run(playbook, "-i", source(**way), vault, "-vvvv")
        assert hosts_in(done) == ["p"]
        assert ':lister\\" cannot create resource \\"pods/exec' in play.output
        assert token not in done.stdout + play.output
