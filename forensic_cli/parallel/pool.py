"""Handing items to workers, and their results back in order."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from forensic_cli.errors import ForensicError
from forensic_cli.parallel.memory import Allowance, free_memory
from forensic_cli.parallel.worker import Worker, WorkerDied

Item = TypeVar("Item")
Result = TypeVar("Result")
AskParent = Callable[[Any], Any]

WORKERS_FROM = 6  # fewer items are done sooner than workers start
WORKER_BYTES = 1 << 30
AHEAD = 16  # items a worker; so many results can wait behind a slow one
DIED = "the worker died twice on this file: it may crash a decoder, or need more memory than there is"


@dataclass(frozen=True)
class Done(Generic[Result]):
    """Among the items, a result that is known already and only has to keep its place."""

    result: Result


def runs_in_process(count: int | None, workers: int | None) -> bool:
    return workers == 0 or (workers is None and count is not None and count < WORKERS_FROM)


class ParallelMap(Generic[Item, Result]):
    """Use it in a `with`. Workers start when the first item needs them, and serve every later call too.

    `start` is pickled, runs once in each worker and returns the function for the items. It is given `ask_parent`,
    whose requests `serve` answers in this process, on several threads at once. It is given None in its place if there
    is no `serve`, or no worker. A ForensicError from any of them ends the map and is raised here.

    `died` gives the result of an item that killed two workers, from the item and a sentence for the user.
    `count` is how many items to expect, if that is known. `workers` is None to choose, and 0 to stay in this process.
    `weigh` says how many bytes an item takes while it is worked on. Items wait until so much memory is free.
    `extra_bytes` is what each worker holds beyond the usual, as for a large model.
    """

    def __init__(
        self,
        start: Callable[[AskParent | None], Callable[[Item], Result]],
        died: Callable[[Item, str], Result],
        count: int | None = None,
        workers: int | None = None,
        serve: AskParent | None = None,
        weigh: Callable[[Item], int] = lambda _: 0,
        extra_bytes: int = 0,
    ) -> None:
        self.start, self.died, self.serve, self.weigh = start, died, serve, weigh
        each = WORKER_BYTES + extra_bytes
        self._size, self._threads = (0, 0) if runs_in_process(count, workers) else _share_cores(count, workers, each)
        self._memory = Allowance(free_memory() - self._size * each if self._size else 0)
        self._function: Callable[[Item], Result] | None = None  # where there are no workers
        self._executor = ThreadPoolExecutor(self._size or 1)
        self._workers: dict[int, Worker] = {}  # by the thread that serves it
        self._ordered: queue.Queue[Future[Result] | None] = queue.Queue(AHEAD * self._size)
        self._room = threading.Semaphore(2 * self._size)  # an item may carry a whole file, so few wait for a worker
        self._awaited: Future[Result] | None = None
        self._ending = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __call__(self, items: Iterable[Item | Done[Result]]) -> Iterator[Result]:
        """Results in the order of the items, which are drawn as needed. Take them all before calling again."""
        return self._from_workers(items) if self._size else map(self._in_process, items)

    def stop(self) -> list[Result]:
        """End the workers at once. Returns the results that were finished but not yet taken."""
        self._ending = True
        self._executor.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._workers.values()):
            worker.process.kill()
        self._executor.shutdown()
        while self._workers:
            self._workers.popitem()[1].end()
        waiting, self._awaited = [self._awaited], None
        waiting += [self._ordered.get() for _ in range(self._ordered.qsize())]
        return [each.result() for each in waiting if each and not each.cancelled() and not each.exception()]

    def _in_process(self, item: Item | Done[Result]) -> Result:
        if isinstance(item, Done):
            return item.result
        self._function = self._function or self.start(None)
        return self._function(item)

    def _from_workers(self, items: Iterable[Item | Done[Result]]) -> Iterator[Result]:
        # Finding the next item can block on a pipe, which must not hold up results.
        threading.Thread(target=self._feed, args=(items,), daemon=True).start()
        while future := self._ordered.get():
            self._awaited = future
            result = future.result()
            self._awaited = None
            yield result

    def _feed(self, items: Iterable[Item | Done[Result]]) -> None:
        try:
            for item in items:
                if self._ending:
                    return
                if isinstance(item, Done):
                    future: Future[Result] = Future()
                    future.set_result(item.result)
                else:
                    self._room.acquire()
                    future = self._executor.submit(self._in_worker, item)
                    future.add_done_callback(lambda _: self._room.release())
                self._ordered.put(future)
            self._ordered.put(None)
        except Exception as error:
            future = Future()
            future.set_exception(error)
            self._ordered.put(future)

    def _in_worker(self, item: Item) -> Result:
        for _ in range(2):
            worker = self._own_worker()
            try:
                with self._memory.taken(self.weigh(item)):
                    return worker.ask(item)
            except WorkerDied:
                if self._ending:
                    raise
                self._workers.pop(threading.get_ident()).end()
        return self.died(item, DIED)

    def _own_worker(self) -> Worker:
        own = threading.get_ident()
        for _ in range(2):
            if own in self._workers or self._ending:
                break
            worker = self._workers[own] = Worker(self._threads, self.serve)
            try:
                if self._ending:
                    raise WorkerDied
                worker.ask((self.start, self.serve is not None))
            except WorkerDied:
                self._workers.pop(own).end()
        if own not in self._workers:
            raise ForensicError("a worker died twice while it started: memory may be short, so try fewer --workers")
        return self._workers[own]


def _share_cores(count: int | None, workers: int | None, worker_bytes: int) -> tuple[int, int]:
    """How many workers, and how many threads for each."""
    import loky

    cores = loky.cpu_count()  # heeds affinity and a container's quota
    size = workers or max(1, min(cores, count or cores, free_memory() // worker_bytes))
    return size, max(1, cores // size)
