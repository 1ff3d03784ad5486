import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._pods.run.job import _failed_containers


@pytest.mark.parametrize(("policy", "expected"), [(None, ["init"]), ("Never", ["init"]), ("Always", [])])
def test_only_a_sidecars_exit_code_is_ignored(policy, expected):
    pod = {
        "spec": {"initContainers": [{"name": "init", "restartPolicy": policy}]},
        "status": {"initContainerStatuses": [{"name": "init", "state": {"terminated": {"exitCode": 3}}}]},
    }
    assert _failed_containers(pod) == expected
