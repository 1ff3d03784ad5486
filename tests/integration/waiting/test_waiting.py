"""The waits of k8s and k8s_info."""

import json
import threading
import time

import pytest

from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, crd, custom, deployment, job, pod, workload
from tests.support.playbook import FAILS, entries, task, warnings_of

UNPULLABLE = container(image="localhost/absent:1", imagePullPolicy="Never")


def once_watching(proxy, action):
    """Run the action in the background as soon as a task has begun another watch."""

    def watches():
        return sum("watch=true" in path for _, path, _ in proxy.log)

    before = watches()
    threading.Thread(target=lambda: (eventually(lambda: watches() > before), action()), daemon=True).start()


def set_status(kube, group, name, **status):
    kube(
        "patch", f"widgets.{group}", name, "--subresource=status", "--type=merge", "-p", json.dumps({"status": status})
    )


@pytest.fixture
def widgets(kube, group):
    kube.create(crd(group, status={}))
    kube("wait", "--for=condition=Established", f"crd/widgets.{group}")
    return group


@pytest.mark.pods
class TestWorkloads:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        documents = [pod("p"), deployment("d", replicas=2), workload("DaemonSet", "ds"), workload("StatefulSet", "sts")]
        strategy = {"type": "Recreate", "rollingUpdate": None}
        updated = deployment("d", container(env=[{"name": "V", "value": "2"}]), replicas=2, strategy=strategy)
        wait = {"namespace": stage.ns, "wait": True, "wait_sleep": 100}
        tasks = {
            "created": task("k8s", definition=[*documents, job("j", "true")], **wait),
            "updated": task("k8s", definition=updated, **wait),
        }
        return stage.run(tasks, args=["-v"])

    @pytest.fixture(scope="class")
    @classmethod
    def statuses(cls, results):
        return {entry["result"]["kind"]: entry["result"]["status"] for entry in entries(results["created"])}

    def test_a_pod_is_awaited(self, statuses):
        assert statuses["Pod"]["containerStatuses"][0]["ready"]

    @pytest.mark.parametrize(
        ("kind", "field", "count"),
        [
            ("Deployment", "availableReplicas", 2),
            ("DaemonSet", "numberReady", 1),
            ("StatefulSet", "readyReplicas", 1),
            ("Job", "succeeded", 1),
        ],
    )
    def test_a_workload_is_awaited(self, statuses, kind, field, count):
        assert statuses[kind][field] == count

    def test_a_watch_ends_the_wait_before_the_next_poll(self, results):
        assert max(entry["duration"] for entry in entries(results["created"])) < 100

    def test_an_update_waits_for_the_new_pods(self, results):
        status = results["updated"]["result"]["status"]
        assert status["updatedReplicas"] == status["availableReplicas"] == 2

    def test_progress_is_printed(self, results, stage):
        assert f"Deployment {stage.ns}/d: 0 of 2 ready" in stage.play.output


@pytest.mark.pods
def test_failed_job(play, ns):
    failing = job("migrate", "exit 3")
    lenient, strict, info = play(
        task("k8s", definition=failing, namespace=ns, wait=True),
        task("k8s", definition=failing, namespace=ns, wait=True, wait_strict=True) | FAILS,
        task("k8s_info", kind="Job", namespace=ns, wait=True, wait_strict=True) | FAILS,
    )
    assert "BackoffLimitExceeded" in warnings_of(lenient)
    assert strict["duration"] < 5
    assert not strict["changed"]
    for result in (strict, info):
        assert result["msg"].startswith(f"Job {ns}/migrate has failed: BackoffLimitExceeded")
        assert "exit code 3" in result["msg"]


