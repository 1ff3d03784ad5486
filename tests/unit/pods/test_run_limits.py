"""What takes a registry, or minutes of waiting, on a real cluster."""

import types

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import NetworkError
from ansible_collections.kubernetes.core.plugins.module_utils._pods.run import limits as module
from ansible_collections.kubernetes.core.plugins.module_utils._pods.run.limits import GivenUp, Limits


@pytest.fixture
def clock(monkeypatch):
    clock = types.SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(module, "time", clock)
    return clock


def waiting(reason, message=""):
    return [{"name": "app", "state": {"waiting": {"reason": reason, "message": message}}}]


def test_an_image_that_the_registry_lacks_fails_at_once(clock):
    with pytest.raises(GivenUp, match="ErrImagePull"):
        Limits(None, 120).check_start(waiting("ErrImagePull", "example.test/shop:9: not found"), True)


def test_a_pull_that_recovers_is_forgiven_and_one_that_keeps_failing_is_not(clock):
    limits = Limits(None, 120)
    for clock.now, reason in (
        (1, "ErrImagePull"),
        (11, "ContainerCreating"),
        (20, "ErrImagePull"),
        (34, "ErrImagePull"),
    ):
        limits.check_start(waiting(reason, "timeout"), True)
    clock.now = 35
    with pytest.raises(GivenUp, match="cannot start"):
        limits.check_start(waiting("ImagePullBackOff"), True)


def test_time_in_which_a_container_runs_does_not_count_against_the_start(clock):
    limits = Limits(None, 120)
    for clock.now, nothing_runs in ((100, True), (110, False), (5000, True), (5119, True)):
        limits.check_start([], nothing_runs)
    clock.now = 5120
    with pytest.raises(GivenUp, match="start_timeout"):
        limits.check_start([], True)


def test_only_an_unbroken_outage_of_two_minutes_ends_the_wait(clock):
    limits, down = Limits(None, 120), NetworkError("down")
    for clock.now, trouble in ((0, down), (100, None), (130, down), (249, down)):
        limits.check_server(trouble)
    clock.now = 250
    with pytest.raises(NetworkError):
        limits.check_server(down)
