"""`label_selectors` as a filter on one object."""

from __future__ import annotations

from .._data import Object, dig
from ._outcome import Outcome
from ._selector import matches


def selected(candidate: Object, outcome: Outcome) -> bool:
    """Tell whether the task's selectors match. If they do not, say so in the entry."""
    try:
        if matches(outcome.options.label_selectors, dig(candidate, "metadata", "labels")):
            return True
    except ValueError as error:
        outcome.warn(f"label_selectors matches nothing: {error}")
    kind = candidate.get("kind")
    name, namespace = (dig(candidate, "metadata", key) for key in ("name", "namespace"))
    outcome.entry["msg"] = f"resource 'kind={kind},name={name},namespace={namespace}' filtered by label_selectors."
    return False
