"""What changed between two versions of an object."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._runtime.data import Object, same
from .._runtime.masking.secret_objects import LAST_APPLIED, is_secret, mask_secret
from .._runtime.module import Options, Params
from .hidden_fields import hide_fields
from .input.yaml_io import dump
from .merging.patch_strategies import Items, MissingKey, Strategy, by_key, strategy_for
from .plan import edit, text

DIFF_OPTIONS: Options = {"diff_format": {"type": "str", "choices": ["plan", "summary", "yaml", "json"]}}

_BOOKKEEPING = {"generation", "resourceVersion"}
_LEFT_OUT_OF_TEXT = (
    "metadata.managedFields",
    "metadata.resourceVersion",
    "metadata.generation",
    f"metadata.annotations[{LAST_APPLIED}]",
)


@dataclass(frozen=True)
class DiffStyle:
    # The option `diff_format`. Without it, a bundle gets a plan and anything else JSON.
    format: str | None = None
    # Whether to mask the values of a ConfigMap too.
    masks_values: bool = False

    @classmethod
    def of(cls, params: Params, module: object) -> DiffStyle | None:
        """Return None without --diff."""
        return cls(params.get("diff_format")) if getattr(module, "_diff", False) else None

    @property
    def as_yaml(self) -> bool:
        return self.format == "yaml"

    @property
    def as_plan(self) -> bool:
        return self.format in ("plan", "summary")

    def for_bundle(self) -> DiffStyle:
        """Return the style for several documents, a set or a release."""
        return replace(self, format=self.format or "plan")

    def render(self, subject: object, before: Object, after: Object, hidden_fields: Iterable[str] = ()) -> Object:
        """Return the diff of one object, which is empty if the two are equal. Only the YAML form names the subject."""
        if not self.as_yaml:
            differences = recursive_diff(hide_fields(before, hidden_fields), hide_fields(after, hidden_fields))
            return _shown(differences, self._masks(before, after))
        old, new = self.sides(before, after, (*hidden_fields, "status"))
        texts = {"before": dump(old, for_diff=True) if old else "", "after": dump(new, for_diff=True) if new else ""}
        return labelled(texts, subject) if texts["before"] != texts["after"] else {}

    def plan(self, edits: Sequence[edit.Edit]) -> Object:
        return {"prepared": text.plan_text(edits, summary_only=self.format == "summary")} if edits else {}

    def sides(self, before: Object, after: Object, hidden_fields: Iterable[str] = ()) -> tuple[Object, Object]:
        """Return both versions whole, as a text may show them."""
        hidden = (*hidden_fields, *_LEFT_OUT_OF_TEXT)
        sides = hide_fields(before, hidden), hide_fields(after, hidden)
        return mask_secret(*sides) if self._masks(before, after) else sides

    def _masks(self, before: Object, after: Object) -> bool:
        return self.masks_values or is_secret(before) or is_secret(after)


def recursive_diff(before: Object, after: Object) -> tuple[Object, Object] | None:
    """Return both sides reduced to the keys that differ, or None when they are equal."""
    left, right = _reduced(before, after, strategy_for(before or after))
    return (left, right) if left or right else None


def diff_objects(existing: Object, new: Object, hidden_fields: Iterable[str] | None = None) -> tuple[bool, Object]:
    """Return whether the two match but for bookkeeping, and their difference with any Secret's values masked."""
    if existing is new:
        return True, {}
    sides = recursive_diff(hide_fields(existing, hidden_fields), hide_fields(new, hidden_fields))
    if sides is None:
        return True, {}
    match = all(set(side) <= {"metadata"} and set(side.get("metadata", ())) <= _BOOKKEEPING for side in sides)
    return match, _shown(sides, is_secret(existing) or is_secret(new))


def labelled(diff: Object, subject: object) -> Object:
    """Return the diff as an element of the list that Ansible prints."""
    return {**diff, "before_header": str(subject), "after_header": str(subject)}


def _shown(sides: tuple[Object, Object] | None, masked: bool) -> Object:
    if sides is None:
        return {}
    before, after = mask_secret(*sides) if masked else sides
    return {"before": before, "after": after}


def _reduced(before: Object, after: Object, strategy: Strategy) -> tuple[Object, Object]:
    left = {key: value for key, value in before.items() if key not in after}
    right = {key: value for key, value in after.items() if key not in before}
    for key, old in before.items():
        if key in after and not same(old, after[key]):
            sides = _reduced_values(old, after[key], strategy.of(key))
            if sides:
                left[key], right[key] = sides
    return left, right


def _reduced_values(old: Any, new: Any, strategy: Strategy) -> tuple[Any, Any] | None:
    sides: tuple[Any, Any]
    if isinstance(old, dict) and isinstance(new, dict):
        sides = _reduced(old, new, strategy)
    elif strategy.merge_key and isinstance(old, list) and isinstance(new, list):
        try:
            old_items, new_items = by_key(old, strategy), by_key(new, strategy)
        except MissingKey:  # hidden_fields took the key away.
            return old, new
        # Another order is a change too: a variable can refer only to those before it.
        if [key for key in old_items if key in new_items] != [key for key in new_items if key in old_items]:
            return old, new
        sides = _reduced_items(old_items, new_items, strategy)
    else:
        return old, new
    return sides if any(sides) else None


def _reduced_items(old: Items, new: Items, strategy: Strategy) -> tuple[list[Object], list[Object]]:
    altered = {key: _reduced(item, new[key], strategy) for key, item in old.items() if key in new}

    def side(items: Items, index: int) -> list[Object]:
        return [
            {str(strategy.merge_key): item[strategy.merge_key], **altered[key][index]} if key in altered else item
            for key, item in items.items()
            if key not in altered or any(altered[key])
        ]

    return side(old, 0), side(new, 1)
