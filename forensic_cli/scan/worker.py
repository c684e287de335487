"""A scan's worker process. It exchanges pickles with its parent over stdin and stdout, and ends when they close."""

import os
import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np

from forensic_cli.errors import ForensicError
from forensic_cli.inference.prediction import Prediction
from forensic_cli.scan.start_up import import_torch


def serve(orders: BinaryIO, replies: BinaryIO) -> None:
    import_torch()
    from forensic_cli.models.device import choose_device
    from forensic_cli.scan.runner import Runner

    def ask(message: Any) -> Any:
        pickle.dump(message, replies)
        replies.flush()
        return pickle.load(orders)

    def run_in_parent(views: Sequence[np.ndarray]) -> list[Prediction]:
        return ask(list(views))

    job, share_network = pickle.load(orders)
    try:
        runner = Runner(job, run_in_parent if share_network or choose_device(job.device).type != "cpu" else None)
        item = ask(None)
        while True:
            item = ask(runner(item))
    except ForensicError as error:
        ask(error)


if __name__ == "__main__":
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a library's stray print cannot corrupt a reply
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        serve(sys.stdin.buffer, channel)
    os._exit(0)  # the channel may be broken, and torch is slow to unload
