"""The waits of k8s and k8s_info, against real controllers and a real server. tests/unit/waiting has the decisions."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, crd, custom, deployment, job, pod, service, workload
from tests.support.playbook import FAILS, entries, task

UNPULLABLE = container(image="localhost/absent:1", imagePullPolicy="Never")
HOLD = "example.test/hold"
FILTER = 'status.conditions[?(@.type=="Ready")].status'


def once_asked(stage, text, action):
    """Run the action in the background once the proxy has seen a watch with this text, or a request for this path."""

    def was_asked():
        return any(text in path and ("watch=true" in path or text.startswith("/")) for _, path, _ in stage.proxy.log)

    threading.Thread(target=lambda: (eventually(was_asked, 300), action()), daemon=True).start()


def crd_with_status(group, kind, **status_fields):
    definition = crd(group, kind, status={})
    spec = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    schema = {"type": "object", "properties": {"spec": spec, "status": {"type": "object", "properties": status_fields}}}
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = schema
    return definition


def claim(name, storage_class):
    spec = {"storageClassName": storage_class, "accessModes": ["ReadWriteOnce"]}
    spec["resources"] = {"requests": {"storage": "1Mi"}}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}


@pytest.mark.pods
class TestWorkloads:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube = stage.kube
        kube.create(pod("stuck", labels={"role": "x"}, nodeSelector={"no": "such"}))
        once_asked(
            stage, "role", lambda: (kube("delete", "pod/stuck"), kube.create(pod("fresh", labels={"role": "x"})))
        )
        daemons = workload("DaemonSet", "ds", updateStrategy={"type": "OnDelete"})
        suspended = job("later", "true")
        suspended["spec"]["suspend"] = True
        documents = [deployment("d"), daemons, workload("StatefulSet", "db", replicas=2), job("j", "true")]
        wait = {"namespace": stage.ns, "wait": True, "wait_sleep": 100}

        def edit(kind, name, **spec):
            change = {"spec": {"template": {"metadata": {"annotations": {"v": "2"}}}, **spec}}
            return task("k8s", api_version="apps/v1", kind=kind, name=name, definition=change, **wait)

        proxied = {**wait, "kubeconfig": stage.proxy.kubeconfig}
        tasks = {
            "created": task("k8s", definition=documents, **wait),
            "at rest": task("k8s", definition=[suspended, deployment("paused", paused=True)], **wait),
            "updated": edit("Deployment", "d"),
            "on delete": edit("DaemonSet", "ds"),
            "partitioned": edit("StatefulSet", "db", updateStrategy={"rollingUpdate": {"partition": 1}}),
            "replaced": task("k8s_info", kind="Pod", label_selectors=["role=x"], **proxied),
        }
        return stage.run(tasks)

    def test_each_workload_is_awaited(self, results):
        statuses = [entry["result"]["status"] for entry in entries(results["created"])]
        counts = ("availableReplicas", "numberAvailable", "readyReplicas", "succeeded")
        assert [status[count] for status, count in zip(statuses, counts)] == [1, 1, 2, 1]

    def test_a_watch_ends_the_wait_before_the_next_poll(self, results):
        assert max(entry["duration"] for entry in entries(results["created"])) < 100

    def test_what_is_suspended_or_paused_is_ready_once_it_is_seen(self, results):
        suspended, paused = (entry["result"]["status"] for entry in entries(results["at rest"]))
        assert (suspended["conditions"][0]["type"], paused["observedGeneration"]) == ("Suspended", 1)

    @pytest.mark.parametrize(
        ("name", "expected"),
        [
            ("updated", {"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1}),
            ("on delete", {"updatedNumberScheduled": None, "numberAvailable": 1}),
            ("partitioned", {"updatedReplicas": 1, "readyReplicas": 2}),
        ],
    )
    def test_an_edit_waits_for_the_pods_that_will_be_updated(self, results, name, expected):
        status = results[name]["result"]["status"]
        assert {field: status.get(field) for field in expected} == expected
        assert status["observedGeneration"] == 2

    def test_a_selector_is_followed_when_a_pod_is_replaced(self, results):
        found = results["replaced"]["resources"]
        assert [(live["metadata"]["name"], live["status"]["phase"]) for live in found] == [("fresh", "Running")]


@pytest.mark.pods
class TestFailures:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(deployment("slow", UNPULLABLE))
        wait = {"namespace": stage.ns, "wait": True}
        overdue = deployment("web", UNPULLABLE, progressDeadlineSeconds=4)
        return stage.run(
            {
                "job": task("k8s", definition=job("migrate", "exit 3"), **wait) | FAILS,
                "job info": task("k8s_info", kind="Job", **wait) | FAILS,
                "overdue": task("k8s", definition=overdue, **wait) | FAILS,
                "timeout": task("k8s", definition=deployment("slow", UNPULLABLE), **wait, wait_timeout=1) | FAILS,
                "timeout info": task("k8s_info", kind="Deployment", name="slow", **wait, wait_timeout=0) | FAILS,
            }
        )

    @pytest.mark.parametrize("name", ["job", "job info"])
    def test_a_failed_job_fails_the_task(self, results, stage, name):
        assert results[name]["msg"].startswith(f"Job {stage.ns}/migrate has failed: BackoffLimitExceeded")
        assert "exit code 3" in results[name]["msg"]

    def test_a_failure_returns_the_change_and_the_object(self, results):
        assert results["job"]["changed"]
        assert results["job"]["result"]["status"]["failed"] == results["job info"]["resources"][0]["status"]["failed"]

    def test_a_wait_ends_at_the_progress_deadline(self, results):
        assert "ProgressDeadlineExceeded" in results["overdue"]["msg"]
        assert results["overdue"]["duration"] < 60

    def test_a_timeout_begins_with_the_modules_own_text(self, results):
        assert results["timeout"]["msg"].startswith('"Deployment" "slow": Timed out waiting on resource: 0 of 1 ready')
        assert results["timeout info"]["msg"].startswith("Failed to gather information about Deployment(s) even after")

    @pytest.mark.parametrize("name", ["timeout", "timeout info"])
    def test_a_timeout_gives_the_pods_reason(self, results, name):
        assert "container app: ErrImageNeverPull" in results[name]["msg"]


class TestWhatOnlyTheServerKnows:
    """Schemas, storage classes and a claim's pods, for an administrator and for the user of one namespace."""

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube, ns, group = stage.kube, stage.ns, stage.group
        stage.define(
            crd_with_status(group, "Shipment", observedGeneration={"type": "integer"}, errors={"type": "integer"}),
            crd_with_status(group, "Scrape", bindings={"type": "string"}),
        )
        storage_class = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": ns}}
        storage_class |= {"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer"}
        kube.create(storage_class, custom(group, "x", "Shipment"), custom(group, "x", "Scrape"), claim("idle", ns))
        kube.create(deployment("d", replicas=0), custom(group, "seen", "Shipment"))
        kube(
            "patch",
            f"shipments.{group}/seen",
            "--subresource=status",
            "--type=merge",
            "-p",
            "status: {observedGeneration: 1}",
        )
        kube("create", "role", "reader", "--verb=get,list,watch", f"--resource=pvc,pods,events,*.{group}")
        kube("create", "rolebinding", "reader", "--role=reader", "--user=tenant")
        eventually(lambda: "Shipment" in kube("get", f"--raw=/openapi/v3/apis/{group}/v1", check=False))
        user = pod("user", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "used"}}])
        wait = {"namespace": ns, "wait": True}
        tasks = {}
        for who, login in {"admin": {}, "tenant": {"impersonate_user": "tenant"}}.items():
            look = {"api_version": f"{group}/v1", "name": "x", "wait_timeout": 0, **wait, **login}
            seen = {**look, "kind": "Shipment", "name": "seen"}
            tasks |= {
                f"{who} expected": task("k8s_info", kind="Shipment", **look) | FAILS,
                f"{who} unwritten": task("k8s_info", kind="Scrape", **look),
                f"{who} zero": task("k8s_info", **seen, wait_fields=[{"path": "status.errors", "max": 0}]),
                f"{who} typo": task("k8s_info", **seen, wait_fields=[{"path": "status.erors", "max": 0}]) | FAILS,
                f"{who} idle": task("k8s_info", kind="pvc", name="idle", **wait, **login, wait_sleep=1),
            }
        counted = {"kind": "Deployment", "name": "d", **wait}
        yield stage.run(
            tasks
            | {
                "zero": task("k8s_info", **counted, wait_fields=[{"path": "status.unavailableReplicas", "max": 0}]),
                "typo": task("k8s", **counted, wait_fields=[{"path": "status.unavailbleReplicas", "max": 0}]) | FAILS,
                "used": task(
                    "k8s", definition=[claim("used", ns), user], **wait, wait_timeout=1, wait_skip_kinds=["Pod"]
                )
                | FAILS,
                "balancer": task("k8s", definition=service("lb", type="LoadBalancer"), **wait),
                "strict": task("k8s_info", kind="Service", name="lb", **wait, wait_strict=True, wait_timeout=0) | FAILS,
            }
        )
        kube("delete", "storageclass", ns)

    @pytest.mark.parametrize("who", ["admin", "tenant"])
    def test_a_status_is_awaited_only_if_the_schema_promises_one(self, results, who):
        assert results[f"{who} expected"]["msg"].endswith("its controller has reported no status yet")
        assert "status" not in results[f"{who} unwritten"]["resources"][0]

    @pytest.mark.parametrize(("who", "typo"), [("admin ", "erors"), ("tenant ", "erors"), ("", "unavailbleReplicas")])
    def test_a_mistyped_path_is_no_zero(self, results, who, typo):
        assert results[f"{who}zero"]["resources"]
        assert f"has no field status.{typo}" in results[f"{who}typo"]["msg"]

    @pytest.mark.parametrize("who", ["admin", "tenant"])
    def test_a_claim_that_waits_for_its_first_pod_is_ready(self, results, who):
        assert results[f"{who} idle"]["resources"][0]["status"]["phase"] == "Pending"

    def test_a_claim_is_judged_once_its_pod_is_written(self, results, stage):
        assert '"PersistentVolumeClaim" "used": Timed out waiting on resource: it is Pending' in results["used"]["msg"]
        assert stage.kube.get("pod/user")

    def test_only_a_strict_wait_needs_a_load_balancers_address(self, results):
        assert results["balancer"]["result"]["spec"]["clusterIP"]
        assert "it has no address yet" in results["strict"]["msg"]


