import random
import string

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._apply.prune import inventory
from ansible_collections.kubernetes.core.plugins.module_utils._apply.prune.record import (
    LATE_WRITE_SECONDS,
    Event,
    Member,
    Phase,
    Record,
    RunId,
    State,
)
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import SECRETS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException

PARENT = Ref(SECRETS, "ns", "set")
MEMBER = Member("ConfigMap", "ns", "c")


@pytest.mark.parametrize(
    ("opened", "seconds_later", "state"), [(1, 0, None), (2, 0, State.DEPARTED), (2, LATE_WRITE_SECONDS, None)]
)
def test_a_member_is_remembered_while_a_request_may_still_create_it(opened, seconds_later, state):
    record = Record({MEMBER: State.ANNOUNCED})
    for number in range(opened):
        record = record.opened(RunId(number), 0)
    assert record.after({MEMBER: Event.LEAVE}, seconds_later).members.get(MEMBER) is state


def test_a_record_reads_as_it_was_written():
    members = {MEMBER._replace(name=state.value): state for state in State}
    record = Record(members, RunId(7, "digest"), Phase.CONTESTED, 12)
    assert inventory.decode(PARENT, inventory.encode(PARENT, record)) == record


@pytest.mark.parametrize("key", ["inventory", "run"])
def test_a_damaged_record_is_refused(key):
    secret = inventory.encode(PARENT, Record())
    secret["data"][key] = "AAAA"
    with pytest.raises(CoreException, match="inventory is damaged"):
        inventory.decode(PARENT, secret)


@pytest.mark.parametrize(("count", "name_length"), [(5000, 253), (25000, 10)])
def test_what_the_size_check_accepts_fits_a_secret(count, name_length):
    chance = random.Random(0)
    names = ("".join(chance.choices(string.ascii_lowercase + string.digits, k=name_length)) for _ in range(count))
    members = {Member("ConfigMap", "ns", name): chance.choice(list(State)) for name in names}
    inventory.check_size(PARENT, members)
    assert len(inventory.encode(PARENT, Record(members))["data"]["inventory"]) * 3 / 4 <= 2**20
