import random
import string
import uuid

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._apply.options import SetName, TaskOptions
from ansible_collections.kubernetes.core.plugins.module_utils._apply.prune import inventory
from ansible_collections.kubernetes.core.plugins.module_utils._apply.prune.applyset import ApplySet
from ansible_collections.kubernetes.core.plugins.module_utils._apply.prune.inventory import PART_OF, Member, Record
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import SECRETS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.stub_api import stored, stub_api

PARENT = Ref(SECRETS, "ns", "set")
LEFTOVER = Member("ConfigMap", "ns", "c")
THIS_RUN = inventory.run_digest([])


def record(uid, latest_run=THIS_RUN, version="1"):
    secret = inventory.encode(PARENT, Record({LEFTOVER: uid}, latest_run))
    secret["metadata"]["resourceVersion"] = version
    return secret


def member(version, label=None, manager="OpenAPI-Generator"):
    managed = [{"manager": manager, "fieldsV1": {"f:metadata": {"f:labels": {f"f:{PART_OF}": {}}}}}]
    return stored(version, metadata={"labels": {PART_OF: label or inventory.set_id(PARENT)}, "managedFields": managed})


def deletions(uid, *answers):
    """Prune a set whose only recorded member has left it. Return the preconditions of each DELETE."""
    api = stub_api(record(uid), record(uid), record(uid), *answers)
    list(ApplySet(api, SetName("set", "ns"), [], TaskOptions.of({}, None)).prune([]))
    assert api.transport.answers == []
    return [request.body["preconditions"] for request in api.transport.requests if request.method == "DELETE"]


def test_a_member_is_deleted_by_uid_and_version():
    assert deletions("uid-c", member(5), record("uid-c"), {}) == [{"uid": "uid-c", "resourceVersion": "5"}]


def test_a_namesake_is_not_deleted():
    assert deletions("uid-of-another", member(5)) == []


def test_a_member_of_an_interrupted_run_is_deleted_if_we_labelled_it():
    assert len(deletions("", member(5), record(""), {})) == 1


def test_it_is_not_if_somebody_else_did():
    assert deletions("", member(5, manager="kubectl-expose")) == []


def test_a_member_that_changes_meanwhile_is_checked_again():
    sent = deletions("uid-c", member(5), record("uid-c"), 409, member(6), {})
    assert [preconditions["resourceVersion"] for preconditions in sent] == ["5", "6"]


def test_a_member_that_moves_to_another_set_meanwhile_is_left():
    assert len(deletions("uid-c", member(5), record("uid-c"), 409, member(6, label="another"))) == 1


def test_a_run_that_is_overtaken_just_before_a_deletion_stops():
    later = record("uid-c", latest_run="later", version="2")
    assert deletions("uid-c", member(5), later, later, later) == []


def test_a_damaged_inventory_is_refused():
    with pytest.raises(CoreException, match="inventory is damaged"):
        inventory.decode(PARENT, {**record(""), "data": {"inventory": "AAAA"}})


@pytest.mark.parametrize(("count", "name_length"), [(5000, 253), (25000, 10)])
def test_what_the_size_check_accepts_fits_a_secret(count, name_length):
    chance = random.Random(0)
    names = ("".join(chance.choices(string.ascii_lowercase + string.digits, k=name_length)) for _ in range(count))
    members = {
        Member("ConfigMap", "ns", name): str(uuid.UUID(int=chance.getrandbits(128), version=4)) for name in names
    }
    inventory.check_size(PARENT, set(members))
    assert len(inventory.encode(PARENT, Record(members))["data"]["inventory"]) * 3 / 4 <= 2**20
