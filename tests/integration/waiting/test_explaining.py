"""What a task says while it waits, and when its wait has failed."""

import re

import pytest

from tests.support.objects import IMAGE, container, deployment, job, workload
from tests.support.playbook import FAILS, task

pytestmark = pytest.mark.pods

NEVER_READY = {"readinessProbe": {"exec": {"command": ["false"]}}}
CRASHING = container(script="echo first; echo no such $((6*7)); exit 3", **NEVER_READY)
ORDINARY_PATH = {"vars": {"kubernetes_core_fast_path": False}}


def with_pod_spec(document, **spec):
    document["spec"]["template"]["spec"].update(spec)
    return document


class TestFailedWaits:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        wait = {"namespace": stage.ns, "wait": True}
        kinds = ("Deployment", "StatefulSet", "DaemonSet")
        broken = [
            deployment("web", CRASHING, replicas=2),
            with_pod_spec(
                deployment("init"), initContainers=[container("await-db", "trap exit TERM; sleep 999 & wait")]
            ),
            with_pod_spec(deployment("refused"), serviceAccountName="nobody"),
            *(workload(kind, kind.lower(), container(image="localhost/absent:1")) for kind in kinds),
        ]
        yield stage.run(
            {
                "good": task(
                    "k8s", definition=[workload(kind, kind.lower()) for kind in kinds], in_stages=True, **wait
                ),
                "broken": task("k8s", definition=broken, in_stages=True, **wait, wait_timeout=22) | FAILS,
                "info": task("k8s_info", kind="Deployment", **wait, wait_timeout=0, wait_log_lines=1) | FAILS,
                "job": task("k8s", definition=job("migrate", CRASHING["command"][2]), **wait, wait_log_lines=1) | FAILS,
            }
        )
        stage.kube("delete", "deployments,statefulsets,daemonsets", "--all", "--wait=false")

    @pytest.mark.parametrize("name", ["broken", "info"])
    @pytest.mark.parametrize(
        "cause",
        [
            r"web\W.*0 of 2 ready\. Pod web-.* container app: .*exit code 3",
            r"/init\W.*init container await-db: still running",
            r'/refused\W.*serviceaccount "nobody" not found',
            r"/deployment\W.*rolling out, with 1 old pod left\. 0 of 1 new pods ready\. Pod .*Image",
        ],
    )
    def test_every_object_is_named_with_its_cause(self, results, name, cause):
        assert re.search(cause, results[name]["msg"])

    @pytest.mark.parametrize("name", ["statefulset", "daemonset"])
    def test_a_replaced_pod_does_not_count_as_ready(self, results, name):
        assert f"/{name} is not ready: 0 of 1 ready. Pod {name}-" in results["broken"]["msg"]

    def test_the_log_is_given_only_on_request(self, results):
        assert "no such 42" not in results["broken"]["msg"]
        assert "\n  no such 42" in results["info"]["msg"]
        assert results["job"]["msg"].endswith("-c app\n  no such 42")

    def test_the_command_gives_the_log(self, results, stage):
        command = re.search(r"Log: kubectl (.*)", results["job"]["msg"])[1]
        assert stage.kube(*command.split()).split("\n")[:2] == ["first", "no such 42"]

    def test_a_long_wait_shows_its_cause(self, results, stage):
        lines = re.findall(r"^\[localhost\] (\d+)s: Waiting for Deployment \S+/web: (.*)", stage.play.output, re.M)
        assert 1 <= len(lines) <= 3
        assert int(lines[0][0]) >= 10
        assert lines[0][1].startswith("0 of 2 ready")


class TestFollow:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def run(script, **options):
            return task("k8s_run", namespace=stage.ns, image=IMAGE, argv=["sh", "-c", script], follow=True, **options)

        retried = with_pod_spec(job("retried", "echo tried; exit 1"), initContainers=[container("init", "echo ready")])
        retried["spec"]["backoffLimit"] = 1
        return stage.run(
            {
                "fast": run(r"seq 300; echo; printf '\033[31mred\033[0m\n'; sleep 1; printf unfinished"),
                "ordinary": run("echo ordinary-$((6*7))") | ORDINARY_PATH,
                "hidden": run("echo hidden-$((6*7))") | {"no_log": True},
                "retried": task("k8s_run", namespace=stage.ns, definition=retried, follow=True) | FAILS,
            }
        )

    @staticmethod
    def lines(stage):
        return re.findall(r"^\[localhost\]   (.*)", stage.play.output, re.M)

    def test_each_line_is_shown_once_without_escape_sequences(self, results, stage):
        assert self.lines(stage)[:303] == [*map(str, range(1, 301)), "", "red", "unfinished"]
        assert results["fast"]["log_lines"][-1] == "unfinished"

    def test_a_module_in_its_own_process_shows_its_log_too(self, results, stage):
        assert self.lines(stage).count("ordinary-42") == 1

    def test_no_log_hides_it(self, results, stage):
        assert "hidden-42" not in stage.play.output

    def test_each_attempt_is_shown_with_its_init_containers(self, results, stage):
        assert self.lines(stage)[-4:] == ["ready", "tried"] * 2