class TestWatching:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube, ns, group = stage.kube, stage.ns, stage.group

        def status(generation):
            return {"count": 3, "conditions": [{"type": "Ready", "status": "True", "observedGeneration": generation}]}

        def install():
            stage.define(crd(f"late.{group}"))
            kube.create(custom(f"late.{group}", "x"))

        stage.define(crd(group, status={}))
        kube.create(custom(group, "edited", spec={"size": 1}), config_map("leaving"))
        kube.create(config_map("held", finalizers=[HOLD]))
        kube("delete", "cm/held", "--wait=false")
        report = ("patch", f"widgets.{group}/edited", "--subresource=status", "--type=merge", "-p")
        kube(*report, json.dumps({"status": status(1)}))
        stage.proxy.rules.append(Rule(403, path="polled.*watch=true"))
        once_asked(stage, "edited", lambda: kube(*report, json.dumps({"status": status(2)})))
        once_asked(stage, "leaving", lambda: kube("delete", "cm/leaving"))
        once_asked(stage, "polled", lambda: kube.create(config_map("polled")))
        once_asked(stage, f"anywhere-{ns}", lambda: kube.create(config_map(f"anywhere-{ns}")))
        once_asked(stage, f"/apis/late.{group}/", install)
        wait = {"namespace": ns, "wait": True, "kubeconfig": stage.proxy.kubeconfig}
        fields = [{"path": "{.status.count}", "min": "2", "one_of": [3, 4]}, {"path": FILTER, "value": True}]
        released = {"metadata": {"finalizers": None}}
        return stage.run(
            {
                "edited": task("k8s", definition=custom(group, "edited", spec={"size": 2}), **wait, wait_fields=fields),
                "gone": task("k8s_info", kind="cm", name="leaving", **wait, wait_state="absent"),
                "held": task("k8s_info", kind="cm", name="held", **wait, wait_state="absent", wait_timeout=0) | FAILS,
                "released": task("k8s", kind="cm", name="held", state="patched", definition=released, **wait),
                "polled": task("k8s_info", kind="cm", name="polled", **wait, wait_sleep=1),
                "anywhere": task("k8s_info", kind="cm", name=f"anywhere-{ns}", **{**wait, "namespace": None}),
                "late kind": task("k8s_info", api_version=f"late.{group}/v1", kind="Widget", **wait),
                "never": task("k8s_info", kind="Pod", name="never", **wait, wait_timeout=1) | FAILS,
            }
        )

    def test_fields_are_judged_in_the_new_generation_as_by_kubectl(self, results, stage):
        assert results["edited"]["result"]["status"]["conditions"][0]["observedGeneration"] == 2
        stage.kube("wait", f"widgets.{stage.group}/edited", f"--for=jsonpath={{.{FILTER}}}=True", "--timeout=0")

    def test_absence_ends_when_kubectl_says_so(self, results, stage):
        assert results["gone"]["resources"] == []
        stage.kube("wait", "--for=delete", "cm/leaving", "--timeout=0")

    def test_an_object_that_stays_has_its_finalizer_named(self, results):
        assert f"it still exists, held by the finalizers {HOLD}" in results["held"]["msg"]

    def test_removing_the_last_finalizer_is_not_held_up_by_the_wait(self, results, stage):
        assert results["released"]["changed"]
        assert not stage.kube.get("cm/held")

    def test_a_forbidden_watch_gives_way_to_polling(self, results, stage):
        assert results["polled"]["resources"]
        assert [fate for _, path, fate in stage.proxy.log if "polled" in path and "watch=true" in path] == [403]

    @pytest.mark.parametrize("name", ["anywhere", "late kind"])
    def test_what_comes_later_is_found(self, results, stage, name):
        assert [live["metadata"]["namespace"] for live in results[name]["resources"]] == [stage.ns]

    def test_what_never_appears_fails_the_task(self, results, stage):
        assert results["never"]["msg"].endswith(f"Pod {stage.ns}/never: nothing matches")
        assert results["never"]["resources"] == []


def test_the_example_of_a_filter_can_be_copied_from_ansible_doc(environment):
    argv = [Path(sys.executable).with_name("ansible-doc"), "kubernetes.core.k8s_info"]
    assert FILTER in subprocess.check_output(argv, env=environment, stdin=subprocess.DEVNULL, text=True)
