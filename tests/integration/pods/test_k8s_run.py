import json
import threading

import pytest
import yaml

from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import IMAGE, container, job, pod, pod_spec
from tests.support.playbook import CHECK, FAILS, task, warnings_of
from tests.support.pods import start

pytestmark = pytest.mark.pods


def running(ns, script=None, **arguments):
    source = {"image": IMAGE, "argv": ["sh", "-c", script]} if script else {}
    return task("k8s_run", **{"namespace": ns, **source, **arguments})


def job_of(*containers, **spec):
    return {"spec": {"template": {"spec": pod_spec(*containers, **spec)}}}


def cronjob(name, script):
    template = {
        "metadata": {"labels": {"team": "shop"}, "annotations": {"note": "kept"}},
        "spec": {"backoffLimit": 2, "template": {"spec": pod_spec(container(script=script), restartPolicy="Never")}},
    }
    spec = {"schedule": "0 0 1 1 *", "suspend": True, "successfulJobsHistoryLimit": 0, "jobTemplate": template}
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name}, "spec": spec}


class TestJobs:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = stage.ns
        eventually(lambda: stage.kube.get("serviceaccount", "default"))
        stage.kube.create(cronjob("backup", "echo saved"))
        stage.proxy.rules.append(Rule("reset_after", method="POST", times=1))
        stage.proxy.rules.append(Rule(500, path="/unread-.*/log"))
        words = ["sh", "-c", 'printf "%s\\n" "$@" "$B"', "sh", "$(A)", "$$", "é"]
        failing_init = job_of(initContainers=[container("init", "echo why >&2; exit 3")], restartPolicy="OnFailure")
        missing_secret = job_of(container(envFrom=[{"secretRef": {"name": "absent"}}]))
        return stage.run(
            {
                "image": running(
                    ns, image=IMAGE, argv=words, env={"A": 1, "B": "$(A)"}, kubeconfig=stage.proxy.kubeconfig
                ),
                "failing": running(None, definition=yaml.safe_dump({**failing_init, "metadata": {"namespace": ns}}))
                | {"vars": {"kubernetes_core_fast_path": False}}
                | FAILS,
                "cronjob": running(ns, from_cronjob="backup", name="now", keep=True),
                "log unread": running(ns, "echo only copy", name="unread", kubeconfig=stage.proxy.kubeconfig) | FAILS,
                "name taken": running(ns, "true", name="now") | FAILS,
                "missing secret": running(ns, definition=missing_secret) | FAILS,
                "invalid image": running(ns, image="Not An Image") | FAILS,
                "missing cronjob": running(ns, from_cronjob="absent") | FAILS,
                "checked": running(ns, "true", keep=True) | CHECK,
                "checked, invalid": running(ns, "true", name="Upper") | CHECK | FAILS,
                "checked, no namespace": running(f"{ns}-later", "true") | CHECK,
            }
        )

    def test_the_words_arrive_as_they_are_given(self, results):
        result = results["image"]
        assert (result["rc"], result["log_lines"], result["changed"]) == (0, ["$(A)", "$$", "é", "$(A)"], True)

    def test_a_lost_answer_starts_no_second_job(self, results, stage):
        assert [fate for method, _, fate in stage.proxy.log if method == "POST"] == [
            "reset_after",
            "forwarded",
            "forwarded",
        ]

    def test_a_failure_has_the_exit_code_and_log_of_the_container_that_failed(self, results):
        expected = {"rc": 3, "log": "why\n", "container": "init", "msg": "non-zero return code", "changed": True}
        assert {key: results["failing"][key] for key in expected} == expected

    def test_a_cronjob_gives_the_job_that_kubectl_makes(self, results, stage):
        theirs = json.loads(stage.kube("create", "job", "other", "--from=cronjob/backup", "--dry-run=server", "-ojson"))
        ours = stage.kube.get("job", "now")
        for one in (ours, theirs):
            del one["spec"]["selector"], one["spec"]["template"]["metadata"]["labels"]
        del ours["metadata"]["annotations"]["kubernetes.core/run"]
        assert results["cronjob"]["log"] == "saved\n"
        assert ours["spec"] == theirs["spec"]
        for key in ("labels", "annotations"):
            assert ours["metadata"][key] == theirs["metadata"][key]
        assert ours["metadata"]["ownerReferences"][0]["uid"] == theirs["metadata"]["ownerReferences"][0]["uid"]

    def test_only_the_kept_jobs_and_their_pods_stay(self, results, stage):
        assert stage.kube.names("jobs") == ["now", "unread"]
        assert eventually(
            lambda: stage.kube.names("pods") == [results[name]["pod"] for name in ("cronjob", "log unread")]
        )

    def test_a_log_that_cannot_be_read_fails_the_task_which_says_how_to_get_it(self, results, stage):
        command = results["log unread"]["msg"].partition("To read its log: kubectl ")[2]
        assert (results["log unread"]["rc"], stage.kube(*command.split())) == (0, "only copy\n")

    @pytest.mark.parametrize(
        ("name", "cause", "changed"),
        [
            ("name taken", "already exists", False),
            ("missing secret", 'cannot start: container app: CreateContainerConfigError: secret "absent"', True),
            ("invalid image", "cannot start: container run: InvalidImageName", True),
            ("missing cronjob", "/absent not found", False),
            ("checked, invalid", "Invalid value", False),
        ],
    )
    def test_a_failure_names_its_cause(self, results, name, cause, changed):
        assert (cause in results[name]["msg"], results[name]["changed"]) == (True, changed), results[name]["msg"]

    def test_check_mode_predicts_a_change(self, results):
        assert (results["checked"]["changed"], results["checked"]["rc"]) == (True, 0)
        assert "does not exist yet" in warnings_of(results["checked, no namespace"])


