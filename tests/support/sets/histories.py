"""Seeded histories of two sets. A seed gives a story, in which one run is disturbed at each of its requests in turn."""

import contextlib
import itertools
import random
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

from ansible_collections.kubernetes.core.plugins.module_utils._apply.prune import removal
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client import conflicts
from tests.support.sets.servers import StubServer
from tests.support.sets.world import FAULTS, Killed, Run, Task, Violation, World

SETS = ("one", "two")
_WAYS = [
    {"apply": True},
    {"apply": True},
    {"apply": True, "server_side_apply": {"field_manager": "me", "force_conflicts": True}},
    {},
    {"force": True},
]
_EVENTS = ("hold", "release", "mark", "remove", "restore", "restore", "create_by_hand", "give_claim", "give_slow_pod")


@contextlib.contextmanager
def without_pauses():
    no_sleep = SimpleNamespace(sleep=lambda seconds: None)
    with mock.patch.object(conflicts, "time", no_sleep), mock.patch.object(removal, "_LAST_LOOK_SECONDS", 0):
        yield


class Story:
    def __init__(self, seed):
        self.seed = seed
        self._chance = chance = random.Random(seed)
        self._way = chance.choice(_WAYS)
        self._users = chance.choice([["admin"], ["admin"], ["dev"], ["admin", "dev"]])
        # A replacement would take the cluster's own fields off a claim or a workload.
        self._names = ["a", "b", "c", "frozen", *([] if "force" in self._way else ["web", "claim"])]
        self._tasks = []
        self._before = [self._task("one"), *(self._step() for _ in range(chance.randrange(1, 5)))]
        self._victim = replace(self._task(chance.choice(["one", "one", "two"])), check=False)
        rivals = [self._victim, chance.choice(self._tasks), self._before[0], *map(self._task, ("one", *SETS))]
        self._rivals = [replace(rival, check=False) for rival in rivals]
        self._after = [self._step() for _ in range(chance.randrange(2))]
        self._last = [self._good_task(name) for name in SETS]

    @without_pauses()
    def cuts(self):
        world = World(StubServer())
        self._take(world, self._before)
        return range(world.run(self._victim).requests)

    def play(self, cut, server=None):
        """Return how each task has ended, or raise a Violation."""
        world = World(server or StubServer())
        try:
            with without_pauses():
                self._take(world, self._before)
                self._disturb(world, cut)
                self._take(world, self._after)
                self._converge(world)
        except Violation as violation:
            violation.args = ("\n".join([*world.log, f"seed {self.seed}, cut {cut}: {violation}"]),)
            raise
        return world.outcomes

    def _step(self):
        chance = self._chance
        if chance.random() < 0.5:
            return self._task(chance.choice(SETS))
        return chance.choice(_EVENTS), chance.choice(list(self._tasks[0].documents))

    def _good_task(self, name):
        chance = self._chance
        documents = {one: chance.choice("112") for one in chance.sample(self._names, chance.randrange(1, 5))}
        return Task(name, documents, self._users[-1], wait=True, options={**self._way, "recreate": True})

    def _task(self, name):
        chance = self._chance
        task = self._good_task(name)
        task = replace(task, user=chance.choice(self._users), purge=chance.random() < 0.2, wait=chance.random() < 0.5)
        # The first two are mistakes only for dev.
        for mistake in ("far", "role", "a/b"):
            if chance.random() < (0.15 if self._tasks else 0.05):
                task.documents[mistake] = "1"
        variants = [
            {"documents": None},
            {"documents": None},
            {"documents": None},
            {"check": True},
            {"blocked": chance.choice(self._names)},
            {"options": {**task.options, "continue_on_error": True}},
            {"options": {**task.options, "ignore_fields": ["metadata.labels"]}},
            {"options": {**self._way, "force": False, "create_only": True}},
        ]
        if self._tasks and chance.random() < 0.5:
            task = replace(task, **chance.choice(variants))
        self._tasks.append(task)
        return task

    def _take(self, world, steps):
        for step in steps:
            if isinstance(step, Task):
                world.run(step)
            elif "/" not in step[1]:
                getattr(world, step[0])(step[1])

    def _disturb(self, world, cut):
        chance = random.Random(f"{self.seed} {cut}")
        victim = Run(world, self._victim).advance(cut)
        if chance.random() < 0.4:
            victim.advance(fault=chance.choice(list(FAULTS)))
            return
        rival = Run(world, chance.choice(self._rivals))
        victim.overlapped, rival.overlapped = [rival], [victim]
        for _turn in range(chance.choice([0, 0, 1, 4])):
            rival.advance(chance.randrange(1, 12))
            victim.advance(chance.randrange(1, 4))
        rival.advance()
        victim.advance(fault=chance.choice([None, None, "killed after"]))
        # The documented limit: the request of a dead run can arrive after an uninstall has deleted the record.
        if isinstance(victim.error, Killed) and victim.meets_uninstall:
            for key in victim.late - world.recorded(victim.task.set):
                world.remove("role" if key[0] == "ClusterRole" else key[2])
        world.check_records()

    def _converge(self, world):
        world.release()
        for task in self._last:
            # Recreating it would delete its claim, which is refused.
            if "frozen" in task.documents and world.get("frozen") and world.holds_data(world.key("frozen")):
                world.remove("owned")
            run = _succeeding(world, task)
            others = world.recorded(SETS[task.set == "one"])
            for key in world.members(task.set) - run.listed.keys():
                is_out_of_reach = task.user == "dev" and key[1] != world.server.home
                if not (world.is_marked(key) or world.holds_data(key) or key in others or is_out_of_reach):
                    raise Violation(3, f"{key} is kept without a reason")
            if "force" not in self._way and _succeeding(world, task).result["changed"]:
                raise Violation(3, "the second run is changed")
        for name in (*SETS, "one"):
            _succeeding(world, Task(name, None, self._users[0], purge=True, wait=True))
        for name in SETS:
            marked = {key for key in world.members(name) if world.is_marked(key)}
            has_record = ("Secret", world.server.home, name) in world.objects
            if world.members(name) != marked or has_record != bool(marked):
                raise Violation(3, f"the uninstall has left {world.members(name)} and {world.recorded(name)}")


def _succeeding(world, task):
    run = world.run(task)
    if not run.succeeded:
        raise Violation(3, f"a task with good input fails: {run.error}")
    return run


def histories(first_seed):
    """Yield stories and cuts without end."""
    for story in map(Story, itertools.count(first_seed)):
        yield from ((story, cut) for cut in story.cuts())
