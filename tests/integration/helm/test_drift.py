"""`drift` on the `helm` module, with kubectl as the other writer and as the witness."""

import base64
import json
import os
import re

import pytest

from devel import cluster as clusters
from devel import programs
from tests.integration.helm.helpers import mainly_helm_4, write_chart, write_script
from tests.integration.helm.scene import Scene, WithHelm, objects_of
from tests.support import objects
from tests.support.kubectl import eventually
from tests.support.playbook import CHECK, DIFF, FAILS, warnings_of
from tests.support.stage import open_stage

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, creationTimestamp: null}
    spec:
      volumes: [{name: settings, configMap: {name: settings, defaultMode: 0o444}}]
      containers:
        - name: app
          image: "localhost/busybox:{{ .Values.tag | default 1 }}"
          resources: {requests: {cpu: 0.5, memory: 1024Mi}}
"""
SECRET = """\
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: "chart-password-{{ .Values.tag | default 1 }}"}
"""
SERVICE = """\
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{name: http, port: 80, targetPort: {{ add 8080 (.Values.tag | default 1) }}, nodePort: null}]
"""
WIDGET = """\
apiVersion: GROUP/v1
kind: Widget
metadata: {name: NAME}
spec: {size: 1e3, position: {x: 0, y: 08}, enabled: yes}
"""
HOOK = objects.config_map("hook", annotations={"helm.sh/hook": "post-install"})
EVERYTHING = "deployments,configmaps,secrets,services"


def states(result):
    return {f"{entry['kind']}/{entry['name']}": entry["state"] for entry in result["drift"]}


def versions(snapshot):
    """Controllers write a Deployment's status at any time, so its generation stands for it."""
    metadata = {name: item["metadata"] for name, item in objects_of(snapshot).items()}
    return {name: each.get("generation") or each["resourceVersion"] for name, each in metadata.items()}


