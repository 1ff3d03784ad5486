import pytest
from hypothesis import given, strategies

from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli import durations
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException


@pytest.mark.parametrize(("text", "seconds"), [("15m", 900), ("1h30m", 5400), ("1.5s", 1.5), ("500ms", 0.5), ("0", 0)])
def test_a_duration_is_read_as_helm_reads_it(text, seconds):
    assert durations.seconds_in(text, "timeout") == seconds


@pytest.mark.parametrize("text", ["", "15", "-1m", "1d", "15 m", "m", "15min"])
def test_anything_else_is_refused(text):
    with pytest.raises(CoreException, match="timeout must be a duration"):
        durations.seconds_in(text, "timeout")


@given(strategies.integers(0, 10**7))
def test_a_printed_duration_reads_back(seconds):
    assert durations.seconds_in(durations.as_duration(seconds), "timeout") == seconds


@pytest.mark.parametrize("text", ["1970-01-01 00:01:00.5 +0000 UTC", "1970-01-01 05:31:00.500000000 +0530 +0530"])
def test_the_time_of_a_release_counts_its_zone(text):
    assert durations.timestamp_of(text) == 60.5
