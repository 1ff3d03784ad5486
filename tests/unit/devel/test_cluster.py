import pytest

from devel import cluster


def test_a_shared_cluster_that_has_ended_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv(cluster.SHARED, str(tmp_path))
    with pytest.raises(RuntimeError, match="has ended"), cluster.shared_or_new():
        pass
