"""k8s_rollout, k8s_rollout_info and k8s_rollback."""

import pytest

from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import container, deployment, workload
from tests.support.playbook import CHECK, DIFF, FAILS, task, warnings_of

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


def with_history(kube, kind, name, versions):
    """Apply one revision for each version. No node takes the pods."""
    for version in versions:
        definition = workload(kind, name, container(image=f"localhost/app:{version}"))
        definition["metadata"]["annotations"] = {"team": "shop", "kubernetes.io/change-cause": f"to {version}"}
        definition["spec"]["template"]["spec"]["nodeSelector"] = {"no": "such"}
        kube.apply(definition)
        eventually(lambda cause=f"to {version}": cause in kube("rollout", "history", kind, name, check=False))


def image(live):
    return live["spec"]["template"]["spec"]["containers"][0]["image"]


class TestRollback:
    ROLLBACKS = ("predicted", "back", "forth", "chosen")

    @pytest.fixture(scope="class", params=["Deployment", "DaemonSet", "StatefulSet"])
    @classmethod
    def kind(cls, request):
        return request.param

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, kind):
        # Each kind has names of its own, since a workload's selector is its name.
        ours, theirs = f"ours-{kind.lower()}", f"theirs-{kind.lower()}"
        for name in (ours, theirs):
            with_history(stage.kube, kind, name, (1, 2, 3))
        stage.kube("rollout", "undo", kind, theirs, "--to-revision=1")
        target = {"kind": kind, "name": ours, "namespace": stage.ns}
        ran = stage.run(
            {
                "info": task("k8s_rollout_info", **target),
                "predicted": task("k8s_rollback", **target) | CHECK | DIFF,
                "back": task("k8s_rollback", **target),
                "forth": task("k8s_rollback", **target),
                "chosen": task("k8s_rollback", **target, to_revision=1),
                "gone": task("k8s_rollback", **target, to_revision=99) | FAILS,
            }
        )
        return {**ran, "ours": stage.kube.get(kind, ours), "theirs": stage.kube.get(kind, theirs)}

    def test_the_history_lists_each_revision(self, results):
        fields = ("revision", "images", "change_cause", "current")
        assert [tuple(entry[field] for field in fields) for entry in results["info"]["history"]] == [
            (number, [f"localhost/app:{number}"], f"to {number}", number == 3) for number in (1, 2, 3)
        ]

    def test_reading_gives_the_revision_and_is_no_change(self, results):
        assert (results["info"]["status"]["revision"], results["info"]["changed"]) == (3, False)

    def test_each_rollback_reaches_its_revision(self, results):
        images = [image(results[name]["rollback_info"][0]["resources"]) for name in self.ROLLBACKS]
        assert images == [f"localhost/app:{number}" for number in (3, 2, 3, 1)]

    def test_each_rollback_reports_its_patch(self, results):
        entries = [results[name]["rollback_info"][0] for name in self.ROLLBACKS]
        assert [(entry["changed"], entry["method"], bool(entry["body"])) for entry in entries] == [
            (True, "patch", True)
        ] * 4

    def test_check_mode_shows_the_earlier_template(self, results):
        assert image(results["predicted"]["diff"][0]["after"]) == "localhost/app:2"

    def test_a_missing_revision_is_named(self, results):
        assert "has no revision 99" in results["gone"]["msg"]

    def test_the_template_is_the_one_that_kubectl_restores(self, results):
        assert results["ours"]["spec"]["template"]["spec"] == results["theirs"]["spec"]["template"]["spec"]

    def test_the_annotations_are_those_that_kubectl_restores(self, results):
        ours, theirs = (results[name]["metadata"]["annotations"] for name in ("ours", "theirs"))
        assert set(ours) == set(theirs)
        for key in ("team", "kubernetes.io/change-cause"):
            assert ours[key] == theirs[key]


