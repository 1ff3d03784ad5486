"""Makes tasks from the scenarios and from each module's own spec.

Nulls, blank items and the empty targets of a write need no reference: tests/unit/test_empty_arguments.py has them.
"""

import copy
import functools
import hashlib
import importlib
import itertools
from dataclasses import dataclass, field

from tests.parity.scenarios import ADDED_OPTIONS, ADDED_TO_MODULE, CONNECTION_VALUES, SCENARIOS, TARGETS, VALUES

_OMITTED = object()
# What `default("")`, `default([])` and the like give. Playbooks rely on what the reference makes of these.
_EMPTY = {"empty": "", "empty_list": [], "empty_map": {}, "zero": 0}
_EMPTY_BY_TYPE = {
    "str": "empty",
    "path": "empty",
    "raw": "empty",
    "int": "zero",
    "dict": "empty_map",
    "list": "empty_list",
}
# With these a task would wait for minutes, or for ever.
_ENDLESS = {
    ("wait_timeout", "omitted"),
    ("delete_options.wait_timeout", "zero"),
}
_PAIRS_PER_SCENARIO = 2


@dataclass(frozen=True)
class Change:
    """`option` has dots for a suboption. `label` says what sort of value it gets."""

    option: str
    label: str
    value: object = field(compare=False)

    @property
    def is_empty(self):
        return self.label in _EMPTY


@dataclass(frozen=True)
class Task:
    id: str
    module: str
    scenario: str
    arguments: dict
    check: bool
    diff: bool

    def given(self, option):
        """A dot leads to a suboption."""
        return functools.reduce(lambda holder, name: (holder or {}).get(name), option.split("."), self.arguments)


def generate(seed):
    tasks = {}
    for module in VALUES:
        for task in _ModuleTasks(module, seed).all():
            tasks.setdefault(repr((module, task.arguments, task.check, task.diff)), task)
    return list(tasks.values())


def sample(tasks, seed):
    """Return about one in twelve of each module's tasks."""
    chosen = []
    for module in VALUES:
        own = sorted((task for task in tasks if task.module == module), key=lambda task: draw(seed, task.id))
        chosen += own[::12]
    return chosen


def draw(seed, *names):
    """Return a number that only these decide, so that a new option or scenario leaves the other tasks as they are."""
    return int(hashlib.sha256(repr((seed, names)).encode()).hexdigest(), 16)


