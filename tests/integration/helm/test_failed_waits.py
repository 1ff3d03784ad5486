"""A failed wait says why."""

import pytest

from tests.integration.helm.scene import WithHelm
from tests.support import objects
from tests.support.playbook import FAILS

WEB = objects.deployment(
    "{{ .Release.Name }}", objects.container(script="sleep 600", image="{{ .Values.image }}", imagePullPolicy="Never")
)
HOOK = objects.job("{{ .Release.Name }}-migrate", "echo no such $((6*7)); exit 3")
HOOK["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
HELD = objects.config_map("held", finalizers=["example.test/hold"])


@pytest.mark.pods
class BrokenImage(WithHelm):
    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, scene):
        scene.chart(WEB, objects.config_map("{{ .Release.Name }}"))
        scene.helm("install", "held", scene.chart(HELD, name="held"))
        broken = {"values": {"image": "localhost/no-such-image:1"}}
        hooked = {"chart_ref": str(scene.chart(HOOK, name="hooked")), "wait_log_lines": 2}
        yield scene.run(
            {
                "install": scene.release(**broken),
                "wait": scene.release(**broken, upgrade="always", wait=True, timeout="4s") | FAILS,
                "rollback": scene.rollback(to_revision=1, wait=True, timeout="1s") | FAILS,
                "atomic": scene.release(**broken, name="b", atomic=True, timeout="8s") | FAILS,
                "hook": scene.release(**hooked, name="c") | FAILS,
                "atomic hook": scene.release(**hooked, name="d", atomic=True) | FAILS,
                "removal": scene.release(name="held", state="absent", wait=True, timeout="1s") | FAILS,
            }
        )
        scene.kube("patch", "configmap/held", "--type=merge", "-p", '{"metadata": {"finalizers": null}}')

    @pytest.mark.parametrize(("name", "release"), [("wait", "a"), ("rollback", "a"), ("atomic", "b")])
    def test_the_message_gives_the_object_and_the_reason(self, ran, scene, name, release):
        message = ran[name]["msg"]
        assert message.startswith("Failure when executing Helm command. Exited 1.")
        cause = message.splitlines()[-1]
        assert cause.startswith(f"Deployment {scene.ns}/{release} is not ready: 0 of 1 ready")
        assert "container app: ErrImageNeverPull" in cause

    @pytest.mark.parametrize(("name", "release"), [("hook", "c"), ("atomic hook", "d")])
    def test_a_failed_hook_shows_its_log(self, ran, scene, name, release):
        cause, command, log = ran[name]["msg"].splitlines()[-3:]
        assert cause.startswith(f"Job {scene.ns}/{release}-migrate is not ready: BackoffLimitExceeded")
        assert command.startswith(f"Log: kubectl logs -n {scene.ns} {release}-migrate-")
        assert log == "  no such 42"

    def test_a_failure_is_changed_if_it_has_left_a_trace(self, ran):
        assert [ran[name]["changed"] for name in ("wait", "rollback", "removal", "atomic")] == [True, True, True, False]

    def test_atomic_had_removed_the_objects_by_then(self, ran, scene):
        assert not scene.kube.get("deployment", "b")

    def test_a_removal_names_the_finalizer(self, ran, scene):
        assert (
            f"ConfigMap {scene.ns}/held still exists, held by the finalizers example.test/hold" in ran["removal"]["msg"]
        )


class TestBrokenImageWithHelm3(BrokenImage):
    major = "3"


@pytest.mark.slow
class TestBrokenImageWithHelm4(BrokenImage):
    major = "4"