@pytest.mark.pods
class TestFailedRollout:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        broken = deployment("web", UNPULLABLE, progressDeadlineSeconds=4)
        wait = {"namespace": stage.ns, "wait": True}
        return stage.run(
            {
                "strict": task("k8s", definition=broken, **wait, wait_strict=True, wait_timeout=100) | FAILS,
                "lenient": task("k8s", definition=broken, **wait, wait_timeout=1) | FAILS,
                "info": task("k8s_info", kind="Deployment", name="web", **wait, wait_timeout=1) | FAILS,
                "went on": task("k8s", definition=pod("p", UNPULLABLE), **wait, wait_timeout=0, continue_on_error=True),
            }
        )

    def test_a_strict_wait_ends_at_the_progress_deadline(self, results):
        assert "ProgressDeadlineExceeded" in results["strict"]["msg"]
        assert results["strict"]["duration"] < 60

    def test_the_failure_reports_the_change(self, results):
        assert results["strict"]["changed"]

    def test_a_timeout_of_k8s_gives_the_count(self, results):
        assert results["lenient"]["msg"].startswith('"Deployment" "web": Timed out waiting on resource: 0 of 1 ready')

    def test_a_timeout_of_k8s_returns_the_object(self, results):
        assert (results["lenient"]["result"]["kind"], results["lenient"]["method"]) == ("Deployment", "update")

    def test_a_timeout_of_k8s_info_names_the_object(self, results, stage):
        message = results["info"]["msg"]
        assert message.startswith("Failed to gather information about Deployment(s) even after waiting for ")
        assert f"{stage.ns}/web" in message

    @pytest.mark.parametrize("name", ["lenient", "info"])
    @pytest.mark.parametrize("cause", ["container app: ErrImageNeverPull", "Event "])
    def test_a_timeout_gives_the_pods_reason_and_events(self, results, name, cause):
        assert cause in results[name]["msg"]

    def test_continue_on_error_reports_the_change_and_the_error(self, results):
        assert (results["went on"]["changed"], results["went on"]["error"]["method"]) == (True, "create")


@pytest.mark.pods
def test_partitioned_stateful_set(play, ns):
    change = {
        "updateStrategy": {"rollingUpdate": {"partition": 1}},
        "template": {"metadata": {"annotations": {"v": "2"}}},
    }
    _, result = play(
        task("k8s", definition=workload("StatefulSet", "db", replicas=2), namespace=ns, wait=True),
        task("k8s", kind="StatefulSet", name="db", namespace=ns, definition={"spec": change}, wait=True),
    )
    assert (result["result"]["status"]["updatedReplicas"], result["result"]["status"]["readyReplicas"]) == (1, 2)


@pytest.mark.pods
def test_selector_is_followed_when_a_pod_is_replaced(play, kube, proxy, ns):
    kube.create(pod("stuck", labels={"role": "x"}, nodeSelector={"no": "such"}))
    once_watching(proxy, lambda: (kube("delete", "pod", "stuck"), kube.create(pod("fresh", labels={"role": "x"}))))
    result = play.one(
        task("k8s_info", kind="Pod", namespace=ns, label_selectors=["role=x"], wait=True, kubeconfig=proxy.kubeconfig)
    )
    assert [(p["metadata"]["name"], p["status"]["phase"]) for p in result["resources"]] == [("fresh", "Running")]


def test_what_never_appears(play, ns):
    never = {"kind": "Pod", "name": "never", "namespace": ns, "wait": True, "wait_timeout": 1}
    lenient, strict = play(task("k8s_info", **never), task("k8s_info", **never, wait_strict=True) | FAILS)
    assert lenient["resources"] == []
    assert "appeared within 1 seconds" in warnings_of(lenient)
    assert "nothing matches" in strict["msg"]


def test_condition_of_an_older_generation_does_not_count(play, kube, proxy, ns, widgets):
    kube.create(custom(widgets, "w", spec={"size": 1}))
    set_status(kube, widgets, "w", conditions=[{"type": "Ready", "status": "True", "observedGeneration": 1}])
    fresh = [{"type": "Ready", "status": "True", "observedGeneration": 2}, {"type": "Odd", "status": "Unknown"}]
    once_watching(proxy, lambda: set_status(kube, widgets, "w", conditions=fresh))
    options = {"definition": custom(widgets, "w", spec={"size": 5}), "namespace": ns, "wait": True}
    ready, unknown, wrong_reason = play(
        task("k8s", **options, wait_condition={"type": "Ready"}, kubeconfig=proxy.kubeconfig),
        task("k8s", **options, wait_condition={"type": "Odd", "status": "Unknown"}, wait_timeout=0),
        task("k8s", **options, wait_condition={"type": "Ready", "reason": "Other"}, wait_timeout=0) | FAILS,
    )
    assert ready["result"]["status"]["conditions"] == fresh
    assert not unknown["changed"]
    assert "the condition Ready is True" in wrong_reason["msg"]


