"""Which requests a task sends, in which order, and where it stops."""

import random
import threading

import pytest

from tests.support.memory_api import MemoryServer, refusal
from tests.support.objects import config_map
from tests.support.playbook import entries

COUNT = 40
EDIT = {"a": "2"}
NEVER_READY = {"wait": True, "wait_timeout": 0, "wait_fields": [{"path": "data.ready"}]}


def documents(**data):
    return [config_map(f"c{number}", data.get(f"c{number}")) for number in range(COUNT)]


def changed(result):
    return [number for number, entry in enumerate(entries(result)) if entry["changed"]]


def in_wave(name, number, **data):
    return config_map(name, data, annotations={"kubernetes.core/wave": str(number)})


@pytest.fixture
def installed():
    server = MemoryServer()
    server.task(*documents(), apply=True)
    return server


def test_an_installation_reads_each_object_once(installed):
    assert installed.log == [f"{method} c{number}" for number in range(COUNT) for method in ("GET", "POST")]


def test_many_unchanged_documents_cost_one_list_of_bounded_length(installed):
    assert not installed.task(*documents(), apply=True)["changed"]
    assert installed.log == ["GET c0", "GET configmaps"]
    assert installed.requests[-1].query == {"limit": 2 * COUNT}


def test_concurrency_costs_no_more_requests(installed):
    assert changed(installed.task(*documents(), apply=True, concurrency=8)) == []
    assert installed.log == ["GET configmaps"]


def test_concurrency_writes_what_has_changed(installed):
    assert changed(installed.task(*documents(c3=EDIT, c30={"new": "key"}), concurrency=8)) == [3, 30]


def test_a_deletion_is_not_taken_for_an_unchanged_write(installed):
    installed.task(*documents(), state="absent", concurrency=8)
    assert {line.split()[0] for line in installed.writes} == {"DELETE"}
    assert installed.names == set()


def test_a_user_who_may_not_list_reads_each_object(installed):
    installed.refusals["GET configmaps"] = refusal(403)
    assert changed(installed.task(*documents(), apply=True)) == []
    assert sorted(installed.log) == sorted(["GET configmaps", *(f"GET c{number}" for number in range(COUNT))])


def test_secrets_are_never_listed():
    server, secrets = MemoryServer(), [{**document, "kind": "Secret"} for document in documents()]
    server.task(*secrets, apply=True)
    server.task(*secrets, apply=True)
    assert sorted(server.log) == sorted(f"GET c{number}" for number in range(COUNT))


def test_the_list_is_not_sent_again_after_a_write(installed):
    installed.task(*documents(c5=EDIT, c15=EDIT), apply=True)
    assert installed.log.count("GET configmaps") == 1


@pytest.mark.parametrize(("params", "first", "width"), [({}, 1, 4), ({"concurrency": 8}, 0, 8)])
def test_requests_are_side_by_side(installed, params, first, width):
    barrier, send = threading.Barrier(width, timeout=10), installed.send

    def send_together(request, *rest):
        if request.path[-1] in [f"c{number}" for number in range(first, first + width)]:
            barrier.wait()
        return send(request, *rest)

    installed.send = send_together
    assert changed(installed.task(*documents()[:20], apply=True, **params)) == []


def test_writes_keep_their_order(installed):
    installed.task(*documents(c20=EDIT, c21=EDIT, c35=EDIT), apply=True)
    assert installed.writes == ["PATCH c20", "PATCH c21", "PATCH c35"]


def real_writes(server):
    return [one.path[-1] for one in server.requests if one.method != "GET" and not one.query.get("dryRun")]


def test_a_dry_run_that_changes_nothing_takes_the_place_of_the_write(installed):
    installed.task(*documents())
    assert sorted(installed.writes) == sorted(f"PATCH c{number}" for number in range(COUNT))
    assert real_writes(installed) == ["c0"]


def test_a_dry_run_that_changes_something_is_followed_by_the_write(installed):
    assert changed(installed.task(*documents(c20={"new": "key"}))) == [20]
    assert installed.get("c20")["data"]["new"] == "key"


