import itertools
import os
import subprocess
import sys
import threading
import time

import psutil
import pytest
from PIL import Image

from forensic_cli.errors import DatasetError, ForensicError
from forensic_cli.inputs.item import Input
from forensic_cli.parallel import Done, ParallelMap, pool, worker


def start(ask_parent):
    def function(item):
        print("a library's stray line")
        if item == "crash":
            os._exit(1)
        if item == "refuse":
            raise DatasetError("refused")
        return item, ask_parent and ask_parent(item), os.getpid()

    return function


def crash(_):
    os._exit(1)


def died(item, why):
    return item, why, None


def test_results_keep_their_order_and_workers_serve_every_call():
    with ParallelMap(start, died, workers=2, serve=lambda number: -number) as run:
        results = [*run([*range(50), Done(("known", None, None)), 50]), *run([51])]
    assert [each[:2] for each in results] == [*((n, -n) for n in range(50)), ("known", None), (50, -50), (51, -51)]
    workers = {each[2] for each in results} - {None}
    assert len(workers) == 2
    assert not any(map(psutil.pid_exists, workers))


@pytest.mark.parametrize(("count", "workers", "here"), [(5, None, True), (5, 1, False), (6, None, False), (9, 0, True)])
def test_few_items_stay_in_this_process(count, workers, here):
    with ParallelMap(start, died, count, workers, serve=str) as run:
        ((_, reply, process),) = run([1])
    assert (reply, process == os.getpid()) == ((None, True) if here else ("1", False))


def test_an_item_that_kills_two_workers_costs_only_itself():
    with ParallelMap(start, died, workers=1) as run:
        first, fatal, last = run([1, "crash", 2])
    assert (first[:2], "died twice" in fatal[1], last[:2]) == ((1, None), True, (2, None))


@pytest.mark.parametrize(("starter", "message"), [(start, "refused"), (crash, "while it started")])
def test_an_error_for_the_user_ends_the_map(starter, message):
    with pytest.raises(ForensicError, match=message), ParallelMap(starter, died, workers=1) as run:
        list(run(["refuse"]))


def test_stopping_hands_over_what_is_finished():
    reached, released = threading.Event(), threading.Event()

    def items():
        yield from map(Done, range(3))
        reached.set()
        released.wait()

    run = ParallelMap(start, died, workers=1)
    assert next(run(items())) == 0
    reached.wait()
    assert (run.stop(), run.stop()) == ([1, 2], [])
    released.set()


def test_on_windows_workers_get_a_process_group_of_their_own(monkeypatch):
    options = {}
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **given: options.update(given))
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        worker.Worker(1, None)
    assert options["creationflags"] == 0x200


def slow(_):
    def function(item):
        began = time.time()
        time.sleep(0.2)
        return began, time.time()

    return function


def test_items_that_would_not_fit_in_memory_together_take_turns(monkeypatch, tmp_path):
    monkeypatch.setattr(pool, "free_memory", lambda: 3 * pool.WORKER_BYTES)
    Image.new("1", (8000, 7000)).save(tmp_path / "large.png")
    items = [Input(str(tmp_path / "large.png"))] * 8
    assert pool.WORKER_BYTES / 2 < items[0].working_bytes() < pool.WORKER_BYTES
    with ParallelMap(slow, died, workers=2, weigh=Input.working_bytes) as run:
        spans = sorted(run(items))
    assert all(first[1] <= second[0] for first, second in itertools.pairwise(spans))


def test_a_large_model_gets_fewer_workers(monkeypatch):
    monkeypatch.setattr(pool, "free_memory", lambda: 4 * pool.WORKER_BYTES)
    monkeypatch.setattr("loky.cpu_count", lambda: 8)
    sizes = [ParallelMap(slow, died, extra_bytes=extra)._size for extra in (0, pool.WORKER_BYTES)]
    assert sizes == [4, 2]
