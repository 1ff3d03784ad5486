"""No common kind of object shows drift while nobody has touched it, whichever helm deployed it."""

import time

import pytest
import yaml

from devel import programs
from tests.integration.helm.scene import Scene
from tests.support import objects
from tests.support.playbook import FAILS, warnings_of
from tests.support.stage import open_stage

pytestmark = [pytest.mark.slow, pytest.mark.pods]

CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1024Mi"}}, "storageClassName": ""}
OTHERS = """
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: account}, secrets: [], imagePullSecrets: []}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: empty, labels: {}}, data: {}}
- {apiVersion: v1, kind: Secret, metadata: {name: empty}, type: Opaque, data: {blank: "", unset: null}}
- {apiVersion: v1, kind: Secret, metadata: {name: both}, data: {a: YQ==, b: YQ==}, stringData: {b: "\\u00e9"}}
- {apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {pods: 100}}, status: {}}
- {apiVersion: v1, kind: LimitRange, metadata: {name: limits}, spec: {limits: [{type: Container, default: {cpu: 0.1}}]}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: budget}, spec: {minAvailable: 1, selector: {}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {podSelector: {}, ingress: []}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: binding}
  roleRef: {kind: ClusterRole, name: view, apiGroup: ""}
  subjects: [{kind: ServiceAccount, name: account}, {kind: User, name: ann}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: "{{ .Release.Namespace }}", namespace: ignored}
  aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
  rules: []
"""


def many_kinds():
    sleeper = objects.container(script="sleep 600", ports=[{"containerPort": 53, "protocol": "UDP"}], args=[], env=[])
    claims = [{"metadata": {"name": "data"}, "spec": CLAIM}]
    schedule = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": objects.job("j", "true")["spec"]}}
    dns = [{"name": "tcp", "port": 53}, {"name": "udp", "port": 53, "protocol": "UDP"}]
    documents = [
        objects.deployment("web", sleeper, strategy={}),
        objects.workload("StatefulSet", "set", sleeper, replicas=0, volumeClaimTemplates=claims),
        objects.workload("DaemonSet", "daemon", sleeper),
        objects.pod("bare", sleeper, tolerations=[{"key": "a", "operator": "Exists"}], volumes=[]),
        objects.job("job", "true"),
        {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "cron"}, "spec": schedule},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "claim"}, "spec": CLAIM},
        objects.service("dns", *dns, type="NodePort", clusterIP="", selector={"app": "web"}),
        *yaml.safe_load(OTHERS),
    ]
    listed = objects.config_map("listed")
    # An upgrade then writes to each, so that none counts as being just as helm created it.
    for document in (*documents, listed):
        document["metadata"]["annotations"] = {"round": "r{{ .Values.round }}"}
    return [*documents, {"apiVersion": "v1", "kind": "List", "items": [listed]}]


@pytest.fixture
def scene(cluster, tmp_path, major):
    with open_stage(cluster, tmp_path) as stage:
        yield Scene(stage, major)
        stage.kube("delete", "clusterrole", stage.ns, "--ignore-not-found")


def test_an_untouched_release_has_no_drift(scene):
    chart = scene.chart(*many_kinds())
    scene.helm("install", "a", chart, "--set=round=1")
    time.sleep(1)
    # Helm 4 would conflict with the controller that fills the ClusterRole, but for drift: correct.
    correct = scene.release(drift="correct", values={"round": 2})
    ran = scene.run({"upgrade": correct, "again": correct})
    assert [result["drift"] for result in ran.values()] == [[], []]
    assert (ran["again"]["changed"], warnings_of(ran["again"])) == (False, "")


@pytest.mark.parametrize("major", ["3"])
def test_helm_4_takes_over_a_corrected_release_of_helm_3(scene):
    scene.chart(objects.config_map("a", {"round": "r{{ .Values.round }}"}))
    edit = scene.kubectl(["patch", "configmap", "a", "-p", {"data": {"round": "edited"}}])
    helm_4 = {"binary_path": programs.helm("4") / "helm"}
    ran = scene.run(
        {
            "install": scene.release(values={"round": 1}),
            "edit": edit,
            "client-side": scene.release(values={"round": 2}, drift="correct", **helm_4),
            "edit again": edit,
            "correct": scene.release(values={"round": 2}, drift="correct", **helm_4),
            "server-side": scene.release(values={"round": 3}, server_side="true", **helm_4),
        }
    )
    assert [ran[name]["status"]["revision"] for name in ("client-side", "correct", "server-side")] == ["2", "2", "3"]
    assert scene.kube.get("configmap", "a")["data"] == {"round": "r3"}


@pytest.mark.parametrize("major", ["4"])
def test_a_correction_waits_and_says_why_that_failed(scene):
    scene.chart(objects.deployment("web", objects.container(image="localhost/none:1", imagePullPolicy="Never")))
    ran = scene.run(
        {
            "install": scene.release(),
            "delete": scene.kubectl(["delete", "deployment", "web"]),
            "correct": scene.release(drift="correct", wait=True, timeout="6s") | FAILS,
        }
    )
    assert ran["correct"]["changed"]
    assert "was restored, but did not become ready in time" in ran["correct"]["msg"]
    assert "ErrImageNeverPull" in ran["correct"]["msg"]
