"""Takes the releases of a task through their order, several at a time, to one result."""

from __future__ import annotations

import collections
import graphlib
import textwrap
from collections.abc import Sequence
from typing import Any

from ..._runtime.errors import CoreException
from ..._runtime.module import Module, Result
from .items import Item, predecessors
from .processes import Processes


def run_all(module: Module, items: Sequence[Item], concurrency: int) -> Result:
    results = _results(module, items, concurrency)
    diffs = {n: diff for n in range(len(items)) if (diff := results[n].pop("diff", None))}
    entries = [{"name": item.name, "namespace": item.namespace, **results[n]} for n, item in enumerate(items)]
    result: Result = {"changed": any(entry["changed"] for entry in entries), "releases": entries}
    if diffs:
        result["diff"] = _one_diff([(items[position], diff) for position, diff in diffs.items()])
    problems = [
        f"{item}: {' '.join(entry['msg'].split())}" for item, entry in zip(items, entries) if not _has_succeeded(entry)
    ]
    if problems:
        result["releases"] = [_brief(entry) if _has_succeeded(entry) else entry for entry in entries]
        headline = f"{len(problems)} of {len(items)} releases did not reach their state."
        raise CoreException("\n".join([headline, *problems]), **result)
    return result


def _results(module: Module, items: Sequence[Item], concurrency: int) -> dict[int, Result]:
    before = predecessors(items)
    order = graphlib.TopologicalSorter(before)
    order.prepare()
    results: dict[int, Result] = {}
    ready: collections.deque[int] = collections.deque()
    with Processes(module) as running:
        while order.is_active():
            ready.extend(sorted(order.get_ready()))
            if not ready or len(running) == concurrency:
                position, result = running.next_result()
                results[position] = result
                order.done(position)
                continue
            position = ready.popleft()
            if unmet := [str(items[other]) for other in sorted(before[position]) if not _has_succeeded(results[other])]:
                message = f"Skipped, because it comes after {', '.join(unmet)}."
                results[position] = {"changed": False, "skipped": True, "msg": message}
                order.done(position)
            else:
                running.start(position, items[position])
    return results


def _one_diff(diffs: list[tuple[Item, Any]]) -> Result | list[Result]:
    """Put the summaries of all plans before their details. Other formats list one entry for each object."""
    summaries, details, entries = [], [], []
    for item, diff in diffs:
        if isinstance(diff, list):
            entries += diff
            continue
        summary, _blank, rest = diff["prepared"].partition("\n\n")
        summaries.append(f"Release {item}:\n{textwrap.indent(summary.rstrip(), '  ')}\n")
        if rest:
            details.append(f"\nIn the release {item}:\n\n{rest}")
    plan = {"prepared": "".join([*summaries, *details])}
    if not entries:
        return plan
    return [plan, *entries] if summaries else entries


def _has_succeeded(result: Result) -> bool:
    return not (result.get("failed") or result.get("skipped"))


def _brief(entry: Result) -> Result:
    """Ansible prints the whole result of a failed task."""
    return {key: entry[key] for key in ("name", "namespace", "changed", "reason") if key in entry}
