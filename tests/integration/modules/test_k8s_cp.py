import os
import random
import stat
import subprocess
import sys

import pytest

from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, pod
from tests.support.playbook import CHECK, FAILS, task, warnings_of
from tests.support.pods import IDLE, can_end_input, digest, execs, shell, start, with_host_tools

pytestmark = pytest.mark.pods

ODD_NAMES = [".dot", "..dots", "-n", "two words ", 'it\'s "q" $x *', "line\nbreak", "back\\nslash", "é€", "n" * 200]
PODS = {
    "busybox": pod("p"),
    "gnu": with_host_tools("p", "tar", "find", "cat", "test", "head"),
}


@pytest.fixture
def to_pod(ns):
    def build(local, remote, **arguments):
        source = {"local_path": str(local)} if local else {}
        return task("k8s_cp", **{"namespace": ns, "pod": "p", "remote_path": remote, **source, **arguments})

    return build


@pytest.fixture
def from_pod(to_pod):
    return lambda remote, local, **arguments: to_pod(local, remote, state="from_pod", **arguments)


@pytest.fixture
def tree(tmp_path):
    root = tmp_path / "tree"
    (root / "sub/empty").mkdir(parents=True)
    for name in ODD_NAMES:
        (root / name).write_text(name)
    (root / "sub/binary").write_bytes(random.Random(0).randbytes(700_001))
    (root / "sub/nothing").touch()
    return root


def content_of(root):
    """Map each path to its file's digest, or to None for a directory."""
    assert not [path for path in root.rglob("*") if path.is_symlink()]
    return {str(p.relative_to(root)): digest(p.read_bytes()) if p.is_file() else None for p in root.rglob("*")}


def test_where_things_land(play, kube, to_pod, from_pod, tree, tmp_path):
    start(kube, pod("p"))
    shell(kube, "mkdir /a /b; chmod 1777 /b")
    (tmp_path / "files").mkdir()
    (tmp_path / "files/searched").write_text("found")
    for name in ("inside", "contents"):
        (tmp_path / name).mkdir()
    tasks = {
        "directory": to_pod(tree, "/a"),
        "its content": to_pod(f"{tree}/", "/b"),
        "through a missing directory": to_pod("tree", "new/../a/../made/here") | FAILS,
        "with parents": to_pod("searched", "/a/../made/here"),
        "to the root": to_pod("searched", "/"),
        "content": to_pod(None, "-n", content="é\n"),
        "empty content": to_pod(None, "/empty", content=""),
        "directory back": from_pod("/a/tree", "inside"),
        "its content back": from_pod("/a/tree/", "contents"),
        "back with parents": from_pod("/b", "deep/created"),
        "file back": from_pod("-n", "dash"),
        "file into a directory": from_pod("/made/here", "inside"),
    }
    results = play.named(tasks)
    del results["through a missing directory"]
    assert results["directory"]["result"] == f"{tree} successfully copied into remote Pod into /a"
    assert results["content"]["result"] == "Content successfully copied into -n on remote Pod"
    assert results["file back"]["result"] == "-n successfully copied locally into dash"
    assert [name for name, result in results.items() if not result["changed"] or warnings_of(result)] == []
    for copy in ("inside/tree", "contents", "deep/created"):
        assert content_of(tmp_path / copy) == content_of(tree)
    assert [(tmp_path / name).read_text() for name in ("dash", "inside/here")] == ["é\n", "found"]
    assert shell(kube, "cat /searched; stat -c ' %a %s' /empty; stat -c %a /b") == "found 600 0\n1777\n"


@pytest.mark.parametrize("image", PODS)
def test_round_trip(play, kube, to_pod, from_pod, tree, tmp_path, image, proxy):
    start(kube, PODS[image])
    for number in range(300):
        (tree / f"sub/{number}").write_text(str(number))
    os.link(tree / "sub/1", tree / "hard")
    expected = content_of(tree)
    (tree / "sub/2").chmod(0o751)
    os.chown(tree / "sub/2", 1234, 4321)
    (tree / "sub/3").chmod(0o777)
    inside = {"to-file": "sub/1", "absolute": "/kept/sub/1", "by-the-link": "/link/sub/1"}
    for name, target in {**inside, "outside": "/etc/passwd", "broken": "none", "sub/loop": ".."}.items():
        (tree / name).symlink_to(target)
    shell(kube, 'mkdir "$1"; ln -s /kept /link', "/odd\\n dir")
    *sent, received = play(
        to_pod(tree, "/kept"),
        to_pod(tree, "/odd\\n dir", no_preserve=True),
        from_pod("/odd\\n dir/tree/back\\nslash", "single"),
        from_pod("/link", "back", kubeconfig=proxy.kubeconfig),
    )
    assert not any(map(warnings_of, sent))
    facts = shell(kube, "stat -c '%a %u:%g' /kept/sub/[23] /odd*/tree/sub/[23]; readlink /kept/broken")
    assert facts.splitlines() == ["751 1234:4321", "777 0:0", "751 0:0", "755 0:0", "none"]
    assert (tmp_path / "single").read_text() == "back\\nslash"
    assert content_of(tmp_path / "back") == {**expected, **dict.fromkeys(inside, expected["sub/1"])}
    assert "'broken', 'outside', 'sub/loop'" in warnings_of(received)
    # One stream, and one question about the empty file.
    assert len(execs(proxy)) == 2


