"""A worker process. It exchanges pickles with its parent over stdin and stdout, and ends when they close."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

from forensic_cli.errors import ForensicError

RESULT, REQUEST, FAILURE = range(3)  # what a worker's message is
THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


class WorkerDied(Exception):
    pass


class Worker:
    """The parent's end."""

    def __init__(self, threads: int, serve: Callable[[Any], Any] | None) -> None:
        limits = dict.fromkeys(THREAD_LIMITS, str(threads)) | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self.serve = serve
        self.process = subprocess.Popen(
            # -P keeps the scanned folder off the import path.
            [sys.executable, "-P", "-c", f"import {__name__}; {__name__}.main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | limits,
            **_deaf_to_ctrl_c(),
        )

    def ask(self, order: Any) -> Any:
        """The first order is `start` and whether the parent serves; each later one is an item."""
        what, content = self._exchange(order)
        while what == REQUEST and self.serve:
            what, content = self._exchange(self.serve(content))
        if what == FAILURE:
            raise content
        return content

    def end(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()

    def _exchange(self, message: Any) -> tuple[int, Any]:
        orders, replies = self.process.stdin, self.process.stdout
        assert orders and replies
        try:
            pickle.dump(message, orders)
            orders.flush()
            return pickle.load(replies)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            raise WorkerDied from error


def _deaf_to_ctrl_c() -> dict[str, Any]:
    """It is for the parent to say what Ctrl-C ends."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a library's stray print cannot corrupt a reply
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        _work(sys.stdin.buffer, replies)
    os._exit(0)  # the pipe may be broken, and torch is slow to unload


def _work(orders: BinaryIO, replies: BinaryIO) -> None:
    turn = threading.Lock()

    def exchange(what: int, content: Any) -> Any:
        with turn:
            pickle.dump((what, content), replies)
            replies.flush()
            return pickle.load(orders)

    start, served = pickle.load(orders)
    try:
        function = start((lambda request: exchange(REQUEST, request)) if served else None)
        item = exchange(RESULT, None)
        while True:
            item = exchange(RESULT, function(item))
    except ForensicError as error:
        exchange(FAILURE, error)
