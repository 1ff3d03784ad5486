"""What a task says about the members that it has pruned or kept."""

from __future__ import annotations

import collections
from collections.abc import Mapping

from ..._cluster.client.ref import Ref
from ..._runtime.data import Object, without_none
from .filters import MARKED

_NAMED_FOR_EACH_REASON = 3
_REASONS_IN_WARNING = 5


def identity(ref: Ref) -> Object:
    resource = ref.resource
    return without_none(
        {"apiVersion": resource.api_version, "kind": resource.kind, "name": ref.name, "namespace": ref.namespace}
    )


def kept_warning(record: Ref, kept: Mapping[Ref, str], is_uninstall: bool) -> str | None:
    """A mark is the user's own wish. It is worth a warning only where it leaves a set installed."""
    by_reason = collections.defaultdict(list)
    for ref, reason in kept.items():
        if is_uninstall or reason != MARKED:
            by_reason[reason].append(ref)
    if not by_reason:
        return None
    sentences = [f"{_some_of(refs)}: {reason}." for reason, refs in by_reason.items()]
    return " ".join(
        [
            f"The set {record.name} keeps objects that have left it, and its record of them.",
            *sentences[:_REASONS_IN_WARNING],
            "The result lists all of them in kept.",
        ]
    )


def _some_of(refs: list[Ref]) -> str:
    named = ", ".join(map(str, refs[:_NAMED_FOR_EACH_REASON]))
    return f"{named} and {len(refs) - _NAMED_FOR_EACH_REASON} more" if len(refs) > _NAMED_FOR_EACH_REASON else named
