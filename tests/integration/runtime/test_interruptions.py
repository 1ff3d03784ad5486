"""A task's timeout, Ctrl-C and SIGTERM have the same outcome whether the fast path is on or off.

One playbook has a host for each job and path, so that all four are interrupted at once.
"""

import json
import os
import signal
import subprocess
import sys

import pytest
import yaml

from devel import programs
from devel.ssh import mitogen_environment
from tests.integration.helm.helpers import config_map, write_chart
from tests.support.kubectl import eventually
from tests.support.playbook import FAILS, task
from tests.support.pods import shell, start, with_host_tools
from tests.support.stage import open_stage

pytestmark = [pytest.mark.pods, pytest.mark.xdist_group("interruptions")]

PATHS = ("worker", "ordinary")
# No scheduler takes this pod, so helm waits until the test writes its status.
AWAITED = """\
apiVersion: v1
kind: Pod
metadata: {name: "{{ .Release.Name }}"}
spec: {schedulerName: none, containers: [{name: app, image: none}]}
"""
FINISHED = json.dumps({"status": {"phase": "Succeeded"}})
HOOK = config_map("-hook", "  annotations: {helm.sh/hook: post-install}\n", a="1")
# Sends the file, and ends only when the test says so.
STALLING_CAT = '#!/bin/sh\n/bin/cat "$@"\nuntil [ -e /go ]; do /bin/sleep 0.1; done\n'


def release_status(box, name):
    return box.kube.get("secret", f"sh.helm.release.v1.{name}.v1")["metadata"]["labels"]["status"]


class Jobs:
    """Releases that wait and a copy that stalls, on each path."""

    def __init__(self, box, cluster, label, several=False):
        self.box, self.cluster, self.label, self.several = box, cluster, label, several
        shell(box.kube, "/bin/rm -f /go")
        for path in PATHS:
            self.destination(path).mkdir()

    def name(self, path):
        return f"{self.label}-{path}"

    def destination(self, path):
        return self.box.directory / self.name(path)

    def start(self, **keywords):
        common = {"namespace": self.box.ns, "kubeconfig": yaml.safe_load(self.cluster.kubeconfig.read_text())}
        jobs = {
            "helm": task("helm", name="{{ target }}", chart_ref="./chart", wait=True, **common),
            "copy": task("k8s_cp", pod="p", state="from_pod", remote_path="/d", local_path="{{ target }}", **common),
        }
        if self.several:
            releases = [{"name": "{{ target }}-a"}, {"name": "{{ target }}-b"}]
            defaults = {"chart_ref": "./chart", "wait": True, **common}
            jobs["several"] = task("helm_releases", releases=releases, defaults=defaults)
        hosts = {
            f"{job}-{path}": {"job": job, "target": self.name(path), "kubernetes_core_fast_path": path == "worker"}
            for job in jobs
            for path in PATHS
        }
        local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
        (self.box.directory / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts, "vars": local}}))
        steps = [step | {"when": f"job == '{job}'", **keywords} for job, step in jobs.items()]
        playbook = self.box.play.write({"hosts": "all", "strategy": "free", "tasks": steps})
        # Ansible ignores SIGINT if it inherits that, as it does where the tests run in the background.
        restore_sigint = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        return self.box.play.start(
            playbook, "-i", "hosts.json", "--forks=6", start_new_session=True, preexec_fn=restore_sigint
        )

    def await_stalled(self):
        for path in PATHS:
            eventually(lambda path=path: list(self.destination(path).glob(".staged-*/**/first")))
            for name in self.releases(path):
                eventually(lambda name=name: self.box.kube.get("pod", name))
            assert self.release_statuses(path) == {"pending-install"}

    def let_finish(self):
        shell(self.box.kube, ": >/go")
        for name in (name for path in PATHS for name in self.releases(path)):
            self.box.kube("patch", "pod", name, "--subresource=status", "--type=merge", "-p", FINISHED)

    def releases(self, path):
        return [self.name(path) + suffix for suffix in (("", "-a", "-b") if self.several else ("",))]

    def release_statuses(self, path):
        return {release_status(self.box, name) for name in self.releases(path)}

    def copied(self, path):
        return sorted(str(file.relative_to(self.destination(path))) for file in self.destination(path).rglob("*"))

    def files_with_keys(self):
        places = [self.box.directory / name for name in ("home", "tmp")]
        key = yaml.safe_load(self.cluster.kubeconfig.read_text())["users"][0]["user"]["client-key-data"]
        search = subprocess.run(["grep", "-rlsF", key, *places], capture_output=True, text=True)
        return search.stdout.splitlines()


