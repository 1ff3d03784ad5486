"""k8s_rollout, k8s_rollout_info and k8s_rollback."""

import pytest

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


@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet", "StatefulSet"])
def test_rollback_is_kubectls(play, kube, ns, kind):
    for name in ("ours", "theirs"):
        with_history(kube, kind, name, (1, 2, 3))
    kube("rollout", "undo", kind, "theirs", "--to-revision=1")
    target = {"kind": kind, "name": "ours", "namespace": ns}
    info, predicted, back, forth, chosen, gone = play(
        task("k8s_rollout_info", **target),
        task("k8s_rollback", **target) | CHECK | DIFF,
        task("k8s_rollback", **target),
        task("k8s_rollback", **target),
        task("k8s_rollback", **target, to_revision=1),
        task("k8s_rollback", **target, to_revision=99) | FAILS,
    )
    assert [
        (entry["revision"], entry["images"], entry["change_cause"], entry["current"]) for entry in info["history"]
    ] == [(number, [f"localhost/app:{number}"], f"to {number}", number == 3) for number in (1, 2, 3)]
    assert info["status"]["revision"] == 3
    assert not info["changed"]
    entries = [result["rollback_info"][0] for result in (predicted, back, forth, chosen)]
    assert [image(entry["resources"])[-1] for entry in entries] == ["3", "2", "3", "1"]
    assert all(entry["changed"] and entry["method"] == "patch" and entry["body"] for entry in entries)
    assert image(predicted["diff"][0]["after"]) == "localhost/app:2"
    assert "has no revision 99" in gone["msg"]
    ours, theirs = kube.get(kind, "ours"), kube.get(kind, "theirs")
    assert ours["spec"]["template"]["spec"] == theirs["spec"]["template"]["spec"]
    assert set(ours["metadata"]["annotations"]) == set(theirs["metadata"]["annotations"])
    for key in ("team", "kubernetes.io/change-cause"):
        assert ours["metadata"]["annotations"][key] == theirs["metadata"]["annotations"][key]


def test_nothing_to_roll_back(play, kube, ns):
    with_history(kube, "Deployment", "neighbour", (1, 2))
    with_history(kube, "Deployment", "new", (7,))
    first, current, missing, wrong_kind, by_field = play(
        task("k8s_rollback", kind="Deployment", name="new", namespace=ns),
        task("k8s_rollback", kind="Deployment", name="new", namespace=ns, to_revision=1),
        task("k8s_rollback", kind="Deployment", name="mistyped", namespace=ns),
        task("k8s_rollback", kind="Namespace", name=ns) | FAILS,
        task("k8s_rollback", kind="deploy", namespace=ns, field_selectors=["metadata.name=neighbour"]),
    )
    assert first["rollback_info"] == current["rollback_info"] == [{"changed": False}]
    assert first["warnings"] == ["No rollout history found for resource Deployment/new"]
    assert missing["rollback_info"] == []
    assert "found no Deployment mistyped" in warnings_of(missing)
    assert wrong_kind["msg"] == "Cannot perform rollback on resource of kind Namespace"
    assert by_field["changed"]
    assert image(kube.get("deployment", "new")) == "localhost/app:7"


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


def test_pause_resume_and_restart_are_kubectls(play, kube, ns):
    kube.create(
        deployment("ours", replicas=0), deployment("theirs", replicas=0), workload("StatefulSet", "db", replicas=0)
    )
    kube("rollout", "restart", "deployment/theirs")
    kube("rollout", "pause", "deployment/theirs")

    def rollout(state, **options):
        return task("k8s_rollout", **{"name": "ours", "namespace": ns, "state": state, **options})

    first, second, paused, again, refused, wrong_kind, resumed = play(
        rollout("restarted"),
        rollout("restarted"),
        rollout("paused", wait=True),
        rollout("paused"),
        rollout("restarted") | FAILS,
        rollout("paused", kind="sts", name="db") | FAILS,
        rollout("resumed", wait=True) | DIFF,
    )
    assert [result["changed"] for result in (first, second, paused, again, resumed)] == [True, True, True, False, True]
    theirs = kube.get("deployment", "theirs")["spec"]
    assert paused["result"]["spec"]["paused"] == theirs["paused"]
    assert "paused" not in resumed["result"]["spec"]
    assert set(paused["result"]["spec"]["template"]["metadata"]["annotations"]) == set(
        theirs["template"]["metadata"]["annotations"]
    )
    assert "is paused" in refused["msg"]
    assert "Only a Deployment" in wrong_kind["msg"]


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
                "empty": restart() | FAILS,
                "blank": restart("") | FAILS,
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
        assert "label_selectors is empty" in results["empty"]["msg"]
        assert "label_selectors is empty" in results["blank"]["msg"]
        assert "required: name, label_selectors" in results["nothing"]["msg"]


@pytest.mark.pods
def test_rollback_waits_past_the_deadline_of_the_failed_rollout(play, kube, ns):
    good = deployment("web", progressDeadlineSeconds=600)
    broken = deployment(
        "web", container(image="localhost/absent:1", imagePullPolicy="Never"), progressDeadlineSeconds=2
    )
    target = {"kind": "Deployment", "name": "web", "namespace": ns, "wait": True}
    _, failed, predicted, back, forth = play(
        task("k8s", definition=good, namespace=ns, wait=True),
        task("k8s", definition=broken, namespace=ns, wait=True, wait_strict=True) | FAILS,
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
