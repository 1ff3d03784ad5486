import json
import stat
import subprocess

import yaml

from tests.support.by_name import by_name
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


def test_a_new_file(play, tmp_path):
    changes = {"clusters": [CLUSTER], "users": [{"name": "me", "user": {"token": "given-secret"}}]}
    planned, created, again, discarded = play(
        edit("missing/config", **changes) | CHECK,
        edit("~/config", **changes),
        edit("~/config", **changes),
        edit("~/config", dest="copy.json", current_context="other"),
    )
    path = tmp_path / "home/config"
    assert [result["changed"] for result in (planned, created, again, discarded)] == [True, True, False, True]
    assert not (tmp_path / "missing").exists()
    assert list(yaml.safe_load(path.read_text()).items()) == [
        *{"apiVersion": "v1", "kind": "Config", "preferences": {}, **changes}.items(),
        *{"contexts": [], "current-context": ""}.items(),
    ]
    assert (mode_of(path), created["dest"]) == (0o600, str(path))
    assert planned["kubeconfig"] == created["kubeconfig"]
    assert created["msg"] == "Kubeconfig file has been updated."
    assert again["msg"] == "Kubeconfig file is already up to date."
    assert json.loads((tmp_path / "copy.json").read_text())["current-context"] == "other"


def test_an_existing_file_keeps_what_was_not_asked_for(play, tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text(EXISTING, "utf-8")
    real.chmod(0o640)
    link.symlink_to(real)
    before = as_kubectl_sees(play, link)
    saved_on_windows = {"marked": "utf-8-sig", "wide": "utf-16"}
    for name, encoding in saved_on_windows.items():
        (tmp_path / name).write_bytes(EXISTING.replace("\n", " \r\n").encode(encoding))
    play(*(edit(name, clusters=[CLUSTER]) for name in ("link", *saved_on_windows)))
    assert as_kubectl_sees(play, link) == {**before, "clusters": [CLUSTER]}
    assert (link.is_symlink(), mode_of(real)) == (True, 0o640)
    assert {(tmp_path / name).read_bytes() for name in saved_on_windows} == {real.read_bytes()}


def test_failures_lose_and_leak_nothing(play, tmp_path):
    files = {"broken": "users: [{token: stored-secret}\n", "list": "- a\n", "odd": "users: me\n", "good": EXISTING}
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    plugin = {"env": [{"name": "CLIENT_SECRET", "value": "plugin-secret"}]}
    users = [{"name": "old", "behavior": "keep", "user": {"token": "given-secret", "exec": plugin}}]
    *failures, invalid, shown = play(
        edit("broken", users=users) | FAILS,
        edit("list") | FAILS,
        edit("odd") | FAILS,
        edit("good", dest="broken") | FAILS,
        edit("good", dest="missing/config", users=users) | FAILS,
        edit("good", user=users) | FAILS,
        edit("good", users=users) | CHECK,
        args=["-vvvv", "--diff"],
    )
    assert [result["msg"].partition(":")[0] for result in failures] == [
        *["Failed to load existing kubeconfig"] * 3,
        *("Failed to read destination file", "Failed to write kubeconfig"),
    ]
    assert "line 2" in failures[0]["msg"]
    assert "Unsupported parameters" in invalid["msg"]
    assert shown["kubeconfig"]["users"][0]["user"] == {"token": "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER", "as": "someone"}
    assert {name: (tmp_path / name).read_text("utf-8") for name in files} == files
    assert not [secret for secret in ("stored", "given", "plugin") if f"{secret}-secret" in play.output]


def test_a_missing_path_erases_nothing(play, tmp_path):
    for name in ("precious", "unwanted"):
        (tmp_path / name).write_text(EXISTING, "utf-8")
    results = by_name(
        play,
        mistyped=edit("missing", dest="precious", clusters=[CLUSTER]) | FAILS,
        generated=edit("missing", dest="new", clusters=[CLUSTER]),
        generated_again=edit("missing", dest="new", clusters=[CLUSTER]),
        on_purpose=edit("/dev/null", dest="unwanted", clusters=[CLUSTER]),
    )
    assert "missing does not exist, so writing precious would erase its user old, context y" in results.mistyped["msg"]
    assert (tmp_path / "precious").read_text("utf-8") == EXISTING
    assert not results.generated_again["changed"]
    assert (tmp_path / "unwanted").read_text() == (tmp_path / "new").read_text()


def test_kubectl_can_use_a_file_whose_certificates_were_swapped(play, cluster, kube, tmp_path):
    path = tmp_path / "config"
    path.write_bytes(cluster.kubeconfig.read_bytes())
    authority = {"certificate-authority": str(cluster.directory / "ca.crt")}
    pair = {"client-certificate": cluster.directory / "admin.crt", "client-key": cluster.directory / "admin.key"}
    results = by_name(
        play,
        swapped=edit(path, clusters=[{"name": "test", "cluster": authority}], users=[{"name": "admin", "user": pair}]),
        both=edit("other", clusters=[{"name": "c", "cluster": {**authority, "insecure-skip-tls-verify": True}}]),
    )
    assert kube("get", "namespace", "default", "--output=name", f"--kubeconfig={path}") == "namespace/default\n"
    assert "sets both certificate-authority and insecure-skip-tls-verify" in warnings_of(results.both)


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


def test_a_password_is_masked_only_where_it_stands(play):
    users = [{"name": "admin-user", "user": {"password": "admin"}}]
    result = play.one(task("kubeconfig", path="config", users=users))
    masked = {"name": "admin-user", "user": {"password": "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"}}
    assert result["kubeconfig"]["users"] == [masked]
