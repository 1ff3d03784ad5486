"""Durations and times as helm writes them."""

from __future__ import annotations

import re
from datetime import datetime

from ..._runtime.errors import CoreException

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_PART = re.compile(rf"(\d+\.?\d*|\.\d+)({'|'.join(_SECONDS)})")
_TIME = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(\.\d+)? ([-+]\d{4})")


def seconds_in(duration: str, option: str) -> float:
    if duration == "0":
        return 0
    if not duration or _PART.sub("", duration):
        raise CoreException(f"{option} must be a duration with a unit, such as 90s, 15m or 1h30m, not {duration!r}")
    return sum(float(number) * _SECONDS[unit] for number, unit in _PART.findall(duration))


def as_duration(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes}m{rest}s"
    return f"{minutes}m{rest}s" if minutes else f"{rest}s"


def timestamp_of(updated: str) -> float:
    """Read the `updated` of a release, such as `2025-01-02 03:04:05.678 +0100 CET`."""
    found = _TIME.match(updated)
    if not found:
        raise CoreException(f"Could not read the time at which the release was last deployed: {updated}")
    return datetime.strptime(found[1] + found[3], "%Y-%m-%d %H:%M:%S%z").timestamp() + float(found[2] or 0)