class TestNothingToRollBack:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        with_history(stage.kube, "Deployment", "neighbour", (1, 2))
        with_history(stage.kube, "Deployment", "new", (7,))
        rollback = {"kind": "Deployment", "namespace": stage.ns}
        return stage.run(
            {
                "first": task("k8s_rollback", **rollback, name="new") | FAILS,
                "first, checked": task("k8s_rollback", **rollback, name="new") | CHECK,
                "current": task("k8s_rollback", **rollback, name="new", to_revision=1),
                "missing": task("k8s_rollback", **rollback, name="mistyped") | FAILS,
                "no match": task("k8s_rollback", **rollback, name="neighbour", label_selectors=["a=b"]) | FAILS,
                "null name": task("k8s_rollback", **rollback, name=None) | FAILS,
                "no selectors": task("k8s_rollback", **rollback, label_selectors=[]) | FAILS,
                "wrong kind": task("k8s_rollback", kind="Namespace", name=stage.ns) | FAILS,
                "by field": task(
                    "k8s_rollback", kind="deploy", namespace=stage.ns, field_selectors=["metadata.name=neighbour"]
                ),
                "both": task("k8s_rollback", **rollback) | FAILS,
            }
        )

    def test_the_only_revision_is_no_change(self, results):
        assert results["first"]["rollback_info"] == results["current"]["rollback_info"] == [{"changed": False}]

    def test_a_workload_without_history_fails_the_task(self, results):
        assert results["first"]["msg"] == "No rollout history found for resource Deployment/new"

    def test_it_does_not_hold_up_the_others(self, results):
        assert [entry["changed"] for entry in results["both"]["rollback_info"]] == [True, False]
        assert (results["both"]["changed"], results["both"]["msg"]) == (True, results["first"]["msg"])

    def test_check_mode_only_warns(self, results):
        assert results["first"]["msg"] in warnings_of(results["first, checked"])

    @pytest.mark.parametrize(
        ("name", "message"),
        [
            ("missing", '"mistyped" not found'),
            ("no match", "found no matching Deployment"),
            ("null name", "name is empty, so the task would roll back every Deployment"),
            ("no selectors", "label_selectors is empty"),
        ],
    )
    def test_without_a_workload_it_fails(self, results, name, message):
        assert message in results[name]["msg"]

    def test_the_failure_has_the_keys_of_a_result(self, results):
        assert results["missing"]["rollback_info"] == []

    def test_a_kind_without_revisions_is_refused(self, results):
        assert results["wrong kind"]["msg"] == "Cannot perform rollback on resource of kind Namespace"

    def test_a_selector_changes_only_its_match(self, results, stage):
        assert results["by field"]["changed"]
        assert image(stage.kube.get("deployment", "new")) == "localhost/app:7"


class TestLostAnswerAndPause:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube = stage.kube
        stuck = deployment("paused")
        stuck["spec"]["template"]["spec"]["nodeSelector"] = {"no": "such"}
        kube.create(workload("StatefulSet", "db", replicas=0), deployment("web", replicas=0), stuck)
        for revisions in (3, 6):
            eventually(lambda wanted=revisions: len(kube.names("replicasets,controllerrevisions")) == wanted)
            kube("set", "image", "deployments,statefulsets", "--all", "app=newer")
        kube("rollout", "pause", "deployment/paused")
        stage.proxy.rules += [Rule("reset_after", method="PATCH", path=f"/{name}$", times=1) for name in ("db", "web")]
        options = {"api_version": "apps/v1", "namespace": stage.ns, "kubeconfig": stage.proxy.kubeconfig}
        return stage.run(
            {
                "all": task("k8s_rollback", kind="Deployment", **options) | FAILS,
                "db": task("k8s_rollback", kind="StatefulSet", name="db", **options),
                "web": task("k8s_rollback", kind="Deployment", name="web", **options),
                "status": task("k8s_rollout_info", name="paused", **options),
            }
        )

    @pytest.mark.parametrize("name", ["db", "web"])
    def test_a_lost_answer_still_gives_the_rolled_back_object(self, results, name):
        (entry,) = results[name]["rollback_info"]
        assert entry["resources"]["spec"]["template"]["spec"]["containers"][0]["image"] == "localhost/busybox:1"

    def test_the_answers_were_lost(self, results, stage):
        assert [rule.times for rule in stage.proxy.rules] == [0, 0]

    def test_a_paused_deployment_fails_the_task_before_any_write(self, results, stage):
        assert results["all"]["msg"].startswith(f"Deployment {stage.ns}/paused is paused")
        assert (results["all"]["changed"], results["all"]["rollback_info"]) == (False, [])

    def test_a_pause_does_not_complete_a_rollout(self, results):
        assert (results["status"]["status"]["paused"], results["status"]["status"]["complete"]) == (True, False)


@pytest.mark.pods
def test_restart_replaces_the_pods(play, kube, ns):
    kinds = ("Deployment", "DaemonSet", "StatefulSet")
    kube.create(*(workload(kind, kind.lower()) for kind in kinds))
    targets = {kind: {"kind": kind, "name": kind.lower(), "namespace": ns, "wait": True} for kind in kinds}
    results = play.named(
        {
            "predicted": task("k8s_rollout", **targets["Deployment"], state="restarted") | CHECK,
            **{f"{kind} before": task("k8s_rollout_info", **target) for kind, target in targets.items()},
            **{kind: task("k8s_rollout", **target, state="restarted") for kind, target in targets.items()},
        }
    )
    before = [results[f"{kind} before"] for kind in kinds]
    assert [(info["status"]["complete"], len(info["history"])) for info in before] == [(True, 1)] * 3
    assert [name for name, result in results.items() if result["changed"]] == ["predicted", *kinds]
    pods = [pod for pod in kube.get("pods")["items"] if "deletionTimestamp" not in pod["metadata"]]
    assert len(pods) == 3
    assert all(RESTARTED_AT in pod["metadata"]["annotations"] for pod in pods)