@pytest.mark.parametrize("seed", range(40))
def test_rehearsing_ahead_has_the_outcome_of_one_task_for_each_document(seed):
    chance = random.Random(seed)
    params = chance.choice([{}, {"apply": True}, {"force": True}, {"state": "patched"}])
    versions = [None] * chance.choice([3, 30]) + [EDIT, {"new": "key"}]
    given = [config_map(f"c{chance.randrange(25)}", chance.choice(versions)) for _ in range(COUNT)]
    unreadable = f"GET (configmaps|c{chance.randrange(50)})"
    refused = chance.choice([unreadable, f"(PATCH|PUT|POST) c{chance.randrange(50)}"])
    together, in_turn = MemoryServer(), MemoryServer()
    for server in (together, in_turn):
        server.task(*documents()[:23], apply=True)
        server.refusals[refused] = refusal(403)

    result, expected = together.task(*given, **params), []
    for document in given:
        expected.append(in_turn.task(document, **params))
        if expected[-1].get("failed"):
            break

    def state(server):
        return {key: (one["data"], one["metadata"]["resourceVersion"]) for key, one in server.objects.items()}

    assert state(together) == state(in_turn)
    assert result.get("failed") == expected[-1].get("failed")
    if not result.get("failed"):
        assert [entry["changed"] for entry in entries(result)] == [entry["changed"] for entry in expected]


def test_objects_are_read_again_after_a_write(installed):
    installed.task(*documents(c20=EDIT), apply=True)
    assert installed.log[installed.log.index("PATCH c20") + 1] == "GET c21"


def test_a_repeated_object_is_compared_with_what_the_task_has_written(installed):
    assert changed(installed.task(*documents()[:20], config_map("c21", EDIT), *documents()[21:], apply=True)) == [
        20,
        21,
    ]


def test_a_deleted_object_is_created_again(installed):
    del installed.objects["configmaps", "ns", "c20"]
    assert changed(installed.task(*documents(), apply=True)) == [20]


def test_an_unreadable_object_fails_after_the_earlier_writes(installed):
    installed.refusals["GET (c25|configmaps)"] = refusal(403)
    assert installed.task(*documents(c20=EDIT, c30=EDIT), apply=True)["failed"]
    assert installed.writes == ["PATCH c20"]


def test_a_task_that_waits_in_order_reads_in_turn(installed):
    installed.task(*documents(), apply=True, wait=True, wait_timeout=0)
    assert list(dict.fromkeys(installed.log)) == [f"GET c{number}" for number in range(COUNT)]


@pytest.mark.parametrize(
    ("params", "written"),
    [
        ({}, "a"),
        ({"continue_on_error": True}, "abc"),
        ({"in_stages": True}, "abc"),
        ({"wait_skip_kinds": ["ConfigMap"]}, "abc"),
    ],
)
def test_what_is_written_although_the_first_wait_fails(params, written):
    server = MemoryServer()
    server.task(*map(config_map, "abc"), **NEVER_READY, **params)
    assert server.names == set(written)


@pytest.mark.parametrize("params", [{}, {"continue_on_error": True}, {"concurrency": 2}])
def test_nothing_is_written_after_a_wave_that_is_not_ready(params):
    server = MemoryServer()
    waves = in_wave("late", 1), in_wave("stuck", 0), in_wave("early", -1, ready="yes")
    result = server.task(*waves, in_stages=True, **NEVER_READY, **params)
    assert server.writes == ["POST early", "POST stuck"]
    assert result["msg"].startswith('"ConfigMap" "stuck": Timed out')


def test_continue_on_error_finishes_a_wave_that_has_a_refusal():
    server = MemoryServer()
    server.refusals["POST bad"] = refusal(422)
    result = server.task(
        in_wave("bad", 0), in_wave("peer", 0), in_wave("late", 1), in_stages=True, continue_on_error=True
    )
    assert (result["failed"], server.names) == (True, {"peer"})
