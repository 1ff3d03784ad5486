"""The options `patches` and `test`."""

import json

import pytest
import yaml

from tests.integration.helm.helpers import changes, config_map, every_helm, hook, mainly_helm_4, write_chart
from tests.support import objects
from tests.support.playbook import CHECK, DIFF, FAILS

TARGET = {"kind": "ConfigMap", "name": "a"}


def coloured(colour, **target):
    return [
        {"target": {**TARGET, **target}, "patch": {"data": {"colour": colour}}},
        {"target": {"kind": "ConfigMap"}, "patch": [{"op": "remove", "path": "/data/unwanted"}]},
    ]


@every_helm
def test_patches_are_inputs_like_values(run, play, release, demo, kube):
    files = {
        "templates/main.yaml": config_map(colour='"plain"', unwanted='"1"', noise="randAlpha 9"),
        "templates/hook.yaml": config_map("-hook", hook("post-install"), unwanted='"1"'),
    }
    write_chart(demo, files)
    ran = run(
        mistyped=release(patches=coloured("red", name="b")) | CHECK | FAILS,
        install=release(patches=coloured("red")),
        again=release(patches=coloured("red")),
        plan=release(patches=coloured("y")) | CHECK | DIFF,
        refused=release(patches=coloured("y", name="a-hook")) | FAILS,
        edit=release(patches=coloured("y")),
    )
    assert changes(ran) == {"install", "plan", "edit"}
    assert ran.mistyped["msg"].startswith("The patch for kind ConfigMap, name b matches no object.")
    assert "name a-hook matches no object" in ran.refused["msg"]
    assert "colour: 'y'" in ran.plan["diff"]["prepared"]
    assert (ran.edit["reason"], ran.edit["status"]["revision"]) == ("The patches have changed.", "2")
    data = kube.get("configmap", "a")["data"]
    assert (data["colour"], sorted(data)) == ("y", ["colour", "noise"])
    assert kube.get("configmap", "a-hook")["data"] == {"unwanted": "1"}
    assert play.one(release())["changed"]
    assert kube.get("configmap", "a")["data"]["colour"] == "plain"


@pytest.mark.pods
@mainly_helm_4
def test_a_failed_test_fails_every_task_until_it_passes(run, release, demo, kube):
    pod = objects.pod(
        "check", restartPolicy="Never", containers=[objects.container(script="exit {{ .Values.status }}")]
    )
    pod["metadata"]["annotations"] = {"helm.sh/hook": "test"}
    write_chart(demo, {"templates/test.yaml": yaml.safe_dump(pod, width=1000)})
    bad, good = (release(test=True, timeout="90s", values={"status": status}) for status in (3, 0))
    ran = run(failed=bad | FAILS, check=bad | CHECK, retried=bad | FAILS, mended=good, again=good)
    assert changes(ran) == {"failed", "check", "retried", "mended"}
    for result in (ran.failed, ran.retried):
        assert "its tests did not pass: Pod check is Failed." in result["msg"], json.dumps(result)
    assert ran.again["status"]["revision"] == "2"
    assert kube.get("pod", "check")["status"]["phase"] == "Succeeded"