class TestPauseResumeAndRestart:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        stage.kube.create(
            deployment("ours", replicas=0), deployment("theirs", replicas=0), workload("StatefulSet", "db", replicas=0)
        )
        stage.kube("rollout", "restart", "deployment/theirs")
        stage.kube("rollout", "pause", "deployment/theirs")

        def rollout(state, **options):
            return task("k8s_rollout", **{"name": "ours", "namespace": stage.ns, "state": state, **options})

        return stage.run(
            {
                "restarted": rollout("restarted"),
                "restarted again": rollout("restarted"),
                "paused": rollout("paused", wait=True),
                "paused again": rollout("paused"),
                "refused": rollout("restarted") | FAILS,
                "wrong kind": rollout("paused", kind="sts", name="db") | FAILS,
                "resumed": rollout("resumed", wait=True) | DIFF,
            }
        )

    def test_a_second_restart_is_a_change_but_a_second_pause_is_not(self, results):
        changed = [name for name, result in results.items() if result["changed"]]
        assert changed == ["restarted", "restarted again", "paused", "resumed"]

    def test_the_fields_are_those_that_kubectl_sets(self, results, stage):
        ours, theirs = results["paused"]["result"]["spec"], stage.kube.get("deployment", "theirs")["spec"]
        assert ours["paused"] == theirs["paused"]
        assert set(ours["template"]["metadata"]["annotations"]) == set(theirs["template"]["metadata"]["annotations"])

    def test_resuming_removes_the_field(self, results):
        assert "paused" not in results["resumed"]["result"]["spec"]

    def test_a_paused_deployment_is_not_restarted(self, results):
        assert "is paused" in results["refused"]["msg"]

    def test_only_a_deployment_can_be_paused(self, results):
        assert "Only a Deployment" in results["wrong kind"]["msg"]


class TestSelectors:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        teams = {"a": "ours", "b": "ours", "c": "theirs", "d": "mixed", "e": "mixed"}
        for name, team in teams.items():
            definition = deployment(name, replicas=0, paused=name == "e")
            definition["metadata"]["labels"] = {"team": team}
            stage.kube.create(definition)
        stage.kube("rollout", "restart", "deployment", "--selector=team=theirs")

        def restart(*selectors, **options):
            return task("k8s_rollout", namespace=stage.ns, state="restarted", label_selectors=selectors, **options)

        return stage.run(
            {
                "predicted": restart("team=mixed", field_selectors=["metadata.name=d"]) | CHECK | DIFF,
                "restarted": restart("team=ours", wait=True),
                "no match": restart("team=none"),
                "one is paused": restart("team=mixed") | FAILS,
                "nothing": task("k8s_rollout", namespace=stage.ns, state="restarted") | FAILS,
            }
        )

    def test_only_the_matches_are_restarted_as_by_kubectl(self, stage, results):
        templates = {live["metadata"]["name"]: live["spec"]["template"] for live in stage.kube.get("deploy")["items"]}
        annotations = {name: list(template["metadata"].get("annotations", ())) for name, template in templates.items()}
        assert annotations == {"a": annotations["c"], "b": annotations["c"], "c": [RESTARTED_AT], "d": [], "e": []}

    def test_each_match_is_awaited(self, results):
        assert [live["status"]["observedGeneration"] for live in results["restarted"]["resources"]] == [2, 2]

    def test_diff_names_each_workload(self, stage, results):
        assert [diff["before_header"] for diff in results["predicted"]["diff"]] == [f"Deployment {stage.ns}/d"]

    def test_no_match_warns(self, results):
        assert not results["no match"]["changed"]
        assert "match no Deployment" in warnings_of(results["no match"])

    def test_refusals(self, results):
        assert "e is paused" in results["one is paused"]["msg"]
        assert "Set name or label_selectors" in results["nothing"]["msg"]


@pytest.mark.pods
def test_rollback_waits_past_the_deadline_of_the_failed_rollout(play, kube, ns):
    good = deployment("web", progressDeadlineSeconds=600)
    broken = deployment(
        "web", container(image="localhost/absent:1", imagePullPolicy="Never"), progressDeadlineSeconds=2
    )
    target = {"kind": "Deployment", "name": "web", "namespace": ns, "wait": True}
    _, failed, predicted, back, forth = play(
        task("k8s", definition=good, namespace=ns, wait=True),
        task("k8s", definition=broken, namespace=ns, wait=True) | FAILS,
        task("k8s_rollback", **target) | CHECK,
        task("k8s_rollback", **target),
        task("k8s_rollback", **target, wait_timeout=0) | FAILS,
    )
    assert "ProgressDeadlineExceeded" in failed["msg"]
    assert "duration" not in predicted["rollback_info"][0]
    status = back["rollback_info"][0]["resources"]["status"]
    assert (status["replicas"], status["updatedReplicas"], status["availableReplicas"]) == (1, 1, 1)
    assert forth["msg"].startswith(f"Timed out waiting for the rollout of Deployment {ns}/web")
    assert forth["changed"]
