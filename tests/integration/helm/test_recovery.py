"""`recover_pending_after`, on releases that a killed helm has left pending."""

import json
import subprocess

import pytest
import yaml

from tests.integration.helm.helpers import PRINTS_VALUES, config_map, every_helm, hook, write_chart
from tests.integration.helm.scene import WithHelm
from tests.support import objects
from tests.support.kubectl import eventually
from tests.support.playbook import CHECK, DIFF, FAILS, warnings_of

# No scheduler takes this pod, so helm waits until it is killed.
AWAITED = """\
{{ if .Values.stuck }}
apiVersion: v1
kind: Pod
metadata: {name: "{{ .Release.Name }}"}
spec: {schedulerName: none, containers: [{name: app, image: none}]}
{{ end }}
"""
SEEDED = config_map("-seeded", hook("post-install"), a="1")


def kill_helm_while_it_waits(scene, name, **environment):
    argv = [scene.helm.path, "upgrade", "-i", name, scene.directory / "demo", "--wait", "--set=stuck=true"]
    with subprocess.Popen(argv, env={**scene.helm.environment, **environment}) as process:
        try:
            eventually(lambda: scene.kube.get("pod", name))
        finally:
            process.kill()


class KilledHelm(WithHelm):
    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, scene):
        chart = scene.chart(PRINTS_VALUES, AWAITED, SEEDED)
        scene.helm("install", "a", chart)
        kill_helm_while_it_waits(scene, "a")
        kill_helm_while_it_waits(scene, "first")
        kill_helm_while_it_waits(scene, "in-config-maps", HELM_DRIVER="configmap")
        uid = scene.kube.get("configmap", "a")["metadata"]["uid"]

        def recover(**options):
            return scene.release(**{"recover_pending_after": "1ms", "values": {"n": 1}, **options})

        ran = scene.run(
            {
                "without the option": scene.release() | FAILS,
                "young": recover(recover_pending_after="15m") | FAILS,
                "no unit": recover(recover_pending_after="15") | FAILS,
                "check": recover() | CHECK | DIFF,
                "after check": scene.info(release_state=["all"]),
                "old": recover(),
                "again": recover(),
                "first": recover(name="first"),
                "config maps": recover(name="in-config-maps") | {"environment": {"HELM_DRIVER": "configmap"}},
            }
        )
        return {**ran, "uid": uid}

    def test_without_the_option_helm_refuses(self, ran):
        assert "another operation (install/upgrade/rollback) is in progress" in ran["without the option"]["msg"]

    def test_a_young_release_fails_with_its_age_and_the_option(self, ran):
        message = ran["young"]["msg"]
        assert message.startswith("The release a has been pending-upgrade for ")
        assert "recover_pending_after, which is 15m" in message
        assert not ran["young"]["changed"]

    def test_a_duration_needs_its_unit(self, ran):
        assert "recover_pending_after must be a duration with a unit" in ran["no unit"]["msg"]

    def test_check_mode_predicts_the_recovery_and_writes_nothing(self, ran):
        assert ran["check"]["changed"]
        assert "dry run" not in warnings_of(ran["check"])
        assert """+   values: '{"n":1}'""" in ran["check"]["diff"]["prepared"]
        assert ran["after check"]["status"]["status"] == "pending-upgrade"

    def test_an_old_release_is_marked_failed_and_deployed(self, ran, scene):
        assert (ran["old"]["changed"], ran["old"]["recovered_revision"], ran["again"]["changed"]) == (True, 2, False)
        assert scene.history() == [(1, "superseded"), (2, "failed"), (3, "deployed")]

    def test_the_failed_revision_keeps_its_content(self, ran, scene):
        assert json.loads(scene.helm("get", "values", "a", "--revision=2", "--output=json")) == {"stuck": True}

    def test_nothing_is_uninstalled(self, ran, scene):
        assert scene.kube.get("configmap", "a")["metadata"]["uid"] == ran["uid"]

    @pytest.mark.parametrize("name", ["first", "config maps"])
    def test_a_pending_install_is_recovered(self, ran, name):
        assert (ran[name]["status"]["revision"], ran[name]["status"]["status"]) == ("2", "deployed")

    def test_it_gets_its_install_hooks_and_loses_no_object(self, ran, scene):
        assert scene.kube.get("configmap", "first-seeded")
        assert scene.kube.get("pod", "first")
        assert "stay behind: Pod first" in warnings_of(ran["first"])


@every_helm
def test_a_failed_install_is_retried_with_its_hooks_and_without_what_was_wrong(run, release, demo, kube, group):
    kube.create(objects.crd(group))
    kube("wait", "--for=condition=Established", f"crd/widgets.{group}")
    widget = yaml.safe_dump(objects.custom(group, "w")) + "spec: {{ toJson .Values.data }}\n"
    files = {
        "templates/main.yaml": config_map() + "  {{ toJson .Values.data }}",
        "templates/widget.yaml": widget,
        "templates/hook.yaml": config_map("-{{ .Values.hook }}", hook("post-install"), a="1"),
    }
    write_chart(demo, files)
    wrong = {"data": {"word": "one", "wrong": "1"}, "hook": "NOT_VALID"}
    run(first=release(values=wrong) | FAILS, atomic=release(values=wrong, atomic=True, history_max=3) | FAILS)
    uid = kube.get("configmap", "a")["metadata"]["uid"]
    run(mended=release(values={"data": {"word": "two"}, "hook": "seeded"}))
    assert kube.get("configmap", "a-seeded")
    assert kube.get("configmap", "a")["metadata"]["uid"] == uid
    assert kube.get("configmap", "a")["data"] == kube.get(f"widgets.{group}", "w")["spec"] == {"word": "two"}


class TestKilledHelm3(KilledHelm):
    major = "3"


@pytest.mark.slow
class TestKilledHelm4(KilledHelm):
    major = "4"
