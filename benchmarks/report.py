"""Writes the tables and the chart of docs/performance.md."""

from __future__ import annotations

import os
import platform
import re
from html import escape
from importlib.metadata import version
from pathlib import Path

from devel.workspace import CHECKOUT

from .bench import Cost, Row

_START, _END = "<!-- make bench writes from here -->", "<!-- to here -->"
_CAPTION = "Each cell below is this collection / the reference / the peer."
_BAR_START, _BAR_LENGTH, _ROW_HEIGHT = 440, 400, 38
_COLOURS = {"this collection": "#1565c0", "the reference": "#9e9e9e"}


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
    times = _merged(old_times, [line(row) for row in rows])
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    lines = [
        "| Workload | This collection | The reference | Times faster | Peer |",
        "|---|--:|--:|--:|---|",
        *times,
        "",
        _CAPTION,
        "",
        "| Workload | CPU seconds | Peak memory, MB | API requests |",
        "|---|--:|--:|--:|",
        *_merged(old_costs, [_resources(row) for row in rows]),
        "",
        f"Medians of {runs} runs on {os.cpu_count()} cores ({processor[1] if processor else platform.machine()}), "
        f"which also run the cluster. Python {platform.python_version()}, ansible-core {version('ansible-core')}, "
        f"kubernetes {version('kubernetes')}.",
    ]
    page.write_text("\n".join([before + _START, *lines, _END + after]))
    page.with_suffix(".svg").write_text(_chart([_cells(text) for text in times]))


def _cells(text: str) -> list[str]:
    return [cell.strip() for cell in text.split("|")[1:]]


def _merged(old: list[str], new: list[str]) -> list[str]:
    return list({_cells(text)[0]: text for text in (*old, *new)}.values())


def _resources(row: Row) -> str:
    def cell(field: str, form: str) -> str:
        costs: list[Cost | None] = [row.ours, row.reference, row.peer]
        return " / ".join(format(getattr(cost, field), form) if cost else "–" for cost in costs)

    return f"| {row.title} | {cell('cpu_seconds', '.1f')} | {cell('megabytes', '.0f')} | {cell('requests', '.0f')} |"


def _chart(rows: list[list[str]]) -> str:
    pairs = [(row[0], float(row[1].removesuffix(" s")), float(row[2].removesuffix(" s"))) for row in rows if row[2]]
    scale = _BAR_LENGTH / max(max(pair[1:]) for pair in pairs)
    shapes = []
    for index, (name, colour) in enumerate(_COLOURS.items()):
        left = _BAR_START + 130 * index
        shapes.append(f'<rect x="{left}" y="10" width="12" height="12" fill="{colour}"/>')
        shapes.append(f'<text x="{left + 17}" y="21">{name}</text>')
    for index, (title, *times) in enumerate(pairs):
        top = 40 + index * _ROW_HEIGHT
        shapes.append(
            f'<text x="{_BAR_START - 10}" y="{top + 18}" text-anchor="end">{escape(title.replace("`", ""))}</text>'
        )
        for y, seconds, colour in zip((top, top + 14), times, _COLOURS.values()):
            shapes.append(f'<rect x="{_BAR_START}" y="{y}" width="{seconds * scale:.0f}" height="13" fill="{colour}"/>')
            shapes.append(f'<text x="{_BAR_START + seconds * scale + 5:.0f}" y="{y + 11}">{seconds:.1f} s</text>')
    size = f'width="{_BAR_START + _BAR_LENGTH + 60}" height="{45 + len(pairs) * _ROW_HEIGHT}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])
