import math

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._nodes.drain import Drain, PodClass, classify_pod
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.modules.k8s_drain import SPEC

CONTROLLED = {"ownerReferences": [{"kind": "ReplicaSet", "controller": True}]}
DAEMON = {"ownerReferences": [{"kind": "DaemonSet", "controller": True}]}
SCRATCH = {"volumes": [{"name": "scratch", "emptyDir": {}}]}


def drain(selectors=None, strict=True, **given):
    defaults = {name: option.get("default") for name, option in SPEC.options["delete_options"]["options"].items()}
    return Drain.of({"pod_selectors": selectors, "wait_strict": strict, "delete_options": {**defaults, **given}})


@pytest.mark.parametrize(
    ("strict", "timeout", "seconds"),
    [(True, None, 120), (False, None, None), (True, 5, 5), (False, 5, 5), (True, 0, math.inf), (False, 0, math.inf)],
)
def test_how_long_a_drain_waits(strict, timeout, seconds):
    wait = drain(strict=strict, wait_timeout=timeout).wait
    assert (wait.timeout if wait.enabled else None) == seconds


@pytest.mark.parametrize(("given", "sent"), [(None, None), (-1, None), (0, 0), (30, 30)])
def test_the_grace_period(given, sent):
    assert drain(terminate_grace_period=given).grace_period == sent


@pytest.mark.parametrize("selectors", [[""], [None], ["app=web", " "], ["a b"]])
def test_a_blank_or_malformed_selector_is_refused(selectors):
    with pytest.raises(CoreException, match=r"^pod_selectors"):
        drain(selectors)


@pytest.mark.parametrize(
    ("pod", "options", "expected"),
    [
        ({"metadata": CONTROLLED}, {}, PodClass.REMOVE),
        ({"metadata": {"annotations": {"kubernetes.io/config.mirror": "x"}}}, {"force": True}, PodClass.MIRROR),
        ({"status": {"phase": "Failed"}, "spec": SCRATCH}, {}, PodClass.REMOVE),
        ({"metadata": DAEMON}, {"force": True}, PodClass.DAEMON_SET),
        ({"metadata": DAEMON, "spec": SCRATCH}, {"ignore_daemonsets": True}, PodClass.IGNORE),
        ({"metadata": CONTROLLED, "spec": SCRATCH}, {}, PodClass.LOCAL_STORAGE),
        ({"spec": SCRATCH}, {"delete_emptydir_data": True}, PodClass.UNMANAGED),
        ({"metadata": {"ownerReferences": [{"kind": "ConfigMap"}]}}, {}, PodClass.UNMANAGED),
        ({}, {"force": True}, PodClass.REMOVE),
    ],
)
def test_what_a_drain_does_with_a_pod(pod, options, expected):
    assert classify_pod(pod, drain(**options)) is expected
