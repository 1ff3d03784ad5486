import os
import random
import stat
import subprocess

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


def builders(ns):
    """Return the builders of tasks that copy to the pod `p` and from it."""

    def to_pod(local, remote, **arguments):
        source = {"local_path": str(local)} if local else {}
        return task("k8s_cp", **{"namespace": ns, "pod": "p", "remote_path": remote, **source, **arguments})

    def from_pod(remote, local, **arguments):
        return to_pod(local, remote, state="from_pod", **arguments)

    return to_pod, from_pod


def write_tree(directory):
    root = directory / "tree"
    (root / "sub/empty").mkdir(parents=True)
    for name in ODD_NAMES:
        (root / name).write_text(name)
    (root / "sub/binary").write_bytes(random.Random(0).randbytes(700_001))
    (root / "sub/nothing").touch()
    return root


@pytest.fixture
def to_pod(ns):
    return builders(ns)[0]


@pytest.fixture
def from_pod(ns):
    return builders(ns)[1]


@pytest.fixture
def tree(tmp_path):
    return write_tree(tmp_path)


def content_of(root):
    """Map each path to its file's digest, or to None for a directory."""
    assert not [path for path in root.rglob("*") if path.is_symlink()]
    return {str(p.relative_to(root)): digest(p.read_bytes()) if p.is_file() else None for p in root.rglob("*")}