class EditedRelease(WithHelm):
    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, scene):
        group = scene.stage.group
        scene.stage.define(objects.crd(group))
        widgets = [WIDGET.replace("GROUP", group).replace("NAME", name) for name in ("edited", "deleted")]
        scene.chart(WEB, SECRET, SERVICE, objects.config_map("settings"), HOOK, *widgets)
        widget = f"widgets.{group}"
        snapshot = scene.snapshot(f"{EVERYTHING},{widget}")
        sidecar = {"spec": {"template": {"spec": {"containers": [objects.container("sidecar")]}}}}
        correct = scene.release(drift="correct")
        edit_image = ["set", "image", "deployment/web", "app=localhost/edited:1"]
        edit_widget = ["patch", widget, "edited", "--type=merge", "-p", {"spec": {"size": 2}}]
        return scene.run(
            {
                "install": correct,
                "add": scene.kubectl(
                    ["patch", "deployment", "web", "-p", sidecar],
                    ["annotate", "deployment", "web", "added=1"],
                    ["patch", "secret", "login", "-p", {"stringData": {"added": "by-someone-else"}}],
                    ["delete", "configmap", "hook"],
                ),
                "only additions": correct | DIFF,
                "edit": scene.kubectl(
                    edit_image,
                    edit_widget,
                    ["patch", "secret", "login", "-p", {"stringData": {"password": "edited-password"}}],
                    [
                        "patch",
                        "service",
                        "web",
                        "--type=merge",
                        "-p",
                        {"spec": {"ports": [{"name": "http", "port": 81}]}},
                    ],
                    ["delete", "configmap/settings", f"{widget}/deleted"],
                ),
                "edited": snapshot,
                "default": scene.release(),
                "warn": scene.release(drift="warn") | DIFF,
                "ignoring": scene.release(drift="warn", ignore_fields=["spec.size", "stringData.password"]),
                "check": scene.release(drift="correct", diff_format="yaml") | CHECK | DIFF,
                "still edited": snapshot,
                "correct": correct | DIFF,
                "corrected": snapshot,
                "again": correct,
                "plain upgrade": scene.release(values={"tag": 2}),
                "edit again": scene.kubectl(edit_image, edit_widget),
                "upgrade over drift": scene.release(values={"tag": 3}, drift="correct"),
                "upgraded": snapshot,
            }
        )

    def test_defaults_quantities_hooks_and_additions_are_no_drift(self, ran):
        result = ran["only additions"]
        assert (result["changed"], result["drift"], warnings_of(result)) == (False, [], "")
        assert "diff" not in result

    def test_drift_is_ignored_by_default(self, ran):
        assert not ran["default"]["changed"]
        assert "drift" not in ran["default"]

    @pytest.mark.parametrize("name", ["warn", "check", "correct"])
    def test_every_edit_and_deletion_is_found(self, ran, name):
        edited = dict.fromkeys(["Deployment/web", "Secret/login", "Service/web", "Widget/edited"], "edited")
        assert states(ran[name]) == {**edited, "ConfigMap/settings": "deleted", "Widget/deleted": "deleted"}

    def test_warn_is_ok_and_names_objects_and_fields(self, ran, scene):
        assert not ran["warn"]["changed"]
        assert f"Secret {scene.ns}/login was edited (data.password)" in warnings_of(ran["warn"])
        assert "localhost/edited:1" in warnings_of(ran["warn"])

    def test_ignored_fields_are_no_drift(self, ran):
        assert states(ran["warn"]).keys() - states(ran["ignoring"]).keys() == {"Secret/login", "Widget/edited"}

    def test_warn_and_check_mode_write_nothing(self, ran):
        assert ran["check"]["changed"]
        assert versions(ran["still edited"]) == versions(ran["edited"])

    def test_the_diff_shows_the_edit(self, ran):
        images = re.findall(r"^ *([-+]).* image: (.*)", ran["correct"]["diff"]["prepared"], re.MULTILINE)
        assert images == [("-", "localhost/edited:1"), ("+", "localhost/busybox:1")]
        assert len(ran["check"]["diff"]) == 6

    @pytest.mark.parametrize("name", ["warn", "check", "correct"])
    def test_secrets_are_masked(self, ran, name):
        shown = json.dumps([ran[name]["diff"], warnings_of(ran[name]), ran[name]["drift"]])
        assert "******** (before)" in shown
        for value in ("chart-password-1", "edited-password", "by-someone-else"):
            assert value not in shown
            assert base64.b64encode(value.encode()).decode() not in shown

    def test_correct_restores_the_objects_and_keeps_additions(self, ran):
        live = objects_of(ran["corrected"])
        images = {
            each["name"]: each["image"] for each in live["Deployment/web"]["spec"]["template"]["spec"]["containers"]
        }
        assert images == {"app": objects.IMAGE, "sidecar": objects.IMAGE}
        data = {key: base64.b64decode(value) for key, value in live["Secret/login"]["data"].items()}
        assert data == {"password": b"chart-password-1", "added": b"by-someone-else"}
        assert [port["port"] for port in live["Service/web"]["spec"]["ports"]] == [80]
        assert live["ConfigMap/settings"]["metadata"]["annotations"]["meta.helm.sh/release-name"] == "a"
        assert "ConfigMap/hook" not in live

    def test_a_restored_custom_object_is_what_helm_had_created(self, ran):
        created = objects_of(ran["edited"])["Widget/edited"]["spec"] | {"size": 1000}
        live = objects_of(ran["corrected"])
        assert live["Widget/edited"]["spec"] == live["Widget/deleted"]["spec"] == created

    def test_correct_is_changed_once_and_makes_no_revision(self, ran):
        assert [ran[name]["changed"] for name in ("correct", "again")] == [True, False]
        assert ran["again"]["status"]["revision"] == "1"

    def test_the_next_upgrade_meets_no_conflict(self, ran):
        assert "--force-conflicts" not in ran["plain upgrade"]["command"]
        assert ran["plain upgrade"]["status"]["status"] == "deployed"

    def test_an_upgrade_leaves_no_drift_behind(self, ran):
        live = objects_of(ran["upgraded"])
        assert states(ran["upgrade over drift"]).keys() == {"Deployment/web", "Widget/edited"}
        assert live["Widget/edited"]["spec"]["size"] == 1000
        assert "localhost/busybox:3" in json.dumps(live["Deployment/web"]["spec"])
        assert base64.b64decode(live["Secret/login"]["data"]["password"]) == b"chart-password-3"


class TestEditedReleaseWithHelm4(EditedRelease):
    major = "4"


@pytest.mark.slow
class TestEditedReleaseWithHelm3(EditedRelease):
    major = "3"


@mainly_helm_4
def test_an_added_selector_is_drift_and_an_injected_ca_is_not(run, release, demo, kube, group, cluster):
    crd = objects.crd(group)
    client = {"service": {"namespace": "none", "name": "none"}}
    crd["spec"]["conversion"] = {
        "strategy": "Webhook",
        "webhook": {"clientConfig": client, "conversionReviewVersions": ["v1"]},
    }
    service = objects.service("web", {"port": 80}, selector={"app": "web"})
    # The server refuses a bundle that holds no certificate.
    authorities = [(cluster.directory / "ca.crt").read_text() * copies for copies in (1, 2)]
    client["caBundle"], injected = (base64.b64encode(text.encode()).decode() for text in authorities)
    write_chart(demo, {"templates/main.yaml": json.dumps(crd), "templates/service.yaml": json.dumps(service)})
    run(install=release())
    injection = {"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": injected}}}}}
    kube("patch", "crd", f"widgets.{group}", "--type=merge", "-p", json.dumps(injection))
    kube("label", "crd", f"widgets.{group}", "app.kubernetes.io/managed-by-")
    kube("set", "selector", "service", "web", "app=web,track=canary")
    ran = run(correct=release(drift="correct"), again=release(drift="correct"))
    assert [entry["fields"] for entry in ran.correct["drift"]] == [["metadata.labels"], ["spec.selector.track"]]
    assert not ran.again["changed"]
    assert kube.get("service", "web")["spec"]["selector"] == {"app": "web"}
    assert kube.get("crd", f"widgets.{group}")["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"] == injected


