import threading

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._runtime import progress
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.plugin_utils import _progress


@pytest.fixture
def shown(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.001)
    monkeypatch.setattr(progress, "INTERVAL_SECONDS", 0.001)
    lines = []
    with progress.reporting(lambda line: lines.append(line.partition(": ")[2]), lambda text: text.replace("pw", "*")):
        yield lines


class Causes:
    """Gives the next cause each time that it is asked. `done` is set when all have been dealt with."""

    def __init__(self, *causes):
        self.left = list(causes)
        self.done = threading.Event()

    def __call__(self):
        if not self.left:
            self.done.set()
            return ""
        if isinstance(cause := self.left.pop(0), Exception):
            raise cause
        return cause


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["a", "a", "b", "a"], ["a", "b", "a"]),
        (["a", "", CoreException("refused"), "a", "b"], ["a", "b"]),
        (["two\nlines with pw"], ["two lines with *"]),
        (["x" * 401], ["x" * 400 + "..."]),
    ],
)
def test_a_line_is_shown_when_the_cause_changes(shown, given, expected):
    causes = Causes(*given)
    with progress.ongoing("S", causes):
        assert causes.done.wait(10)
    assert shown == [f"S: {cause}" for cause in expected]


def test_waits_side_by_side_are_all_shown(shown):
    first, second = Causes("a"), Causes("b")
    with progress.ongoing("1", first), progress.ongoing("2", second):
        assert first.done.wait(10)
        assert second.done.wait(10)
    assert sorted(shown) == ["1: a", "2: b"]


def test_a_short_wait_is_not_even_looked_at():
    causes = Causes()
    with progress.reporting(print, str), progress.ongoing("S", causes):
        assert not causes.done.wait(0.05)


def test_lines_reach_the_action_through_its_pipe(monkeypatch):
    lines = []
    with _progress.relayed(lines.append) as environment:
        monkeypatch.setenv(progress.PIPE, environment[progress.PIPE])
        progress.show_through_pipe("größer")
        progress.show_through_pipe("x" * 200_000)
    progress.show_through_pipe("too late")
    assert lines == ["größer\n", "x" * 200_000 + "\n"]
