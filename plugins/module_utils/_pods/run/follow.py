"""The option `follow`: shows the logs of a run as they are written."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from ..._cluster.client.api import Api
from ..._cluster.client.ref import PODS, Ref
from ..._cluster.client.request import Request
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.progress import is_watched, show_now

_PAUSE_SECONDS = 0.5
# After this long without a line the log is asked for again, because a proxy may have dropped the stream.
_SILENCE_SECONDS = 30

# Returns each container whose log is to be shown, in order, as its pod and its status.
Containers = Callable[[], list[tuple[Object, Object]]]


@contextlib.contextmanager
def following(api: Api, containers: Containers) -> Iterator[None]:
    """When the block ends, all that has been logged has been shown. Trouble with a log never fails the run."""
    if not is_watched():
        api.warn("follow shows nothing under no_log or async, or when the task runs on another host.")
        yield
        return
    follower = _Follower(api, containers)
    threading.Thread(target=follower.follow, daemon=True).start()
    try:
        yield
    finally:
        follower.stop()
    follower.show_news(streaming=False)


class _Follower:
    """Shows one container at a time. The timestamp of each line tells where to resume."""

    def __init__(self, api: Api, containers: Containers) -> None:
        self._api = api
        self._containers = containers
        self._stopped = threading.Event()
        self._showing = threading.Lock()
        self._current: tuple[Ref, str] | None = None
        self._last_stamps: dict[tuple[Ref, str], str] = {}
        self._finished: set[tuple[Ref, str]] = set()

    def follow(self) -> None:
        while not self._stopped.wait(_PAUSE_SECONDS):
            self.show_news(streaming=True)

    def stop(self) -> None:
        with self._showing:
            self._stopped.set()

    def show_news(self, streaming: bool) -> None:
        with contextlib.suppress(CoreException):
            for pod, status in self._containers():
                source, has_ended = (Ref(PODS).of(pod), status["name"]), dig(status, "state", "terminated")
                if source not in self._finished and (has_ended or dig(status, "state", "running")):
                    # The log of one pod may be lost with its node.
                    with contextlib.suppress(CoreException):
                        if self._copy(source, streaming) and has_ended:
                            self._finished.add(source)

    def _copy(self, source: tuple[Ref, str], streaming: bool) -> bool:
        """Return whether the log was shown to its end."""
        pod, container = source
        resumed_at = self._last_stamps.get(source, "")
        query = {"container": container, "follow": streaming, "timestamps": True, "sinceTime": resumed_at or None}
        request = Request("GET", pod.sub("log").object_path(), query, accept="*/*")
        for line in self._api.transport.lines(request, self._api.warn, time.monotonic() + _SILENCE_SECONDS):
            stamp, _space, text = line.decode(errors="replace").partition(" ")
            with self._showing:
                if streaming and self._stopped.is_set():
                    return False
                # The server rounds sinceTime down to a second. Its own complaints have no timestamp.
                if stamp > resumed_at and stamp[:1].isdigit():
                    self._last_stamps[source] = max(stamp, self._last_stamps.get(source, ""))
                    self._show(source, text)
        return True

    def _show(self, source: tuple[Ref, str], text: str) -> None:
        if source != self._current:
            self._current = source
            show_now(f"Log of {source[0]}, container {source[1]}:")
        show_now(f"  {text}")
