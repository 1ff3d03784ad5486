"""The items of `helm_releases`, each turned into the options of one `helm` task, and which waits for which."""

from __future__ import annotations

import graphlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.errors import UnsupportedError

from ..._runtime.errors import CoreException
from ..._runtime.module import Params
from ..cli.connection import CONNECTION_OPTIONS
from ..task import SPEC

_NAMES = {alias: name for name, option in SPEC.options.items() for alias in option.get("aliases", ())}
# The options of the task itself that its items inherit. The action group's `module_defaults` set these.
_INHERITED = (*CONNECTION_OPTIONS, "remote_src", "diff_format")


@dataclass(frozen=True)
class Item:
    name: str
    namespace: str
    # The options that choose a cluster, by which two releases of one name can differ.
    cluster: str = field(repr=False)
    is_removal: bool
    needs: tuple[str, ...]
    # For the function of the `helm` module.
    arguments: dict[str, Any] = field(repr=False)

    @classmethod
    def of(cls, params: Params, number: int) -> Item:
        given = dict(params)
        needs = given.pop("needs", [])
        validated = ArgumentSpecValidator(SPEC.options, **SPEC.constraints).validate(given)
        problems = [
            f"helm has no option {', '.join(sorted(validated.unsupported_parameters))}"
            if isinstance(error, UnsupportedError)
            else error.msg
            for error in validated.errors.errors
        ]
        if not isinstance(needs, list) or not all(isinstance(need, str) for need in needs):
            problems.append("needs must be a list of names, each written as name or namespace/name")
        if problems:
            raise CoreException(f"Item {number} of releases ({given.get('release_name')}): {'; '.join(problems)}")
        arguments = validated.validated_parameters
        cluster = repr([arguments[option] for option in ("kubeconfig", "context", "host")])
        is_removal = arguments["release_state"] == "absent"
        return cls(
            arguments["release_name"], arguments["release_namespace"], cluster, is_removal, tuple(needs), arguments
        )

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def completed(task: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield each item with what it leaves out filled in, from `defaults` and then from the task's own options."""
    inherited = {name: value for name, value in _by_main_names(task).items() if name in _INHERITED}
    defaults, releases = task.get("defaults") or {}, task.get("releases") or []
    if not isinstance(releases, list) or not all(isinstance(options, Mapping) for options in (defaults, *releases)):
        raise CoreException("releases must be a list of dictionaries, and defaults a dictionary.")
    for item in releases:
        yield {**inherited, **_by_main_names(defaults), **_by_main_names(item)}


def _by_main_names(options: Mapping[str, Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for spelling, value in options.items():
        name = _NAMES.get(spelling, spelling)
        if value is not None and named.setdefault(name, value) != value:
            raise CoreException(f"{name} is given twice, the second time as {spelling}. Leave out one of them.")
    return named


def predecessors(items: Sequence[Item]) -> dict[int, set[int]]:
    """Return, by position in the list, the releases that must have succeeded before each one starts."""
    positions: dict[str, list[int]] = {}
    for position, item in enumerate(items):
        if any(items[other].cluster == item.cluster for other in positions.get(str(item), ())):
            raise CoreException(f"The release {item} is listed twice. Leave out one of them.")
        for name in (item.name, str(item)):
            positions.setdefault(name, []).append(position)
    before: dict[int, set[int]] = {position: set() for position in range(len(items))}
    for position, item in enumerate(items):
        for need in item.needs:
            needed = _meant(item, need, {other: items[other] for other in positions.get(need, ())})
            if not items[needed].is_removal:
                before[position].add(needed)
            elif item.is_removal:
                before[needed].add(position)
            else:
                raise CoreException(f"{item} needs {items[needed]}, which the task removes.")
    try:
        graphlib.TopologicalSorter(before).prepare()
    except graphlib.CycleError as error:
        cycle = ", ".join(str(items[position]) for position in error.args[1])
        raise CoreException(f"The needs of these releases form a cycle: {cycle}") from None
    return before


def _meant(item: Item, need: str, candidates: dict[int, Item]) -> int:
    """A name that several releases have means the one in the item's own cluster and namespace."""
    if not candidates:
        raise CoreException(f"{item} needs {need}, which is not among the releases.")
    in_cluster = [position for position, other in candidates.items() if other.cluster == item.cluster]
    in_namespace = [position for position in in_cluster if candidates[position].namespace == item.namespace]
    meant = in_namespace or in_cluster or list(candidates)
    if len(meant) > 1:
        found = ", ".join(str(candidates[position]) for position in meant)
        raise CoreException(f"{item} needs {need}, which could be any of {found}. Write namespace/name.")
    return meant[0]
