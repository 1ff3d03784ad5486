"""Divides the seeds of a long generated test between make test-slow and make test-seeds."""

import pytest


def seeds(count, in_test_slow=1):
    """Return a decorator that gives a test the argument `seed`, from 1 to `count`."""
    further = [pytest.mark.slow, pytest.mark.further_seed]
    values = [
        pytest.param(seed, marks=pytest.mark.slow if seed <= in_test_slow else further) for seed in range(1, count + 1)
    ]
    return pytest.mark.parametrize("seed", values, ids="seed{}".format)
