"""k8s_exec, k8s_cp and k8s_log with a workload or labels in place of a pod's name."""

import json

import pytest

from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, container, deployment, pod, service, workload
from tests.support.playbook import CHECK, FAILS, task, warnings_of
from tests.support.pods import IDLE, config_with_user, execs, shell, start, token_of

pytestmark = pytest.mark.pods

NEVER_READY = {"readinessProbe": {"exec": {"command": ["false"]}}}


def named(name, **fields):
    return container(name, f"hostname; {IDLE}", env=[{"name": "WHO", "value": name}], **fields)


def ready_pods(kube, selector):
    pods = kube.get("pods", f"--selector={selector}")["items"]
    is_ready = {"type": "Ready", "status": "True"}.items()
    return [
        one["metadata"]["name"]
        for one in pods
        if any(is_ready <= condition.items() for condition in one["status"].get("conditions", []))
    ]


def await_ready(kube, selector, count):
    return eventually(lambda: len(names := ready_pods(kube, selector)) == count and names)


class TestSteadyWorkloads:
    @pytest.fixture(scope="class")
    @classmethod
    def web(cls, stage):
        """The names of the Deployment's pods. An older pod of another owner matches its selector too."""
        kube = stage.kube
        start(kube, pod("a-stranger", named("app"), labels={"app": "web", "stranger": "yes"}))
        web = deployment("web", named("proxy"), named("app"), replicas=2)
        web["spec"]["template"]["metadata"]["annotations"] = {"kubectl.kubernetes.io/default-container": "app"}
        mixed = {"labels": {"app": "mixed"}}
        kube.create(
            web,
            workload("StatefulSet", "db", named("app"), serviceName="db"),
            service("db", selector={"app": "db"}),
            config_map("plain"),
            pod("mixed-a", named("app", **NEVER_READY), **mixed),
            pod("mixed-b", named("app"), **mixed),
            pod("mixed-c", named("app", image="localhost/none:1", imagePullPolicy="Never"), **mixed),
            pod("unready", named("app", image="localhost/none:1", imagePullPolicy="Never"), labels={"app": "unready"}),
        )
        kube.wait_ready("pod/mixed-b")
        await_ready(kube, "app=db", 1)
        eventually(lambda: kube.get("pod", "mixed-a")["status"]["phase"] == "Running")
        eventually(lambda: kube("get", "pod", "unready", "mixed-c").count("ErrImageNeverPull") == 2)
        return await_ready(kube, "app=web,!stranger", 2)

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, web, cluster):
        def run(script="echo $(hostname) $WHO", **arguments):
            return task("k8s_exec", namespace=stage.ns, argv=["sh", "-c", script], **arguments)

        def log(**arguments):
            return task("k8s_log", namespace=stage.ns, all_pods=True, **arguments)

        of_web = {"kind": "Deployment", "name": "web"}
        grants = "get,create pods/exec", "list pods", "get deployments"
        modest = config_with_user(cluster, token=token_of(stage.kube, "modest", *grants))
        stage.proxy.rules.append(Rule("reset_after", path="/exec"))
        copy = {"namespace": stage.ns, "remote_path": "/tmp/note", **of_web}
        return stage.run(
            {
                "deployment": run(**of_web),
                "ordinary path": run(**of_web) | {"vars": {"kubernetes_core_fast_path": False}},
                "container": run(**of_web, container="proxy"),
                "stateful set": run(kind="sts", name="db"),
                "service": run(kind="Service", name="db"),
                "pod": run(kind="Pod", name="mixed-a"),
                "labels": run(label_selectors=["app=mixed"]),
                "as labels": run(label_selectors=["app=web", "!stranger"]),
                "modest": run(**of_web, kubeconfig=modest),
                "broken": run(**of_web, kubeconfig=stage.proxy.kubeconfig) | FAILS,
                "all": run(**of_web, all_pods=True),
                "all mixed": run(label_selectors=["app=mixed"], all_pods=True),
                "all fed": run("cat", **of_web, all_pods=True, stdin="text"),
                "one fails": run(f"[ $(hostname) != {web[0]} ] || exit 7", **of_web, all_pods=True) | FAILS,
                "checked": run("touch /tmp/ran", **of_web, all_pods=True) | CHECK,
                "checked, missing": run(kind="Deployment", name="later") | CHECK,
                "checked copy": task("k8s_cp", content="x", **{**copy, "name": "later"}) | CHECK,
                "checked request": task("k8s_uri", namespace=stage.ns, name="later") | CHECK,
                "missing": run(kind="Deployment", name="later") | FAILS,
                "unready": run(label_selectors=["app=unready"]) | FAILS,
                "all of none": run(label_selectors=["app=none"], all_pods=True) | FAILS,
                "no selector": run(kind="ConfigMap", name="plain") | FAILS,
                "to pod": task("k8s_cp", content="hello", **copy),
                "from pod": task("k8s_cp", state="from_pod", local_path="note", **copy),
                "logs": log(label_selectors=["app=web", "!stranger"]),
                "log of a deployment": task("k8s_log", namespace=stage.ns, **of_web),
                "logs of owner": log(kind="StatefulSet", name="db"),
                "mixed logs": log(label_selectors=["app=mixed"]),
                "no logs": log(label_selectors=["app=unready"]) | FAILS,
                "mistyped container": log(label_selectors=["app=mixed"], container="other") | FAILS,
            }
        )

    def test_a_deployment_gives_its_own_pod_and_the_default_container(self, results, web):
        for name in ("deployment", "ordinary path"):
            result = results[name]
            assert result["pod"] in web
            assert (result["stdout"], result["container"]) == (f"{result['pod']} app\n", "app")

    def test_a_named_container_is_used(self, results):
        assert results["container"]["stdout"].endswith(" proxy\n")

    def test_the_choice_is_that_of_kubectl(self, results, stage):
        stage.kube.create(service("own", selector={"app": "mixed"}))
        for name, subject in {"stateful set": "sts/db", "service": "svc/db", "labels": "svc/own"}.items():
            assert results[name]["stdout"] == stage.kube("exec", subject, "--", "sh", "-c", "echo $(hostname) $WHO")

    def test_labels_and_their_deployment_give_the_same_pod(self, results):
        assert results["as labels"]["pod"] == results["deployment"]["pod"]

    def test_a_pod_that_is_named_need_not_be_ready(self, results):
        assert results["pod"]["stdout"] == "mixed-a app\n"

    def test_no_right_to_the_history_is_needed_outside_a_rollout(self, results, web):
        assert results["modest"]["pod"] in web

    def test_a_command_does_not_move_on_to_another_pod(self, results, stage):
        assert [f"/pods/{results['broken']['pod']}/" in path for path in execs(stage.proxy)] == [True]

    def test_all_pods_gives_an_entry_each(self, results, web):
        entries = [(entry["pod"], entry["rc"], entry["stdout_lines"]) for entry in results["all"]["pods"]]
        assert entries == [(name, 0, [f"{name} app"]) for name in web]
        assert [entry["stdout"] for entry in results["all fed"]["pods"]] == ["text", "text"]

    def test_all_pods_includes_the_unready_and_names_the_unstarted(self, results):
        assert [entry["pod"] for entry in results["all mixed"]["pods"]] == ["mixed-a", "mixed-b"]
        assert "have not started yet: mixed-c" in warnings_of(results["all mixed"])

    def test_a_failure_in_one_pod_fails_the_task_after_all_have_run(self, results, web):
        result = results["one fails"]
        assert [(entry["rc"], entry["failed"]) for entry in result["pods"]] == [(7, True), (0, False)]
        assert (result["rc"], f"1 of 2 pods, first in {web[0]}" in result["msg"]) == (7, True)

    def test_check_mode_names_the_pods_and_runs_nothing(self, results, stage, web):
        assert [entry["pod"] for entry in results["checked"]["pods"]] == web
        assert "ran" not in shell(stage.kube, "ls /tmp", name=web[0])

    @pytest.mark.parametrize("name", ["checked, missing", "checked copy", "checked request"])
    def test_check_mode_only_warns_of_a_workload_that_is_yet_to_be_created(self, results, name):
        assert "/later not found. Outside check mode" in warnings_of(results[name])

    @pytest.mark.parametrize(
        ("name", "cause"),
        [
            ("missing", "/later not found"),
            ("unready", "Pod unready: container app: ErrImageNeverPull"),
            ("all of none", "There is no running pod for the selector app=none"),
            ("no selector", "has no spec.selector"),
            ("no logs", "is waiting to start"),
            ("mistyped container", "container other is not valid"),
        ],
    )
    def test_a_failure_names_its_cause(self, results, name, cause):
        assert (cause in results[name]["msg"], results[name]["changed"]) == (True, False), results[name]

    def test_a_copy_goes_to_the_default_container_and_back(self, results, stage):
        assert shell(stage.kube, "cat /tmp/note", name=results["to pod"]["pod"], container="app") == "hello"
        assert (stage.directory / "note").read_text() == "hello"

    def test_all_logs_are_those_of_kubectl(self, results, stage, web):
        expected = [(name, stage.kube("logs", name)) for name in web]
        assert [(entry["pod"], entry["log"]) for entry in results["logs"]["pods"]] == expected
        assert [entry["log_lines"] for entry in results["logs of owner"]["pods"]] == [["db-0", ""]]

    def test_a_deployments_log_is_not_that_of_a_stranger(self, results, web):
        assert results["log of a deployment"]["log"] == f"{web[0]}\n"

    def test_a_request_without_a_pod_has_no_status_in_check_mode(self, results):
        assert (results["checked request"]["status"], "skipped" in results["checked request"]) == (-1, False)

    def test_a_pod_without_a_log_does_not_hide_the_others(self, results):
        assert [entry["log"] for entry in results["mixed logs"]["pods"]] == ["mixed-a\n", "mixed-b\n", ""]
        assert "1 of 3 pods have no log" in warnings_of(results["mixed logs"])