@pytest.mark.parametrize("image", PODS)
def test_files_that_state_a_wrong_size(play, kube, from_pod, tmp_path, image):
    start(kube, PODS[image])
    play(from_pod("/proc/sys/kernel/random", "proc"), from_pod("/sys/module/printk/parameters", "sys"))
    assert (tmp_path / "proc/boot_id").read_text() == shell(kube, "/bin/cat /proc/sys/kernel/random/boot_id")
    assert (tmp_path / "sys/time").read_text() == shell(kube, "/bin/cat /sys/module/printk/parameters/time")


def test_mounted_config_map_and_sparse_containers(play, kube, from_pod, to_pod, tree, tmp_path):
    kube.create(config_map("settings", {"a": "1", "b": "2"}))
    items = [{"key": "a", "path": "a"}, {"key": "b", "path": "deep/b"}]
    full, bare = pod("p"), with_host_tools("bare", "cat")
    for one in (full, bare):
        one["spec"].setdefault("volumes", []).append({"name": "c", "configMap": {"name": "settings", "items": items}})
        one["spec"]["containers"][0].setdefault("volumeMounts", []).append({"name": "c", "mountPath": "/c"})
    start(kube, full, bare, with_host_tools("no-shell", "cat", shell=None))
    make = 'mkdir -p /t/empty; cd /t; for name; do printf %s "$name" >"./$name"; done; ln -s . loop; mkfifo pipe'
    shell(kube, make, *ODD_NAMES, name="bare")
    *_, listed, refused = play(
        from_pod("/c", "full"),
        from_pod("/c", "bare", pod="bare"),
        from_pod("/c/a", "key"),
        from_pod("/etc/passwd", "passwd", pod="no-shell"),
        from_pod("/t", "listed", pod="bare"),
        to_pod(tree, "/u", pod="bare") | FAILS,
    )
    keys = {"a": digest(b"1"), "deep": None, "deep/b": digest(b"2")}
    assert content_of(tmp_path / "full") == keys
    assert content_of(tmp_path / "bare") == keys
    assert (tmp_path / "key").read_text() == "1"
    assert (tmp_path / "passwd").read_text().startswith("root:")
    assert content_of(tmp_path / "listed") == {"empty": None, **{name: digest(name.encode()) for name in ODD_NAMES}}
    assert "'loop', 'pipe'" in warnings_of(listed)
    assert ("tar: not found" if can_end_input(kube) else "needs /bin/sh and head") in refused["msg"]
    assert not refused["changed"]


def test_a_server_that_cannot_end_the_input(play, kube, to_pod, tree, proxy):
    start(kube, pod("p"), with_host_tools("no-head", "tar"), with_host_tools("no-shell", "tar", shell=None))
    source = tree / "sub/binary"
    names = ("p", "no-head", "no-shell")
    proxy.rules += [Rule(403, path=f"/{name}/exec.*stdin=true", times=1) for name in names]
    copy = {name: to_pod(source, "/copy", pod=name, kubeconfig=proxy.kubeconfig) for name in names}
    _, *refused = play(copy["p"], copy["no-head"] | FAILS, copy["no-shell"] | FAILS)
    assert shell(kube, "sha256sum /copy").split()[0] == digest(source.read_bytes())
    for result in refused:
        assert "needs /bin/sh and head" in result["msg"]
        assert not result["changed"]
    # Each is refused once, and only the first container then gets the archive.
    assert sum("stdin=true" in path for method, path, fate in proxy.log) == len(names) + 1


def test_nothing_is_sent_to_a_container_without_shell_and_tar(play, kube, to_pod, tree, proxy):
    start(kube, with_host_tools("p", "cat", shell=None))
    result = play.one(to_pod(tree, "/copy", kubeconfig=proxy.kubeconfig) | FAILS)
    assert '"tar": executable file not found' in result["msg"]
    assert not result["changed"]
    assert not any("stdin=true" in path for method, path, fate in proxy.log)


def test_choice_of_container(play, kube, to_pod):
    marked = pod("marked", container("proxy"), container("app"))
    marked["metadata"]["annotations"] = {"kubectl.kubernetes.io/default-container": "app"}
    done = pod("done", initContainers=[container("init", "true")])
    start(kube, done, marked, pod("two", container("a"), container("b")))
    kube.create(pod("starting", initContainers=[container("init", IDLE)]))
    eventually(lambda: kube("get", "pod/starting", "-o=jsonpath={.status.initContainerStatuses[0].started}") == "true")

    def write(name, **arguments):
        return to_pod(None, "/note", content=name, pod=name, **arguments)

    *_, several, early, unknown, absent, forbidden = play(
        write("done"),
        write("marked"),
        write("starting", container="init"),
        write("two") | FAILS,
        write("starting", container="app") | FAILS,
        write("two", container="c") | FAILS,
        write("nopod") | FAILS,
        write("done", impersonate_user="nobody") | FAILS,
    )
    for name, place in {"done": "app", "marked": "app", "starting": "init"}.items():
        assert shell(kube, "cat /note", name=name, container=place) == name
    assert several["msg"] == "Pod contains more than 1 container, option 'container' should be set"
    assert (early["msg"], unknown["msg"]) == ("Pod container app is not started", "Pod has no container c")
    assert absent["msg"].startswith(f"Namespace={kube.namespace} Kind=Pod Name=nopod: Failed requested object: ")
    assert (absent["status"], forbidden["status"]) == (404, 403)


