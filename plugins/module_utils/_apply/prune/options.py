"""The option `prune`."""

from __future__ import annotations

from dataclasses import dataclass

from ..._cluster.target import Target
from ..._runtime.errors import CoreException
from ..._runtime.module import Params

EMPTY_SET = "prune refuses an empty input, which would delete the whole set. To do that, set state: absent."


class RecordError(CoreException):
    """Stops the task even under continue_on_error."""


@dataclass(frozen=True)
class SetOptions:
    name: str
    namespace: str | None = None
    # The kinds that may be deleted although they hold data.
    purge: tuple[str, ...] = ()
    has_documents: bool = True

    @classmethod
    def of(cls, params: Params, target: Target) -> SetOptions:
        """Refuse a task that would delete more of the set than it seems to."""
        has_documents = any(params.get(option) for option in ("name", "src", "resource_definition"))
        empty_documents = {"resource_definition", "src"}.intersection(target.empty)
        if params.get("state") != "absent":
            if empty_documents or not has_documents:
                raise CoreException(EMPTY_SET)
        elif target.name or "name" in target.empty or (target.kind and not has_documents):
            raise CoreException(
                "state=absent with prune deletes the whole set, so it cannot be used with kind or name. "
                "To delete one object, leave out prune."
            )
        elif empty_documents:
            raise CoreException(
                "state=absent with prune deletes the whole set, but the task's documents are empty. "
                "To uninstall the set, leave out definition, src and template."
            )
        given = params["prune"]
        return cls(given["name"], given.get("namespace"), tuple(given.get("purge") or ()), has_documents)
