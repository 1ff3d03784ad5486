"""Writes the tables of docs/performance.md."""

from __future__ import annotations

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from devel.workspace import CHECKOUT

from .bench import LONGEST_REPEATED, Cost, Row

_START, _END = "<!-- make bench writes from here -->", "<!-- to here -->"
_CAPTION = "Each cell below is this collection / the reference / the peer."


def line(row: Row) -> str:
    reference = f"{row.reference.seconds:.1f} s" if row.reference else ""
    ratio = f"**{row.reference.seconds / row.ours.seconds:.1f}**" if row.reference else ""
    peer = f"{row.peer.seconds:.1f} s, {row.peer_name}" if row.peer else ""
    return f"| {row.title} | {row.ours.seconds:.1f} s | {reference} | {ratio} | {peer} |"


def publish(rows: list[Row], runs: int) -> None:
    """Replace the lines of these rows, and leave those of other workloads."""
    page = CHECKOUT / "docs/performance.md"
    before, rest = page.read_text().split(_START)
    tables, after = rest.split(_END)
    old_times, old_costs = (
        [text for text in table.splitlines() if text.startswith("|")][2:] for table in tables.split(_CAPTION)
    )
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    repeats = f"Medians of {runs} runs, or one run of over {LONGEST_REPEATED} s," if runs > 1 else "One run each,"
    lines = [
        "| Workload | This collection | The reference | Times faster | Peer |",
        "|---|--:|--:|--:|---|",
        *_merged(old_times, [line(row) for row in rows]),
        "",
        _CAPTION,
        "",
        "| Workload | CPU seconds | Peak memory, MB | API requests |",
        "|---|--:|--:|--:|",
        *_merged(old_costs, [_resources(row) for row in rows]),
        "",
        f"{repeats} "
        f"on {os.cpu_count()} cores ({processor[1] if processor else platform.machine()}), "
        f"which also run the cluster. Python {platform.python_version()}, ansible-core {version('ansible-core')}, "
        f"kubernetes {version('kubernetes')}.",
    ]
    page.write_text("\n".join([before + _START, *lines, _END + after]))


def _merged(old: list[str], new: list[str]) -> list[str]:
    return list({text.split("|")[1]: text for text in (*old, *new)}.values())


def _resources(row: Row) -> str:
    def cell(field: str, form: str) -> str:
        costs: list[Cost | None] = [row.ours, row.reference, row.peer]
        return " / ".join(format(getattr(cost, field), form) if cost else "–" for cost in costs)

    return f"| {row.title} | {cell('cpu_seconds', '.1f')} | {cell('megabytes', '.0f')} | {cell('requests', '.0f')} |"
