import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.stored import History

UNINSTALLED = ("superseded", "Uninstallation complete")
FAILED = ("failed", "Release failed")
GOOD = ("superseded", "Install complete")


@pytest.mark.parametrize(
    ("rows", "first", "is_unfinished"),
    [
        ([("pending-install", "")], 1, True),
        ([FAILED, FAILED], 1, True),
        ([GOOD, UNINSTALLED, FAILED], 1, True),
        ([("deployed", ""), FAILED], 1, False),
        # A rollback that fails leaves no revision in the state deployed.
        ([GOOD, GOOD, FAILED], 1, False),
        ([FAILED, FAILED], 7, False),
    ],
)
def test_an_unfinished_install(rows, first, is_unfinished):
    history = [{"revision": n, "status": status, "description": text} for n, (status, text) in enumerate(rows, first)]
    assert History(history).is_unfinished_install is is_unfinished