@pytest.fixture(scope="module")
def box(cluster, tmp_path_factory, unavailable):
    if cluster.why_no_pods:
        unavailable(f"needs running pods: {cluster.why_no_pods}")
    with open_stage(cluster, tmp_path_factory.mktemp("stage"), tools=[programs.helm("4")]) as box:
        write_chart(box.directory / "chart", {"templates/main.yaml": AWAITED, "templates/hook.yaml": HOOK})
        start(box.kube, with_host_tools("p", "test"))
        script = 'PATH=/bin; mkdir /d; echo data >/d/first; printf %s "$1" >/tools/cat; chmod +x /tools/cat'
        shell(box.kube, script, STALLING_CAT)
        yield box


@pytest.fixture(scope="module")
def timed_out(box, cluster):
    jobs = Jobs(box, cluster, "timeout")
    with jobs.start(timeout=5) as playbook:
        jobs.output = playbook.communicate(timeout=120)[0]
    jobs.await_stalled()
    jobs.let_finish()
    return jobs


@pytest.fixture(scope="module", params=["ctrl-c", "sigterm"])
def interrupted(request, box, cluster):
    jobs = Jobs(box, cluster, request.param, several=True)
    with jobs.start() as playbook:
        try:
            jobs.await_stalled()
        finally:
            # To the whole group, as a terminal and ansible-runner do.
            os.killpg(playbook.pid, signal.SIGINT if request.param == "ctrl-c" else signal.SIGTERM)
        playbook.communicate(timeout=60)
    return jobs


def test_a_timeout_fails_every_task(timed_out):
    assert timed_out.output.count("failed=1") == 4


@pytest.mark.parametrize("path", PATHS)
def test_after_a_timeout_helm_finishes_the_release(timed_out, path):
    eventually(lambda: "pending-install" not in timed_out.release_statuses(path))
    assert timed_out.release_statuses(path) == {"deployed"}


@pytest.mark.parametrize("path", PATHS)
def test_after_a_timeout_the_copy_finishes(timed_out, path):
    assert eventually(lambda: timed_out.copied(path) == ["d", "d/first"])


def test_after_a_timeout_key_files_go_with_the_module(timed_out):
    assert eventually(lambda: not timed_out.files_with_keys())


@pytest.mark.parametrize("path", PATHS)
def test_after_a_signal_the_release_is_failed_and_not_pending(interrupted, path):
    eventually(lambda: "pending-install" not in interrupted.release_statuses(path), 20)
    assert interrupted.release_statuses(path) == {"failed"}


@pytest.mark.parametrize("path", PATHS)
def test_after_a_signal_the_destination_is_untouched(interrupted, path):
    assert eventually(lambda: interrupted.copied(path) == [], 20)


def test_after_a_signal_no_key_file_is_left(interrupted):
    assert eventually(lambda: not interrupted.files_with_keys(), 20)


def test_under_mitogen_helm_finishes_the_release_after_the_run_has_ended(box, cluster):
    kubeconfig = yaml.safe_load(cluster.kubeconfig.read_text())
    install = task("helm", name="mitogen", namespace=box.ns, chart_ref="./chart", wait=True, kubeconfig=kubeconfig)
    box.play(task("helm_plugin_info"), install | {"timeout": 3} | FAILS, env=mitogen_environment())
    eventually(lambda: box.kube.get("pod", "mitogen"))
    box.kube("patch", "pod", "mitogen", "--subresource=status", "--type=merge", "-p", FINISHED)
    assert eventually(lambda: release_status(box, "mitogen") == "deployed", 30)
