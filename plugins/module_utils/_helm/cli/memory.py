"""What the Helm tasks of a run have learned about chart repositories."""

from __future__ import annotations

import os
from dataclasses import dataclass

from ..._runtime.module import Module
from ..._runtime.store import RunStore

# The action gives this variable the same value for as long as nothing but Helm deploys has run.
SERIES = "_KUBERNETES_CORE_HELM_SERIES"


@dataclass(frozen=True)
class Memory:
    store: RunStore
    # Any other task may publish a chart, so an answer from an earlier series has to be checked again.
    series: str

    @classmethod
    def of(cls, module: Module) -> Memory:
        """Away from the controller, only the releases of one task share their answers."""
        store = RunStore.from_environment() or RunStore(module.tmpdir)
        return cls(store, os.environ.get(SERIES) or module.tmpdir)
