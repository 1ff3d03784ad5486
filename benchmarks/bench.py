"""Times whole processes, in turn, and counts their requests."""

from __future__ import annotations

import json
import re
import statistics
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from devel import others, programs, workspace
from devel.cluster import Cluster

from .meter import metered

# A run of more seconds than this evens out its own noise.
LONGEST_REPEATED = 12


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    requests: float


@dataclass(frozen=True)
class Contestant:
    argv: list[str]
    environment: Mapping[str, str]

    def on(self, collections: Path) -> Contestant:
        return Contestant(self.argv, {**self.environment, "ANSIBLE_COLLECTIONS_PATH": str(collections)})


@dataclass(frozen=True)
class Row:
    title: str
    ours: Cost
    reference: Cost | None = None
    peer: Cost | None = None
    peer_name: str = ""


class Bench:
    def __init__(self, cluster: Cluster, directory: Path, runs: int, earlier: str | None) -> None:
        self.cluster, self.directory, self.runs = cluster, directory, runs
        self.earlier = earlier and others.at_commit(earlier, directory / "earlier")
        self.kubeconfig = cluster.directory / "counted.kubeconfig"
        tools = programs.kubernetes(), programs.helm("4")
        self.environment = {
            **workspace.isolated_environment(directory, self.kubeconfig, *tools),
            "TMPDIR": str(directory),
        }
        self._playbooks = 0
        # The audit log's entries for the last run.
        self._requests: list[bytes] = []

    def kubectl(self, *arguments: str, objects: object = None) -> str:
        stdin = objects and json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        command = ["kubectl", f"--kubeconfig={self.cluster.kubeconfig}", *arguments]
        return subprocess.check_output(command, input=str(stdin or ""), env=self.environment, text=True)

    def ours(self, tasks: list[Any], *arguments: str, hosts: str = "localhost", **variables: str) -> Contestant:
        self._playbooks += 1
        playbook = self.directory / f"playbook-{self._playbooks}.json"
        playbook.write_text(json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": tasks}]))
        return Contestant(["ansible-playbook", str(playbook), *arguments], {**self.environment, **variables})

    def on_reference(self, ours: Contestant) -> Contestant:
        return ours.on(others.reference())

    def shell(self, script: str, **variables: str) -> Contestant:
        return Contestant(["sh", "-ec", script], {**self.environment, **variables})

    def race(
        self, *contestants: Contestant, reset: Callable[[], object] = str, check: Callable[[], bool] | None = None
    ) -> list[Cost]:
        """Return each one's median cost. `reset` comes before each run, and `check` must hold after it.

        Without a check of its own, a run must have changed nothing. If an earlier commit is given, the first
        contestant also runs on that.
        """
        if self.earlier:
            contestants = (contestants[0].on(self.earlier), *contestants)
        costs: list[list[Cost]] = [[] for contestant in contestants]
        turns = list(zip(contestants, costs))
        for _round in range(self.runs):
            for contestant, own in turns:
                if own and own[0].seconds > LONGEST_REPEATED:
                    continue
                reset()
                own.append(self.measure(contestant))
                if not (check or self.nothing_changed)():
                    raise SystemExit(f"Wrong outcome of {contestant.argv}")
            turns.reverse()
        if self.earlier:
            # The machine's speed drifts, so only neighbouring runs are compared.
            earlier = costs.pop(0)
            ratio = statistics.median(old.seconds / new.seconds for old, new in zip(earlier, costs[0]))
            print(f"For the next row, the earlier commit takes {ratio:.2f} times as long.")
        return [Cost(*map(statistics.median, zip(*map(astuple, own)))) for own in costs]

    def measure(self, contestant: Contestant) -> Cost:
        output, figures = self.directory / "output", self.directory / "figures"
        audit_log = self.cluster.directory / "audit.log"
        logged = audit_log.stat().st_size
        with output.open("w") as sink:
            done = subprocess.run(
                metered(contestant.argv, figures),
                cwd=self.directory,
                env=contestant.environment,
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                check=False,
            )
        if done.returncode:
            raise SystemExit(f"{contestant.argv} failed:\n{output.read_text()[-3000:]}")
        seconds, cpu_seconds, megabytes = map(float, figures.read_text().split())
        self._requests = audit_log.read_bytes()[logged:].splitlines()
        return Cost(seconds, cpu_seconds, megabytes, len(self._requests))

    def nothing_changed(self) -> bool:
        return not re.search("changed=[1-9]", (self.directory / "output").read_text())

    def patched(self) -> set[str]:
        """Return the paths to which the last run has sent a patch, in a dry run or not."""
        entries = map(json.loads, self._requests)
        return {entry["requestURI"].partition("?")[0] for entry in entries if entry["verb"] == "patch"}
