"""When a task tries a patch while it reads the object."""

import threading

import pytest

from tests.support.memory_api import MemoryServer
from tests.support.objects import config_map

SAME, OTHER = config_map("same"), config_map("other")


@pytest.fixture
def server():
    """Its run's last task has changed nothing."""
    server = MemoryServer(SAME, OTHER)
    server.task(OTHER)
    return server


def dry_runs(server):
    return [line for line, request in zip(server.log, server.requests) if request.query.get("dryRun")]


def test_the_read_and_the_trial_are_under_way_together(server):
    both, send = threading.Barrier(2, timeout=5), server.send

    def send_when_both_have_come(*arguments):
        both.wait()
        return send(*arguments)

    server.send = send_when_both_have_come
    assert server.task(SAME, same_run=True)["changed"] is False
    assert sorted(server.log) == ["GET same", "PATCH same"]


def test_after_a_change_no_request_is_sent_in_vain(server):
    assert server.task(config_map("new"), config_map("newer"), same_run=True)["changed"]
    assert dry_runs(server) == ["PATCH new"]
    server.task(config_map("newest"), same_run=True)
    assert server.log == ["GET newest", "POST newest"]


def test_a_trial_of_another_version_of_the_object_does_not_count(server):
    tried, send = threading.Event(), server.send

    def edit_before_the_read(request, *arguments):
        if request.method == "GET":
            assert tried.wait(5)
            server.get("same")["data"]["a"] = "edited"
        answer = send(request, *arguments)
        tried.set()
        return answer

    server.send = edit_before_the_read
    assert server.task(SAME, same_run=True)["changed"]
    assert server.get("same")["data"] == SAME["data"]


@pytest.mark.parametrize(
    "options",
    [{"apply": True}, {"force": True}, {"create_only": True}, {"merge_type": ["merge"]}, {"ignore_fields": ["data.b"]}],
    ids=str,
)
def test_other_ways_to_write_have_no_trial(server, options):
    assert "failed" not in server.task(SAME, same_run=True, **options)
    assert dry_runs(server) == []


@pytest.mark.parametrize("check", [False, True], ids=["real", "check"])
def test_a_set_reads_each_member_before_it_tries_a_write(server, check):
    shop = {"name": "shop", "namespace": "ns"}
    server.task(SAME, OTHER, prune=shop)
    server.task(SAME, OTHER, prune=shop)
    threads, send = set(), server.send

    def note_thread(*arguments):
        threads.add(threading.current_thread())
        return send(*arguments)

    server.send = note_thread
    result = server.task(SAME, OTHER, prune=shop, check=check, same_run=True)
    assert (result["changed"], result.get("msg")) == (False, None)
    assert threads == {threading.current_thread()}