class TestDuringRollouts:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube = stage.kube
        eventually(lambda: kube.get("serviceaccount", "default"))
        surge = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
        partitioned = {"updateStrategy": {"rollingUpdate": {"partition": 1}}, "podManagementPolicy": "Parallel"}
        workloads = [
            # The new pod is ready but not yet available, so the old one stays.
            deployment("half", named("app"), minReadySeconds=500),
            deployment("stuck", named("app")),
            workload("DaemonSet", "daemon", named("app"), updateStrategy=surge),
            workload("StatefulSet", "staged", named("app"), replicas=2, **partitioned),
            workload("StatefulSet", "manual", named("app"), updateStrategy={"type": "OnDelete"}),
        ]
        kinds = {one["metadata"]["name"]: one["kind"] for one in workloads}
        kube.create(*workloads)
        await_ready(kube, "app", 6)
        for name, kind in kinds.items():
            new = {"name": "app", "env": [{"name": "WHO", "value": "new"}]}
            if name in ("stuck", "daemon"):
                new.update(NEVER_READY)
            kube("patch", kind, name, "--patch", json.dumps({"spec": {"template": {"spec": {"containers": [new]}}}}))
        await_ready(kube, "app=half", 2)
        eventually(lambda: kube("exec", "staged-1", "--", "sh", "-c", "echo $WHO", check=False) == "new\n")
        kube.wait_ready("pod/staged-1")
        tasks = {
            name: task("k8s_exec", namespace=stage.ns, kind=kind, name=name, argv=["sh", "-c", "echo $WHO"])
            for name, kind in kinds.items()
        }
        return stage.run({**tasks, "stuck": tasks["stuck"] | FAILS, "daemon": tasks["daemon"] | FAILS})

    @pytest.mark.parametrize("name", ["half", "staged"])
    def test_a_new_pod_is_chosen_although_an_old_one_has_been_ready_for_longer(self, results, name):
        assert results[name]["stdout"] == "new\n"

    @pytest.mark.parametrize("name", ["stuck", "daemon"])
    def test_an_old_pod_does_not_stand_in_for_a_new_one_that_is_not_ready(self, results, name):
        assert "no ready pod of the current revision" in results[name]["msg"]

    def test_an_old_pod_that_is_meant_to_stay_is_used(self, results):
        assert results["manual"]["stdout"] == "app\n"