class TestWhereThingsLand:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        (to_pod, from_pod), tree = builders(stage.ns), write_tree(stage.directory)
        start(stage.kube, pod("p"))
        shell(stage.kube, "mkdir /a /b; chmod 1777 /b")
        for name in ("files", "inside", "contents"):
            (stage.directory / name).mkdir()
        (stage.directory / "files/searched").write_text("found")
        return stage.run(
            {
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
        )

    def test_the_result_names_both_places(self, results, stage):
        assert [results[name]["result"] for name in ("directory", "content", "file back")] == [
            f"{stage.directory / 'tree'} successfully copied into remote Pod into /a",
            "Content successfully copied into -n on remote Pod",
            "-n successfully copied locally into dash",
        ]

    def test_each_copy_is_a_change_without_a_warning(self, results):
        copies = {name: result for name, result in results.items() if name != "through a missing directory"}
        assert [name for name, result in copies.items() if not result["changed"] or warnings_of(result)] == []

    @pytest.mark.parametrize("copy", ["inside/tree", "contents", "deep/created"])
    def test_a_directory_comes_back_whole(self, results, stage, copy):
        assert content_of(stage.directory / copy) == content_of(stage.directory / "tree")

    @pytest.mark.parametrize(("copy", "text"), [("dash", "é\n"), ("inside/here", "found")])
    def test_a_file_comes_back(self, results, stage, copy, text):
        assert (stage.directory / copy).read_text() == text

    def test_a_file_can_go_into_the_root(self, results, stage):
        assert shell(stage.kube, "cat /searched") == "found"

    def test_empty_content_makes_a_private_empty_file(self, results, stage):
        assert shell(stage.kube, "stat -c '%a %s' /empty") == "600 0\n"

    def test_an_existing_directory_keeps_its_mode(self, results, stage):
        assert shell(stage.kube, "stat -c %a /b") == "1777\n"


class TestOnlyADifferenceIsAChange:
    """In the last two pods, commands do not run as root."""

    NAMES = ("busybox", "gnu", "busybox-user", "gnu-user")
    EDITS = {
        "content": "printf XXXX >/tmp/t/.dot",
        "last byte": "printf x | dd of=/tmp/t/sub/binary bs=1 seek=700000 conv=notrunc",
        "mode": "chmod 600 /tmp/t/-n",
        "link": "ln -sfn other /tmp/t/link",
        "missing": "rmdir /tmp/t/sub/empty",
    }

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        (to_pod, from_pod), tree = builders(stage.ns), write_tree(stage.directory)
        (tree / "link").symlink_to("-n")
        (tree / "sub/nothing").chmod(0o666)
        os.link(tree / ".dot", tree / "hard")
        gnu = ("tar", "find", "cat", "head", "stat", "sha256sum", "readlink")
        pods = [pod("busybox"), with_host_tools("gnu", *gnu), pod("busybox-user"), with_host_tools("gnu-user", *gnu)]
        start(stage.kube, *(as_user(one) if one["metadata"]["name"].endswith("user") else one for one in pods))
        locked = "mkdir -p /tmp/v/lost+found; cd /tmp/v; echo 1 >a; echo 2 >b; echo 3 >z; chmod 0 lost+found b"
        tasks = {}
        for name in cls.NAMES:

            def inside(script, name=name):
                return task(
                    "k8s_exec", namespace=stage.ns, pod=name, argv=["/bin/busybox", "sh", "-c", f"PATH=/bin; {script}"]
                )

            up, down = to_pod(f"{tree}/", "/tmp/t", pod=name), from_pod("/tmp/t/", name, pod=name)
            steps = {
                "first": up,
                "again": up | {"module_defaults": {"kubernetes.core.k8s_cp": {"kubeconfig": stage.proxy.kubeconfig}}},
            }
            steps |= {"checked": up | CHECK, "down": down, "down again": down, "down checked": down | CHECK}
            for edit, script in cls.EDITS.items() if name == "busybox" else ():
                steps |= {f"edit {edit}": inside(script), f"after {edit}": up}
            steps |= {
                "edit": inside("printf ++ >/tmp/t/-n"),
                "edit checked": up | CHECK,
                "edit down checked": down | CHECK,
            }
            if name.endswith("user"):
                (stage.directory / f"{name}-v").mkdir()
                (stage.directory / f"{name}-v/b").write_text("old")
                steps |= {"lock": inside(locked), "unreadable": from_pod("/tmp/v/", f"{name}-v", pod=name) | FAILS}
            tasks |= {f"{name} {step}": one for step, one in steps.items()}
        return stage.run(tasks)

    @pytest.mark.parametrize("name", NAMES)
    def test_an_identical_copy_is_no_change(self, results, name):
        steps = ("first", "again", "checked", "down", "down again", "down checked")
        assert [step for step in steps if results[f"{name} {step}"]["changed"]] == ["first", "down"]

    def test_an_identical_copy_sends_no_archive(self, results, stage):
        assert len(execs(stage.proxy)) >= len(self.NAMES)
        assert [path for path in execs(stage.proxy) if "-xmf" in path] == []

    @pytest.mark.parametrize("edit", EDITS)
    def test_an_edit_in_the_pod_is_a_change(self, results, edit):
        assert results[f"busybox after {edit}"]["changed"]

    @pytest.mark.parametrize("name", NAMES)
    def test_check_mode_sees_a_difference_and_leaves_it(self, results, stage, name):
        assert results[f"{name} edit checked"]["changed"] and results[f"{name} edit down checked"]["changed"]
        assert (shell(stage.kube, "/bin/cat /tmp/t/-n", name=name), (stage.directory / name / "-n").read_text()) == (
            "++",
            "-n",
        )

    @pytest.mark.parametrize("name", ["busybox-user", "gnu-user"])
    def test_what_is_readable_is_copied_and_the_rest_is_named(self, results, stage, name):
        result = results[f"{name} unreadable"]
        assert (result["changed"], result["unreadable"]) == (True, ["b", "lost+found"]), result["msg"]
        assert [(stage.directory / f"{name}-v" / file).read_text() for file in "abz"] == ["1\n", "old", "3\n"]


def as_user(one):
    """Run commands as nobody. A pod with this machine's tools needs root to set them up, so its shell drops root."""
    app = one["spec"]["containers"][0]
    if "command" not in app:
        app["securityContext"] = {"runAsUser": 65534, "runAsGroup": 65534}
        return one
    drop = """#!/usr/bin/dash
[ -O / ] || exec /usr/bin/dash "$@"
exec /usr/bin/setpriv --reuid=65534 --regid=65534 --clear-groups /usr/bin/dash "$@"
"""
    app["command"][-1] = app["command"][-1].replace(
        "touch /ready", f"rm /bin/sh; echo '{drop}' >/bin/sh; chmod +x /bin/sh; touch /ready"
    )
    return one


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


class TestMountedConfigMapsAndSparseContainers:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube, (to_pod, from_pod) = stage.kube, builders(stage.ns)
        kube.create(config_map("settings", {"a": "1", "b": "2"}))
        items = [{"key": "a", "path": "a"}, {"key": "b", "path": "deep/b"}]
        full, bare = pod("p"), with_host_tools("bare", "cat")
        for one in (full, bare):
            one["spec"].setdefault("volumes", []).append(
                {"name": "c", "configMap": {"name": "settings", "items": items}}
            )
            one["spec"]["containers"][0].setdefault("volumeMounts", []).append({"name": "c", "mountPath": "/c"})
        start(kube, full, bare, with_host_tools("no-shell", "cat", shell=None))
        make = 'mkdir -p /t/empty; cd /t; for name; do printf %s "$name" >"./$name"; done; ln -s . loop; mkfifo pipe'
        shell(kube, make, *ODD_NAMES, name="bare")
        return stage.run(
            {
                "full": from_pod("/c", "full"),
                "bare": from_pod("/c", "bare", pod="bare"),
                "key": from_pod("/c/a", "key"),
                "passwd": from_pod("/etc/passwd", "passwd", pod="no-shell"),
                "listed": from_pod("/t", "listed", pod="bare"),
                "refused": to_pod(write_tree(stage.directory), "/u", pod="bare") | FAILS,
            }
        )

    @pytest.mark.parametrize("copy", ["full", "bare"])
    def test_each_key_of_a_config_map_arrives_once(self, results, stage, copy):
        assert content_of(stage.directory / copy) == {"a": digest(b"1"), "deep": None, "deep/b": digest(b"2")}

    def test_a_single_key_arrives_as_a_file(self, results, stage):
        assert (stage.directory / "key").read_text() == "1"

    def test_a_file_can_be_read_without_a_shell(self, results, stage):
        assert (stage.directory / "passwd").read_text().startswith("root:")

    def test_a_directory_can_be_read_without_tar(self, results, stage):
        files = {name: digest(name.encode()) for name in ODD_NAMES}
        assert content_of(stage.directory / "listed") == {"empty": None, **files}

    def test_a_warning_names_what_was_left_out(self, results):
        assert "'loop', 'pipe'" in warnings_of(results["listed"])

    def test_a_directory_cannot_be_written_without_tar(self, results, stage):
        cause = "tar: not found" if can_end_input(stage.kube) else "needs /bin/sh and head"
        assert cause in results["refused"]["msg"]
        assert not results["refused"]["changed"]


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

    def peak_kilobytes(megabytes):
        with open(tmp_path / "big", "wb") as file:
            file.writelines(os.urandom(10**6) for _ in range(megabytes))
        cost = play.measure(to_pod("big", "/d/big"), from_pod("/d/big", "one"), from_pod("/d/", "all/"))
        for copy in ("one", "all/big"):
            subprocess.run(["cmp", "big", copy], cwd=tmp_path, check=True)
        return cost.peak_megabytes * 1024

    assert peak_kilobytes(100) < peak_kilobytes(10) + 10_000
    for name in ("big", "one", "all/big"):
        (tmp_path / name).unlink()