def autoscaler(target, minimum):
    reference = {"apiVersion": "apps/v1", "kind": "Deployment", "name": target}
    spec = {"scaleTargetRef": reference, "minReplicas": minimum, "maxReplicas": 3}
    return {
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": target},
        "spec": spec,
    }


def unscheduled(name, **spec):
    workload = objects.deployment(name, **spec)
    workload["spec"]["template"]["spec"]["schedulerName"] = "none"
    return workload


class WhatControllersDo(WithHelm):
    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, scene):
        expiring = objects.job("once", "true")
        expiring["spec"].update(ttlSecondsAfterFinished=600, suspend=True)
        workloads = [unscheduled(name, replicas=1) for name in ("scaled", "scaled-from-outside", "ignored")]
        scene.chart(*workloads, autoscaler("scaled", 2), expiring, objects.config_map("adopted"))
        scene.helm("install", "a", scene.directory / "demo")
        scene.kube.create(autoscaler("scaled-from-outside", 2))
        scene.kube("scale", "deployment/ignored", "--replicas=2")
        scene.kube("delete", "job/once")
        scene.kube("annotate", "--overwrite", "configmap/adopted", "meta.helm.sh/release-name=b")
        eventually(lambda: all(each["spec"]["replicas"] == 2 for each in scene.kube.get("deployments")["items"]))
        correct = scene.release(drift="correct", ignore_fields=["spec.replicas"])
        return scene.run(
            {
                "warn": scene.release(drift="warn"),
                "untouched": correct,
                "edit": scene.kubectl(["set", "image", "deployment/scaled", "deployment/ignored", "app=edited"]),
                "correct": correct,
            }
        )

    def test_autoscaled_replicas_and_an_expired_job_are_no_drift(self, ran):
        assert [(entry["name"], entry["fields"]) for entry in ran["warn"]["drift"]] == [("ignored", ["spec.replicas"])]
        assert not ran["untouched"]["changed"]

    def test_a_correction_leaves_those_replicas_alone(self, ran, scene):
        assert states(ran["correct"]).keys() == {"Deployment/scaled", "Deployment/ignored"}
        specs = [each["spec"] for each in scene.kube.get("deployments")["items"]]
        assert {(spec["replicas"], spec["template"]["spec"]["containers"][0]["image"]) for spec in specs} == {
            (2, objects.IMAGE)
        }

    def test_an_object_of_another_release_is_left_to_it(self, ran, scene):
        assert f"now belongs to the release {scene.ns}/b" in warnings_of(ran["correct"])
        assert scene.kube.get("configmap/adopted")["metadata"]["annotations"]["meta.helm.sh/release-name"] == "b"


class TestWhatControllersDoWithHelm4(WhatControllersDo):
    major = "4"


@pytest.mark.slow
class TestWhatControllersDoWithHelm3(WhatControllersDo):
    major = "3"


class TestHardCases(WithHelm):
    """Helm 3 deploys objects that server-side apply refuses."""

    major = "3"

    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, scene):
        twice = [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]
        sloppy = objects.deployment("sloppy", objects.container(env=twice, misplaced=True), replicas=0)
        group = scene.stage.group
        scene.chart(sloppy, objects.config_map("frozen"), objects.config_map("other"))
        scene.chart(
            objects.crd(group), "{{ if .Values.widget }}\n", objects.custom(group, "w"), "{{ end }}", name="own"
        )
        scene.helm("install", "own", scene.directory / "own")
        scene.kube("wait", "--for=condition=Established", f"crd/widgets.{group}")
        correct = scene.release(drift="correct")
        own = scene.release(name="own", chart_ref="./own", values={"widget": True}, drift="correct")
        freeze = ["patch", "configmap", "frozen", "-p", {"data": {"a": "2"}, "immutable": True}]
        return scene.run(
            {
                "install": correct,
                "untouched": correct,
                "edit": scene.kubectl(["patch", "deployment", "sloppy", "-p", {"spec": {"replicas": 1}}]),
                "edited": correct,
                "delete": scene.kubectl(["delete", "deployment", "sloppy"]),
                "deleted": correct,
                "freeze": scene.kubectl(freeze, ["delete", "configmap", "other"]),
                "warn": scene.release(drift="warn"),
                "frozen": correct | FAILS,
                "with widget": own,
                "delete crd": scene.kubectl(["delete", "crd", f"widgets.{group}"]),
                "without crd": own,
            }
        )

    def test_an_unknown_field_and_a_repeated_key_are_handled(self, ran, scene):
        assert [ran[name]["changed"] for name in ("untouched", "edited", "deleted")] == [False, True, True]
        assert scene.kube.get("deployment/sloppy")["spec"]["replicas"] == 0

    def test_what_cannot_be_restored_fails_the_task_after_the_rest(self, ran, scene):
        assert "immutable" in ran["frozen"]["msg"]
        assert ran["frozen"]["changed"]
        assert scene.kube.get("configmap/other")

    def test_under_warn_it_is_drift(self, ran):
        assert states(ran["warn"]) == {"ConfigMap/frozen": "edited", "ConfigMap/other": "deleted"}
        assert "immutable" in warnings_of(ran["warn"])

    def test_a_deleted_crd_comes_back_before_its_objects(self, ran, scene):
        assert ran["without crd"]["status"]["revision"] == "2"
        assert scene.kube.names(f"widgets.{scene.stage.group}") == ["w"]


