from __future__ import annotations

import multiprocessing
import re
import uuid
from collections.abc import Mapping
from typing import Any

from ..module_utils._helm.cli.repositories import SERIES
from ..module_utils._runtime.module import Result
from ..modules import helm
from ..plugin_utils._action import ModuleAction
from ..plugin_utils._controller_files import ControllerFiles
from ..plugin_utils._helm_files import SOURCE_FILES
from ..plugin_utils._run_directory import run_store


class ActionModule(ModuleAction):
    module = helm
    libraries = ("pyyaml",)
    source_options = SOURCE_FILES
    searches_sources_by_default = False

    def _prepare_and_run(self, args: dict[str, Any], variables: dict[str, Any], files: ControllerFiles) -> Result:
        with self._added_environment({SERIES: self._series(variables)} if self._shares_our_files else {}):
            return super()._prepare_and_run(args, variables, files)

    def _series(self, variables: Mapping[str, Any]) -> str:
        """Name the series of Helm tasks that this one continues. Ansible numbers its workers, one to a task."""
        series = uuid.uuid4().hex
        worker = re.fullmatch(r"WorkerProcess-(\d+)", multiprocessing.current_process().name)
        # A task that is retried may be waiting for a chart to be published.
        if not worker or self._task.until or self._task.retries:
            return series
        store, number = run_store(variables, self._templar.template), int(worker[1])
        series = store.get(["helm series", number]) or store.get(["helm series", number - 1]) or series
        store.put(["helm series", number], series)
        return series