@pytest.mark.slow
class TestJobsThatTakeTime:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        ns = stage.ns
        eventually(lambda: stage.kube.get("serviceaccount", "default"))
        retried, limited = job("retried", "hostname; exit 4"), job("limited", "sleep 100")
        retried["spec"]["backoffLimit"] = 1
        limited["spec"]["activeDeadlineSeconds"] = 3
        mount = {"volumeMounts": [{"name": "v", "mountPath": "/v"}]}
        unmounted = job_of(container(**mount), volumes=[{"name": "v", "configMap": {"name": "absent"}}])
        two = job_of(container("first", "echo 1"), container("second", "echo 2"))
        two["spec"]["ttlSecondsAfterFinished"] = 0
        failures = {
            "retried": running(ns, definition=retried, keep=True),
            "own deadline": running(ns, definition=limited),
            "timeout": running(ns, "trap exit TERM; echo begun; sleep 100 & wait", timeout=12),
            "no program": running(ns, image=IMAGE, argv=["nosuchcmd"]),
            "no image": running(ns, image="localhost/no-such-image:1"),
            "no account": running(ns, "true", service_account="absent"),
            "no volume": running(ns, definition=unmounted),
            "no node": running(ns, definition=job_of(nodeSelector={"no": "node"}), start_timeout=3),
        }
        tasks = {name: step | FAILS for name, step in failures.items()}
        return stage.run({**tasks, "second": running(ns, definition=two, container="second")})

    @pytest.mark.parametrize(
        ("name", "rc", "cause"),
        [
            ("own deadline", 255, "DeadlineExceeded"),
            ("timeout", 255, "timed out after 12s"),
            ("no program", 128, "executable file not found"),
            ("no image", 255, "cannot start: container run: "),
            ("no account", 255, "cannot start: Event FailedCreate"),
            ("no volume", 255, "cannot start: Event FailedMount"),
            ("no node", 255, "Unschedulable"),
        ],
    )
    def test_a_failure_names_its_cause(self, results, name, rc, cause):
        assert (results[name]["rc"], cause in results[name]["msg"]) == (rc, True), results[name]["msg"]

    def test_a_timeout_returns_the_log_so_far(self, results):
        assert results["timeout"]["log"] == "begun\n"

    def test_a_job_with_its_own_retries_gives_the_last_attempt(self, results, stage):
        by_age = stage.kube("get", "pods", "-ljob-name=retried", "--sort-by=.metadata.creationTimestamp", "-oname")
        _, last = by_age.split()
        assert (results["retried"]["rc"], f"pod/{results['retried']['log']}") == (4, f"{last}\n")

    def test_a_ttl_of_zero_does_not_lose_the_log_of_the_named_container(self, results):
        assert results["second"]["log"] == "2\n"

    def test_every_other_job_is_removed(self, results, stage):
        assert stage.kube.names("jobs") == ["retried"]