def mutation(name, namespace, operations, expression):
    rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"], "operations": operations}
    spec = {
        "matchConstraints": {"resourceRules": [{**rule, "resourceNames": [name]}]},
        "reinvocationPolicy": "Never",
        "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": f"[{expression}]"}}],
    }
    common = {"apiVersion": "admissionregistration.k8s.io/v1beta1", "metadata": {"name": f"{namespace}-{name}"}}
    scope = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}}
    binding = {"policyName": f"{namespace}-{name}", "matchResources": scope}
    return [
        {**common, "kind": "MutatingAdmissionPolicy", "spec": spec},
        {**common, "kind": "MutatingAdmissionPolicyBinding", "spec": binding},
    ]


@pytest.fixture(scope="module")
def cluster_with_policies(tmp_path_factory):
    """A control plane of its own, since MutatingAdmissionPolicy is behind a feature gate."""
    directory, real = tmp_path_factory.mktemp("gated"), programs.kubernetes()
    flags = "--feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true"
    write_script(directory / "kube-apiserver", f'exec {real}/kube-apiserver {flags} "$@"')
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(programs, "kubernetes", lambda: f"{directory}{os.pathsep}{real}")
        with clusters.running(node=False) as cluster:
            patch.undo()
            yield cluster


@pytest.mark.slow
@pytest.mark.xdist_group("mutating-policies")
def test_what_a_mutating_admission_policy_does_is_no_drift(cluster_with_policies, tmp_path, major):
    container = "/spec/template/spec/containers/0"
    mirror = f'JSONPatch{{op: "replace", path: "{container}/image", value: "mirror/busybox:1"}}'
    append = f'JSONPatch{{op: "add", path: "{container}/args/-", value: "more"}}'
    stamp = 'JSONPatch{op: "add", path: "/metadata/annotations/stamp", value: "v" + object.metadata.?resourceVersion.orValue("")}'  # noqa: E501
    policies = {
        "mirrored": (["CREATE", "UPDATE"], mirror),
        "mirrored-at-creation": (["CREATE"], mirror),
        "appended": (["CREATE", "UPDATE"], append),
        "stamped": (["CREATE", "UPDATE"], stamp),
    }
    with open_stage(cluster_with_policies, tmp_path) as stage:
        scene = Scene(stage, major)
        workloads = {name: objects.deployment(name, objects.container(args=["a"]), replicas=0) for name in policies}
        for name, policy in policies.items():
            scene.kube.create(*mutation(name, scene.ns, *policy))
        probe = json.dumps({**workloads["stamped"], "metadata": {"name": "stamped", "annotations": {"a": "1"}}})
        eventually(lambda: '"stamp"' in scene.kube("create", "--dry-run=server", "-ojson", "-f-", stdin=probe))
        scene.chart(*workloads.values())
        correct = scene.release(drift="correct")
        edit = scene.kubectl(["scale", "--replicas=1", "deployment/mirrored", "deployment/stamped"])
        tasks = {"install": correct, "1": correct, "2": correct, "edit": edit, "edited": correct, "3": correct}
        ran = scene.run(tasks)
        live = {each["metadata"]["name"]: each for each in scene.kube.get("deployments")["items"]}

    assert [ran[name]["changed"] for name in ("1", "2", "edited", "3")] == [False, False, True, False]
    assert {entry["name"]: entry["fields"] for entry in ran["edited"]["drift"]} == {
        "mirrored": ["spec.replicas"],
        "stamped": ["spec.replicas"],
    }
    containers = {name: each["spec"]["template"]["spec"]["containers"][0] for name, each in live.items()}
    assert containers["mirrored"]["image"] == containers["mirrored-at-creation"]["image"] == "mirror/busybox:1"
    assert "more" in containers["appended"]["args"]
