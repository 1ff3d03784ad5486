"""Lets the tests of one class share a playbook run, so that each can make a single claim about it."""

import pytest

from tests.support.stage import open_stage


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # Spread over several workers, the tests would repeat the run in each.
    for item in items:
        if item.cls and "stage" in item.fixturenames and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(f"{item.path.stem}-{item.cls.__name__}"))


@pytest.fixture(scope="class")
def stage(request, cluster, tmp_path_factory, unavailable):
    if request.node.get_closest_marker("pods") and cluster.why_no_pods:
        unavailable(f"needs running pods: {cluster.why_no_pods}")
    with open_stage(cluster, tmp_path_factory.mktemp("stage"), fast_path=getattr(request, "param", True)) as opened:
        yield opened
