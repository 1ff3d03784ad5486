"""Runs generated tasks on the reference and on this collection, and fails on a difference that no exception states."""

import argparse
import fnmatch
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devel import others, workspace
from tests.parity import lane, stand_ins
from tests.parity.cache import ReferenceCache
from tests.parity.generation import generate, sample
from tests.parity.verdict import ALL_EXCEPTIONS, judge

_SEED = 1
_MOST_LANES = 4
_SHOWN_DIFFERENCES = 12
_SHOWN_CHARACTERS = 400


def main():
    options = _parse_arguments()
    sys.path.insert(0, str(workspace.collections_path()))
    tasks = _chosen_tasks(options)
    if options.list:
        print("\n".join(task.id for task in tasks))
        return 0

    started = time.monotonic()
    observed = _observe(tasks, options)
    faults, explained, used = 0, 0, set()
    for task in tasks:
        verdict = judge(task, *observed[task.id])
        used.update(verdict.exceptions)
        faults += bool(verdict.faults)
        explained += bool(verdict.exceptions) and not verdict.faults
        if verdict.faults:
            _report(task, verdict)

    is_full_run = not options.patterns and not options.sample and options.seed == _SEED
    unused = [name for name in ALL_EXCEPTIONS if is_full_run and name not in used]
    for name in unused:
        print(f"UNUSED exception, which no task matches: {name}")
    print(
        f"{len(tasks)} tasks in {time.monotonic() - started:.0f} s: {len(tasks) - explained - faults} equal, "
        f"{explained} differ as stated, {faults} differ otherwise."
    )
    return 1 if faults or unused else 0


def _parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.parity", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="ID", help="run only these tasks; * matches any text")
    parser.add_argument("--list", action="store_true", help="print the tasks' ids and run nothing")
    parser.add_argument("--sample", action="store_true", help="run a few tasks of each module")
    parser.add_argument("--seed", type=int, default=_SEED, help="another seed gives other pairs of options")
    parser.add_argument("--cache", action="store_true", help="keep and reuse the reference's outcomes")
    parser.add_argument("--cold", action="store_true", help="start a new Python for each task of the reference")
    parser.add_argument("--collections", type=Path, help="a collections path to test in place of this checkout")
    return parser.parse_args()


def _chosen_tasks(options):
    tasks = generate(options.seed)
    if options.sample:
        tasks = sample(tasks, options.seed)
    for pattern in options.patterns:
        if not fnmatch.filter([task.id for task in tasks], pattern):
            sys.exit(f"No task matches {pattern}. --list shows the ids.")
    patterns = options.patterns or ["*"]
    return [task for task in tasks if any(fnmatch.fnmatch(task.id, pattern) for pattern in patterns)]


def _observe(tasks, options):
    """Return the reference's observation and ours, by the task's id."""
    cache = ReferenceCache(options.cache)
    collections = (options.collections or workspace.collections_path()).resolve()
    if not (collections / "ansible_collections/kubernetes/core").is_dir():
        sys.exit(f"{collections} has no ansible_collections/kubernetes/core.")
    of_reference = {task.id: cache.get(stand_ins.for_reference(task)) for task in tasks}
    of_ours = {}

    def run(share):
        with lane.opened() as running:
            unknown = [stand_ins.for_reference(task) for task in share if of_reference[task.id] is None]
            for task, observation in running.observe(unknown, others.reference(), warm=not options.cold):
                of_reference[task.id] = observation
                cache.put(task, observation)
            for task, observation in running.observe(list(map(stand_ins.for_us, share)), collections):
                of_ours[task.id] = observation

    lanes = min(len(os.sched_getaffinity(0)), _MOST_LANES, 1 + len(tasks) // 100)
    print(f"Running {len(tasks)} tasks on {lanes} cluster(s).", flush=True)
    with ThreadPoolExecutor(lanes) as threads:
        list(threads.map(run, [tasks[number::lanes] for number in range(lanes)]))
    return {task.id: (of_reference[task.id], of_ours[task.id]) for task in tasks}


def _report(task, verdict):
    print(f"\nDIFFERS {task.id}")
    print(f"  {task.module}: {json.dumps(task.arguments)}, check_mode: {task.check}, diff: {task.diff}")
    print(f"  reference: {_summary(verdict.reference)}\n  ours:      {_summary(verdict.ours)}")
    print(f"  exceptions: {', '.join(verdict.exceptions) or 'none'}")
    for difference in verdict.faults[:_SHOWN_DIFFERENCES]:
        print(f"  {difference.path}\n    - {_shortened(difference.expected)}\n    + {_shortened(difference.ours)}")
    if len(verdict.faults) > _SHOWN_DIFFERENCES:
        print(f"  and {len(verdict.faults) - _SHOWN_DIFFERENCES} more")


def _summary(outcome):
    status = "changed" if outcome.changed else "ok"
    if outcome.failed:
        status = f"failed with {_shortened(outcome.message)}"
    return f"{status}; touched {', '.join(outcome.after) or 'nothing'}"


def _shortened(value):
    text = json.dumps(value)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."


if __name__ == "__main__":
    sys.exit(main())
