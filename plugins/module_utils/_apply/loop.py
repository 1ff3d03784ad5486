"""The one loop that carries out a plan: it reads, writes and waits for each batch in turn."""

from __future__ import annotations

import collections
import functools
import itertools
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from .._cluster.client.api import Api
from .._cluster.client.errors import ResourceTimeout
from .._cluster.waiting import survey
from .._runtime.data import Object
from .._runtime.errors import CoreException
from .ahead.rehearsal import Listings, Rehearsal
from .options import TaskOptions
from .plan import Batch
from .reconcile import Reconciler
from .results import Document

if TYPE_CHECKING:
    from .restarts import Restarts

# A few documents are not worth further connections.
_FEWEST_REHEARSED = 8
_MOST_REHEARSED = 256
_REHEARSING_CONNECTIONS = 4

Step = Callable[[Document], None]


class Run:
    """What has happened stays in `documents`, so that a failure can still tell what was done."""

    def __init__(
        self,
        api: Api,
        options: TaskOptions,
        definitions: Iterable[Object],
        goes_on_after: Callable[[CoreException], bool] = lambda error: False,
        writing_api: Api | None = None,
        restarts: Restarts | None = None,
    ) -> None:
        self.documents = [Document(definition) for definition in definitions]
        self._goes_on_after = goes_on_after
        self._api = api
        self._options = options
        self.reconciler = Reconciler(api, options, writing_api, restarts)
        self.last_was_untouched = False

    def execute(self, batches: Sequence[Batch]) -> None:
        for batch in batches:
            self.write(batch)
            awaited = [self.documents[index] for index in batch.awaited if not self.documents[index].error]
            try:
                self._attempt_all(awaited, self._wait)
            except ResourceTimeout as error:
                error.add_lines(self._others_holding_up(error))
                raise
            self.reconciler.new_kinds.await_served()
            if batch.gates_next_wave:
                self._stop_after_failure()

    def write(self, batch: Batch) -> None:
        pending = collections.deque(self.documents[index] for index in batch.written)
        listings = Listings(pending)
        rehearsals: dict[Document, Rehearsal] = {}

        def write(document: Document) -> None:
            self.reconciler.write(document, rehearsals.get(document, Rehearsal()))

        if self._options.concurrency > 1:
            rehearsals = self._rehearse(list(pending), listings)
            self._attempt_all(pending, write)
            return
        while pending:
            # An installation changes every object, and so sends no request in vain.
            if self.last_was_untouched and pending[0] not in rehearsals:
                rehearsals = self._rehearse(list(itertools.islice(pending, _MOST_REHEARSED)), listings)
            document = pending.popleft()
            # A set's guard must have seen an object before any write to it is tried.
            expects_no_change = self.last_was_untouched and not self._options.prune
            rehearsals.setdefault(document, Rehearsal(expects_no_change=expects_no_change))
            self._attempt(document, write)
            self.last_was_untouched = document.is_untouched
            # A write may change other objects too, so what was learnt about them no longer holds.
            if not self.last_was_untouched:
                rehearsals.clear()
                listings.forget()

    def _rehearse(self, documents: list[Document], listings: Listings) -> dict[Document, Rehearsal]:
        """Go ahead in parallel, up to the first document that needs a real write. Until then, order cannot matter."""
        rehearsals = {}
        needs_write = threading.Event()

        def rehearse(document: Document) -> None:
            if not needs_write.is_set():
                rehearsals[document] = self.reconciler.rehearse(document, listings)
                if not rehearsals[document].unchanged:
                    needs_write.set()

        if len(documents) >= _FEWEST_REHEARSED:
            _for_each(documents, rehearse, max(self._options.concurrency, _REHEARSING_CONNECTIONS))
        return rehearsals

    def _wait(self, document: Document) -> None:
        wait = self._options.wait_for(document.changes[-1].ref.resource) if document.changes else None
        if wait is None:
            return
        if self._options.concurrency > 1:
            wait = replace(wait, timeout=max(self._first_wait_started + wait.timeout - time.monotonic(), 0))
        self.reconciler.wait(document, wait)

    def _others_holding_up(self, error: ResourceTimeout) -> list[str]:
        """Name the other objects that have been written, and have not reached their state either."""
        refs = [
            document.awaited
            for document in self.documents
            if document.awaited and document.awaited.name and document.error is not error
            if self._options.wait_for(document.awaited.resource)
            if not (document.observed and document.observed.verdict.ready)
        ]
        if self._options.state == "absent":
            return survey.first_lines(survey.remaining_among(self._api, refs), survey.MOST_NAMED - 1)
        return self._options.write.wait.others_unready(self._api, refs)

    @functools.cached_property
    def _first_wait_started(self) -> float:
        return time.monotonic()

    def _attempt_all(self, documents: Iterable[Document], step: Step) -> None:
        _for_each(documents, functools.partial(self._attempt, step=step), self._options.concurrency)

    def _attempt(self, document: Document, step: Step) -> None:
        try:
            step(document)
        except CoreException as error:
            document.error = error
            if not self._goes_on_after(error):
                raise

    def _stop_after_failure(self) -> None:
        for document in self.documents:
            if document.error:
                raise document.error


def _for_each(documents: Iterable[Document], step: Step, concurrency: int) -> None:
    """After a failure no further step starts. The first failure is raised when the running ones have ended."""
    pending = collections.deque(documents)
    failures: list[Exception] = []

    def work() -> None:
        while not failures:
            try:
                document = pending.popleft()
            except IndexError:
                return
            try:
                step(document)
            except Exception as error:
                failures.append(error)

    # Daemons, because a task's timeout must be able to end the worker while they wait.
    threads = [threading.Thread(target=work, daemon=True) for _index in range(min(concurrency, len(pending)) - 1)]
    try:
        for thread in threads:
            thread.start()
        work()
        for thread in threads:
            thread.join()
    finally:
        pending.clear()
    if failures:
        raise failures[0]
