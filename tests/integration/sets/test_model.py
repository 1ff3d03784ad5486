"""Histories of the model test on the real API server, which must end each task as the stub does."""

import contextlib
import random

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.connection import Connection
from tests.support.seeds import seeds
from tests.support.sets.histories import Story
from tests.support.sets.servers import RealServer


@pytest.fixture
def compare(cluster, tmp_path):
    def connect(user):
        return Connection.of(
            {"kubeconfig": str(cluster.kubeconfig), "impersonate_user": user if user == "dev" else None}
        )

    def compare(seed):
        story = Story(seed)
        cut = random.Random(seed).choice(story.cuts() or [0])
        with contextlib.closing(RealServer(connect, lambda: str(tmp_path))) as server:
            assert story.play(cut, server) == story.play(cut), f"seed {seed}, cut {cut}"

    return compare


def test_one_history(compare):
    compare(0)


@seeds(60, in_test_slow=5)
def test_further_histories(compare, seed):
    compare(seed)
