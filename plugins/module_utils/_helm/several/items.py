"""The items of `helm_releases`, each turned into the options of one `helm` task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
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
