import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.binary import Call
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.versions import is_at_least


@pytest.mark.parametrize(
    ("version", "minimum", "expected"),
    [("3.9.4", "3.10.0", False), ("4.0.0-rc.1", "4.0.0", True), ("3.19", "3.19.0", True), ("v3.14.0", "3.14.0", True)],
)
def test_versions_compare_by_number(version, minimum, expected):
    assert is_at_least(version, minimum) is expected


def test_the_progress_of_a_download_is_skipped():
    progress = "Pulled: r/c:1_b\nDigest: sha256:0\nr/c:1_b contains an underscore.\n\none\ntwo\nthree\nfour\n"
    assert Call("", stdout=progress + "---\nPulled: text\n").output == "---\nPulled: text\n"
    assert Call("", stdout="---\nPulled: text\n").output == "---\nPulled: text\n"
