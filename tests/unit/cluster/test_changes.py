import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.changes import ChangeSet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.change import Change
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import CONFIG_MAPS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DiffStyle
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.stub_api import stored

REF = Ref(CONFIG_MAPS, "ns", "c")
EDIT = Change(REF, "update", stored(1, data={"a": "1"}), stored(2, data={"a": "2"}))
NO_EDIT = Change(REF, "update", stored(1), stored(1))
JSON = DiffStyle()


@pytest.mark.parametrize(
    ("change", "hidden", "changed"),
    [
        (EDIT, (), True),
        (EDIT, ("data",), False),
        (NO_EDIT, (), False),
        (Change(REF, "update", stored(1), stored(2)), (), False),
        (Change(REF, "create", {}, stored(1)), (), True),
        (Change(REF, "delete", stored(1), {"kind": "Status"}), (), True),
        (Change(REF, "delete", {}, {}), (), False),
    ],
)
def test_what_counts_as_changed(change, hidden, changed):
    assert ChangeSet(hidden_fields=hidden, changes=[change]).outcome() == {"changed": changed}


def test_the_diff_of_one_object_stands_alone():
    assert ChangeSet(JSON, single=True, changes=[EDIT]).outcome()["diff"]["after"]["data"] == {"a": "2"}


def test_the_diff_of_several_names_those_that_changed():
    diffs = ChangeSet(JSON, changes=[NO_EDIT, EDIT]).outcome()["diff"]
    assert [diff["before_header"] for diff in diffs] == ["ConfigMap ns/c"]


def test_a_failure_reports_the_writes_before_it():
    changes = ChangeSet(JSON)

    def write_and_fail():
        with changes.reported_in({"resources": ["c"]}):
            changes.add(EDIT)
            raise CoreException("refused", reason="Forbidden")

    with pytest.raises(CoreException) as failure:
        write_and_fail()
    assert failure.value.fields == {"resources": ["c"], "reason": "Forbidden", **changes.outcome(), "changed": True}