@pytest.mark.slow
def test_an_interrupted_run_leaves_a_job_that_cleans_itself_up(play, kube, ns):
    with play.start(play.write({"tasks": [running(ns, "sleep 100", name="left", timeout=50)]})) as process:
        eventually(lambda: kube.get("job", "left"))
        process.terminate()
        process.communicate(timeout=30)
    spec = kube.get("job", "left")["spec"]
    assert (spec["ttlSecondsAfterFinished"], spec["activeDeadlineSeconds"]) == (600, 80)


@pytest.mark.slow
def test_a_job_that_someone_deletes_fails_the_task(play, kube, ns):
    deleter = threading.Thread(target=lambda: eventually(lambda: kube("delete", "job", "doomed", check=False)))
    deleter.start()
    result = play.one(running(ns, "sleep 100", name="doomed") | FAILS)
    deleter.join()
    assert (result["rc"], "was deleted before it had ended" in result["msg"]) == (255, True)


@pytest.mark.slow
def test_a_job_that_cannot_be_followed_is_left_to_run(play, kube, ns, proxy):
    proxy.rules += [Rule(503, method="GET", path="/jobs", times=8), Rule(403, path="/pods")]
    result = play.one(running(ns, "sleep 100", name="unseen", kubeconfig=proxy.kubeconfig) | FAILS)
    assert ("was left to run" in result["msg"], "403" in result["msg"], kube.names("jobs")) == (True, True, ["unseen"])


@pytest.mark.slow
class TestEphemeralContainers:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        start(stage.kube, pod("p", container(script="echo secret >/tmp/own; exec sleep 1000")))

        def debug(script=None, **arguments):
            return running(stage.ns, script, **{"target_pod": "p", **arguments})

        return stage.run(
            {
                "targeted": debug("hostname; cat /proc/1/cmdline; exit 5", target_container="app", name="look") | FAILS,
                "name taken": debug("hostname; cat /proc/1/cmdline; exit 5", target_container="app", name="look")
                | FAILS,
                "checked": debug("true") | CHECK,
                "unknown target": debug("true", target_container="other") | FAILS,
                "missing": debug("true", target_pod="absent") | FAILS,
                "invalid image": debug(image="Not An Image", name="broken") | FAILS,
            }
        )

    def test_it_runs_in_the_pod_and_sees_the_target(self, results):
        result = results["targeted"]
        assert (result["rc"], result["log"], result["container"]) == (5, "p\nsleep\x001000\x00", "look")

    def test_only_what_was_started_is_in_the_pod(self, results, stage):
        assert [one["name"] for one in stage.kube.get("pod", "p")["spec"]["ephemeralContainers"]] == ["look", "broken"]

    def test_the_container_is_the_one_that_kubectl_adds(self, results, stage):
        ours = stage.kube.get("pod", "p")["spec"]["ephemeralContainers"][0]
        start(stage.kube, pod("q"))
        options = "--profile=baseline", "--container=look", "--target=app", f"--image={IMAGE}"
        stage.kube("debug", "q", *options, "--", *ours["command"])
        assert stage.kube.get("pod", "q")["spec"]["ephemeralContainers"] == [ours]

    @pytest.mark.parametrize(
        ("name", "cause"),
        [
            ("name taken", "already has an ephemeral container look"),
            ("unknown target", "targetContainerName"),
            ("missing", "/absent not found"),
            ("invalid image", "cannot start: container broken: InvalidImageName"),
        ],
    )
    def test_a_failure_names_its_cause(self, results, name, cause):
        assert cause in results[name]["msg"]
