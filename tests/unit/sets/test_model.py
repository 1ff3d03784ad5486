"""The five statements of docs/sets.md, on generated histories. tests/integration/sets plays some on a real server."""

import itertools

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._apply.prune import (
    filters,
    guard,
    ownership,
    record,
    removal,
    run,
    store,
    surroundings,
)
from tests.support.seeds import seeds
from tests.support.sets.histories import Story, histories
from tests.support.sets.world import Violation


def nothing(*arguments):
    return None


def as_read(guard, ref, live):
    return live


def announcing_everything(guard, first):
    return dict.fromkeys(guard.listing.refs, record.Event.ANNOUNCE)


def forgetting(removal, found, wait):
    removal._outcome.events[record.Member.at(found.ref)] = record.Event.LEAVE


# For each fault, the statements that it breaks, and what brings it back.
FAULTS = {
    "a forbidden member is recorded": ({3}, [(guard.WriteGuard, "_announcements", announcing_everything)]),
    "a terminating member is forgotten": ({1, 5}, [(removal.Removal, "_await", forgetting)]),
    "another set's object is deleted": (
        {2},
        [(guard.WriteGuard, "take_over", as_read), (ownership.OtherSets, "that_lists", nothing)],
    ),
    "a late request is carried out": ({2}, [(run, "fence_members", nothing)]),
    "an overtaken run goes on": ({1, 2, 5}, [(store.RecordStore, "_refuse_if_overtaken", nothing)]),
    "data goes with its owner": ({4}, [(surroundings.Surroundings, "protected_dependent", nothing)]),
    "marks are ignored": ({4}, [(filters, "_has_mark", nothing)]),
    "pods outlive the task": ({5}, [(removal, "_has_pods", nothing)]),
}


def one_cut_of_each_story():
    for story in map(Story, itertools.count()):
        cuts = story.cuts()
        yield story, cuts[story.seed % len(cuts)] if cuts else 0


def test_a_sample_of_histories():
    for story, cut in itertools.islice(one_cut_of_each_story(), 120):
        story.play(cut)


@seeds(20)
def test_a_cut_at_every_request(seed):
    for story, cut in itertools.islice(histories(1000 * seed), 500):
        story.play(cut)


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_is_put_back_is_found(monkeypatch, fault):
    statements, replacements = FAULTS[fault]
    for replacement in replacements:
        monkeypatch.setattr(*replacement)
    with pytest.raises(Violation) as found:
        for story, cut in itertools.islice(one_cut_of_each_story(), 800):
            story.play(cut)
    print(str(found.value).splitlines()[-1])
    assert found.value.statement in statements