class _ModuleTasks:
    def __init__(self, module, seed):
        self._module, self._seed = module, seed
        spec = importlib.import_module(f"ansible_collections.kubernetes.core.plugins.modules.{module}").SPEC
        added = ADDED_TO_MODULE.get(module, ())
        self._options = {name: option for name, option in _flattened(spec.options) if name not in added}
        self._values = {**CONNECTION_VALUES, **VALUES[module]}
        self._scenarios = [scenario for scenario in SCENARIOS if scenario.module == module]
        self._own = [option for option in self._options if option not in CONNECTION_VALUES]

    def all(self):
        for scenario in self._scenarios:
            yield self._task(scenario, check=False)
            yield self._task(scenario, check=True)
            yield from self._omitted_targets(scenario)
            yield from self._pairs(scenario)
        yield from self._each_option()
        yield from self._share_of_connection_options()

    def _each_option(self):
        for option in self._own:
            about = [one for one in self._scenarios if option.partition(".")[0] in one.about.split()]
            about = about or self._scenarios[:1]
            for scenario in about:
                for change in self._changes(scenario, option):
                    if change.is_empty and (scenario.wide or scenario is not about[0]):
                        continue
                    yield self._task(scenario, change, check=False)
                    if draw(self._seed, self._id(scenario, [change]), "check") % 10 == 0:
                        yield self._task(scenario, change, check=True)

    def _share_of_connection_options(self):
        """All modules have the same connection options, so each value is tried on one of them."""
        modules, scenario = list(VALUES), self._scenarios[0]
        for option in CONNECTION_VALUES:
            for change in self._changes(scenario, option):
                if modules[draw(self._seed, option, change.label) % len(modules)] == self._module:
                    yield self._task(scenario, change)

    def _omitted_targets(self, scenario):
        """Where a write could go too wide, leave out each part of its target, with and without the namespace."""
        if not scenario.wide:
            return
        everywhere = Change("namespace", "omitted", _OMITTED)
        for option in sorted(TARGETS.intersection(scenario.arguments)):
            change = Change(option, "omitted", _OMITTED)
            yield self._task(scenario, change, check=False)
            if option not in ("kind", "namespace"):
                yield self._task(scenario, change, everywhere, check=False)

    def _pairs(self, scenario):
        changes = [change for option in self._own for change in self._changes(scenario, option)]
        changes = [change for change in changes if not (change.is_empty or self._is_refused_by_ansible(change))]
        pairs = [
            (first, second)
            for first, second in itertools.combinations(changes, 2)
            if first.option.partition(".")[0] != second.option.partition(".")[0]
        ]
        pairs.sort(key=lambda pair: draw(self._seed, self._id(scenario, pair)))
        for pair in pairs[:_PAIRS_PER_SCENARIO]:
            yield self._task(scenario, *pair)

    def _is_refused_by_ansible(self, change):
        """Such a change would hide the other half of its pair."""
        return change.label == "omitted" and self._options[change.option].get("required")

    def _changes(self, scenario, option):
        spec = self._options[option]
        values = {"omitted": _OMITTED}
        empty = _EMPTY_BY_TYPE.get(spec.get("type", "str"))
        if empty and not spec.get("required") and (empty == "empty_list" or "choices" not in spec):
            values[empty] = _EMPTY[empty]
        values.update(self._ordinary_values(option))
        changes = [Change(option, label, value) for label, value in values.items() if (option, label) not in _ENDLESS]
        return [change for change in changes if self._changed(scenario.arguments, change) != scenario.arguments]

    def _ordinary_values(self, option):
        spec = self._options[option]
        if spec.get("type") == "bool":
            return {"true": True, "false": False}
        if "choices" in spec:
            return {choice: [choice] if spec["type"] == "list" else choice for choice in spec["choices"]}
        if option not in self._values:
            raise SystemExit(f"Give {self._module}'s {option} a value in scenarios.py, or list it in ADDED_OPTIONS.")
        return {f"value{number}": value for number, value in enumerate(self._values[option], start=1)}

    def _changed(self, arguments, change):
        """Return the arguments with the change. A suboption whose parent is not given gets an ordinary one."""
        changed = holder = copy.deepcopy(arguments)
        *parents, name = change.option.split(".")
        for depth, parent in enumerate(parents, start=1):
            if parent not in holder and change.value is _OMITTED:
                return changed
            holder = holder.setdefault(parent, copy.deepcopy(self._values[".".join(parents[:depth])][0]))
            if isinstance(holder, list):
                holder = holder[0]
        if change.value is _OMITTED:
            holder.pop(name, None)
        else:
            holder[name] = change.value
        return changed

    def _task(self, scenario, *changes, check=None):
        arguments = scenario.arguments
        for change in changes:
            arguments = self._changed(arguments, change)
        if arguments.get("wait", self._options.get("wait", {}).get("default")):
            arguments = {"wait_timeout": 2, "wait_sleep": 1, **arguments}
        name = self._id(scenario, changes)
        if check is None:
            check = draw(self._seed, name, "check") % 5 == 0
        diff = draw(self._seed, name, check, "diff") % 3 == 0
        return Task(name + (":check" if check else ""), self._module, scenario.name, arguments, check, diff)

    def _id(self, scenario, changes):
        return ":".join([f"{self._module}.{scenario.name}", *(f"{one.option}={one.label}" for one in changes)])


def _flattened(options, prefix=""):
    for name, spec in options.items():
        if prefix + name not in ADDED_OPTIONS:
            yield prefix + name, spec
            yield from _flattened(spec.get("options", {}), f"{prefix}{name}.")