def test_check_mode_and_refusals(play, kube, to_pod, from_pod, tree, tmp_path):
    start(kube, pod("p"))
    shell(kube, "mkdir /void")
    refusals = {
        "/none does not exist in remote pod filesystem": from_pod("/none", "new") | CHECK,
        "Failed to copy file from Pod: /dev/zero is neither a file nor a directory": from_pod("/dev/zero", "new"),
        "none does not exist in local filesystem": to_pod("none", "/tmp"),
        "When content is specified, remote path should not be an existing directory": to_pod(None, "/tmp", content="x"),
        "remote_path is empty": to_pod(tree, ""),
        "local_path is empty": to_pod(None, "/tmp", local_path=""),
        "pod is empty": to_pod(tree, "/tmp", pod=""),
        "local_path or content must have a value": to_pod(None, "/tmp/new", content=None),
    }
    copies = {
        "check to": to_pod(tree, "/tmp/new") | CHECK,
        "check from": from_pod("/etc", "new") | CHECK,
        "empty directory": from_pod("/void", "void"),
        "empty directory again": from_pod("/void/", "void"),
        "unwritable": to_pod(tree, "/proc/new", copy_timeout=60) | FAILS,
    }
    results = play.named({**copies, **{message: step | FAILS for message, step in refusals.items()}})
    assert [name for name in copies if not results[name]["changed"]] == ["empty directory again"]
    assert (shell(kube, "ls /tmp"), (tmp_path / "new").exists(), (tmp_path / "void").is_dir()) == ("", False, True)
    assert "No file found from directory '/void' into remote Pod." in warnings_of(results["empty directory"])
    assert [results[message]["msg"] for message in refusals] == list(refusals)
    assert results["unwritable"]["msg"].startswith("Failed to copy local file/directory into Pod: tar: ")


@pytest.mark.both_paths
def test_a_broken_copy_fails_and_leaves_local_files_alone(play, kube, to_pod, from_pod, tree, tmp_path, proxy):
    start(kube, pod("p"))
    shell(kube, "mkdir /d; echo new >/d/a; head -c 2000000 /dev/zero >/d/b")
    stalling = '#!/bin/ash\ncase "$*" in *-xmf*) sleep 100;; esac; exec ash "$@"'
    shell(kube, 'rm /bin/sh; echo "$1" >/bin/sh; chmod +x /bin/sh', stalling)
    old = tmp_path / "old"
    old.mkdir()
    for name in "ab":
        (old / name).write_text("old")
    (old / "a").chmod(0o600)
    proxy.rules.append(Rule("cut", path="/exec", size=500_000))
    *cut, late = play(
        from_pod("/d/b", "old/b", kubeconfig=proxy.kubeconfig) | FAILS,
        from_pod("/d/", "old", kubeconfig=proxy.kubeconfig) | FAILS,
        to_pod(tree, "/tmp", copy_timeout=4) | FAILS,
    )
    assert all("connection" in result["msg"] and not result["changed"] for result in cut)
    assert {path.name: path.read_text() for path in old.iterdir()} == {"a": "old", "b": "old"}
    assert late["msg"] == "Failed to copy local file/directory into Pod: timed out after 4s"
    play(from_pod("/d/a", "old/a"))
    assert ((old / "a").read_text(), stat.S_IMODE((old / "a").stat().st_mode)) == ("new\n", 0o600)


@pytest.mark.slow
def test_large_files_take_constant_memory(play, kube, to_pod, from_pod, tmp_path):
    start(kube, pod("p"))
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(-1)[2])"

    def peak_kilobytes(megabytes):
        with open(tmp_path / "big", "wb") as file:
            file.writelines(os.urandom(10**6) for _ in range(megabytes))
        playbook = play.write({"tasks": [to_pod("big", "/d/big"), from_pod("/d/big", "one"), from_pod("/d/", "all/")]})
        argv = [sys.executable, "-c", measure, "ansible-playbook", playbook]
        output = subprocess.check_output(argv, env=play.environment, cwd=tmp_path, stdin=subprocess.DEVNULL)
        for copy in ("one", "all/big"):
            subprocess.run(["cmp", "big", copy], cwd=tmp_path, check=True)
        return int(output.split()[-1])

    assert peak_kilobytes(400) < peak_kilobytes(10) + 10_000
    for name in ("big", "one", "all/big"):
        (tmp_path / name).unlink()
