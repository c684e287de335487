"""A scan on every core. Each worker is a process of its own, so a decoder that crashes costs one file at most."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import loky
import psutil

from forensic_cli.errors import ForensicError
from forensic_cli.scan.batcher import Batcher
from forensic_cli.scan.inputs import Input
from forensic_cli.scan.job import Emit, Job, Outcome, Work

WORKER_BYTES = 1 << 30
AHEAD = 16  # files a worker; so many results can wait behind a slow one
THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
DIED = "the worker died twice on this file: it may crash a decoder, or need more memory than there is"


class WorkerDied(Exception):
    pass


class Worker:
    def __init__(self, threads: int) -> None:
        limits = dict.fromkeys(THREAD_LIMITS, str(threads)) | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        # -P keeps the scanned folder off the import path. In a session of its own, it leaves Ctrl-C to the parent.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "forensic_cli.scan.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | limits,
            start_new_session=True,
        )

    def ask(self, message: Any) -> Any:
        orders, replies = self.process.stdin, self.process.stdout
        assert orders and replies
        try:
            pickle.dump(message, orders)
            orders.flush()
            reply = pickle.load(replies)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            raise WorkerDied from error
        if isinstance(reply, ForensicError):
            raise reply
        return reply

    def end(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


class Pool:
    """`share_network` keeps the network in this process on a CPU too, as it always is on a GPU."""

    def __init__(self, job: Job, workers: int | None = None, share_network: bool = False) -> None:
        cores = loky.cpu_count()  # heeds affinity and a container's quota
        self.size = workers or max(1, min(cores, psutil.virtual_memory().available // WORKER_BYTES))
        self.threads = max(1, cores // self.size)
        self.job, self.share_network = job, share_network
        self._batcher = Batcher(job.model, job.device)
        self._workers: dict[int, Worker] = {}  # by the thread that serves it
        self._ending = False

    def run(self, work: Work, emit: Emit) -> None:
        """Outcomes come in the order of the work. However it ends, those that are finished are emitted."""
        ordered: queue.Queue[Future[Outcome] | None] = queue.Queue(AHEAD * self.size)
        executor = ThreadPoolExecutor(self.size)
        # Finding the next file can block on a pipe, which must not hold up results.
        threading.Thread(target=self._feed, args=(work, executor, ordered), daemon=True).start()
        current: deque[Future[Outcome]] = deque(maxlen=1)
        try:
            while future := ordered.get():
                current.append(future)
                outcome = future.result()
                current.clear()
                emit(outcome)
        finally:
            self._ending = True
            executor.shutdown(wait=False, cancel_futures=True)
            for worker in list(self._workers.values()):
                worker.process.kill()
            executor.shutdown()
            for worker in self._workers.values():
                worker.end()
            for future in [*current, *filter(None, list(ordered.queue))]:
                with suppress(Exception):  # the cause of the ending is on its way up already
                    emit(future.result(timeout=0))

    def _feed(self, work: Work, executor: ThreadPoolExecutor, ordered: queue.Queue[Future[Outcome] | None]) -> None:
        try:
            for item in work:
                if isinstance(item, Outcome):
                    future: Future[Outcome] = Future()
                    future.set_result(item)
                ordered.put(future if isinstance(item, Outcome) else executor.submit(self._analyse, item))
            ordered.put(None)
        except Exception as error:
            future = Future()
            future.set_exception(error)
            ordered.put(future)

    def _analyse(self, item: Input) -> Outcome:
        for _ in range(2):
            worker = self._own_worker()
            try:
                reply = worker.ask(item)
                while isinstance(reply, list):
                    reply = worker.ask(self._batcher(reply))
                return reply
            except WorkerDied:
                if self._ending:
                    raise
                self._workers.pop(threading.get_ident()).end()
        return self.job.failure(item, DIED)

    def _own_worker(self) -> Worker:
        own = threading.get_ident()
        for _ in range(2):
            if own in self._workers:
                break
            worker = self._workers[own] = Worker(self.threads)
            try:
                if self._ending:
                    raise WorkerDied
                worker.ask((self.job, self.share_network))
            except WorkerDied:
                self._workers.pop(own).end()
        if own not in self._workers:
            raise ForensicError("a worker died twice while it started: memory may be short, so try fewer --workers")
        return self._workers[own]