def test_strict_judges_a_custom_resource(play, kube, ns, widgets):
    statuses = {
        "ready": {"observedGeneration": 1, "conditions": [{"type": "Ready", "status": "True"}]},
        "stalled": {"conditions": [{"type": "Stalled", "status": "True", "reason": "NoQuota"}]},
        "busy": {"conditions": [{"type": "Reconciling", "status": "True"}, {"type": "Ready", "status": "True"}]},
        "behind": {"observedGeneration": 0, "conditions": [{"type": "Ready", "status": "True"}]},
    }
    kube.create(*(custom(widgets, name) for name in (*statuses, "silent")))
    for name, status in statuses.items():
        set_status(kube, widgets, name, **status)

    def wait(name, timeout=0):
        return task(
            "k8s", definition=custom(widgets, name), namespace=ns, wait=True, wait_strict=True, wait_timeout=timeout
        )

    _, stalled, busy, behind, silent = play(
        wait("ready"),
        wait("stalled", 100) | FAILS,
        wait("busy") | FAILS,
        wait("behind") | FAILS,
        wait("silent") | FAILS,
    )
    assert "has failed: Stalled: NoQuota" in stalled["msg"]
    assert stalled["duration"] < 5
    assert "Reconciling" in busy["msg"]
    assert "not seen the latest change" in behind["msg"]
    assert "no status yet" in silent["msg"]


def test_wait_fields(play, kube, proxy, ns, widgets):
    kube.create(custom(widgets, "w"))
    status = {"phase": "Up", "count": 3, "parts": [{"type": "X", "ok": True}]}
    once_watching(proxy, lambda: set_status(kube, widgets, "w", **status))
    widget = {"api_version": f"{widgets}/v1", "kind": "Widget", "name": "w", "namespace": ns, "wait": True}
    fields = [
        {"path": "status.phase", "value": "Up"},
        {"path": "{.status.count}", "value": 3},
        {"path": 'status.parts[?(@.type=="X")].ok', "value": True},
        {"path": "status.parts[0].type"},
    ]
    info, written, unmet, unreadable = play(
        task("k8s_info", **widget, wait_fields=fields, kubeconfig=proxy.kubeconfig),
        task("k8s", **widget, wait_fields=fields, wait_timeout=0),
        task("k8s", **widget, wait_fields=[{"path": "status.phase", "value": "Down"}], wait_timeout=0) | FAILS,
        task("k8s", definition=config_map("c"), namespace=ns, wait=True, wait_fields=[{"path": "a[b"}]) | FAILS,
    )
    assert info["resources"][0]["status"] == written["result"]["status"] == status
    kube("wait", f"widgets.{widgets}/w", '--for=jsonpath={.status.parts[?(@.type=="X")].ok}=true', "--timeout=0")
    assert "status.phase is Up" in unmet["msg"]
    assert "cannot read the path" in unreadable["msg"]
    assert not kube.get("configmap", "c")


def test_polls_where_watching_is_forbidden(play, kube, proxy, ns):
    proxy.rules.append(Rule(403, path="watch=true"))
    once_watching(proxy, lambda: (time.sleep(0.5), kube.create(config_map("late"))))
    result = play.one(
        task("k8s_info", kind="cm", name="late", namespace=ns, wait=True, wait_sleep=1, kubeconfig=proxy.kubeconfig)
    )
    assert result["resources"]
    assert sum("watch=true" in path for _, path, _ in proxy.log) == 1


def test_no_progress_under_no_log(play, ns):
    waiting = task("k8s_info", kind="Pod", name="private-name", namespace=ns, wait=True, wait_timeout=0)
    play(waiting | {"no_log": True}, args=["-v"])
    assert "nothing matches yet" not in play.output
    play(waiting, args=["-v"])
    assert f"Pod {ns}/private-name: nothing matches yet" in play.output
