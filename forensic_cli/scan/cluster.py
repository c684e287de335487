"""The same scan on Ray Data. Every machine needs this package, and the photos and outputs at the same paths."""

import logging
import os
import pickle
from collections.abc import Iterator
from typing import Any

from forensic_cli.errors import ForensicError, UsageError, reason
from forensic_cli.inputs.item import Input, take
from forensic_cli.parallel import Done
from forensic_cli.scan.job import Emit, Job, Outcome, Work

FILES_PER_TASK = 4
FILES_PER_ROUND = 100_000  # Ray Data plans a whole list at once, so a longer scan goes in rounds
BYTES_PER_ROUND = 1 << 29  # of members, which travel with their tasks
RETRIES = 3


class ClusterWorker:
    """One model, loaded once."""

    def __init__(self, job: Job, folder: str) -> None:
        self.job, self.folder = job, folder
        self.runner: Any = None

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        try:
            self.runner = self.runner or self._start()
            return {"reply": pickle.dumps(self.runner(pickle.loads(row["item"])))}
        except ForensicError as error:  # Ray would restart it, and then report a traceback
            return {"reply": pickle.dumps(error)}

    def _start(self) -> Any:
        import cv2

        from forensic_cli.scan.runner import Runner

        cv2.setNumThreads(0)
        try:
            os.chdir(self.folder)
        except OSError as error:
            raise UsageError(f"every Ray node needs the working folder {self.folder}: {reason(error)}") from error
        return Runner(self.job)


def run_on_ray(address: str, job: Job, work: Work, emit: Emit) -> None:
    # Starting Ray is left to the user, since its head node probes cloud metadata addresses.
    if address == "local" or "://" in address or not address:
        raise UsageError("--ray takes auto or HOST:PORT of a running cluster, on a machine that is one of its nodes")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray.data
    except ImportError as error:
        raise UsageError('--ray needs the extra: pip install ".[ray]" in this project\'s folder') from error

    def unfinished() -> Iterator[Input]:
        for item in work:
            if isinstance(item, Done):
                emit(item.result)
            else:
                yield item

    items = unfinished()
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise ForensicError(f"cannot reach Ray at {address}: {reason(error)}") from error
    try:
        while round_ := list(take(items, FILES_PER_ROUND, BYTES_PER_ROUND)):
            for reply in _replies(job, round_):
                if isinstance(reply, ForensicError):
                    raise reply
                emit(reply)
    except ray.exceptions.RayError as error:
        raise ForensicError(f"Ray gave up ({type(error).__name__}); --resume goes on from --output") from error
    finally:
        ray.shutdown()


def _replies(job: Job, items: list[Input]) -> Iterator[Outcome | ForensicError]:
    import ray.data

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.execution_options.preserve_order = True  # which of two copies repeats the other depends on it
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    resources = ray.cluster_resources()
    cores, gpus = int(resources.get("CPU", 1)), resources.get("GPU", 0) * (job.device != "cpu")
    tasks = -(-len(items) // FILES_PER_TASK)
    workers = max(1, min(cores, tasks, int(8 * gpus) or cores))
    dataset = ray.data.from_items([{"item": pickle.dumps(item)} for item in items], override_num_blocks=tasks).map(
        ClusterWorker,
        fn_constructor_args=(job, os.getcwd()),
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
        num_cpus=1,
        num_gpus=1 / 8 if gpus else 0,  # the cues need a core each, and one core cannot fill a GPU
        max_task_retries=RETRIES,
    )
    for batch in dataset.iter_batches(batch_size=None, prefetch_batches=0):
        yield from map(pickle.loads, batch["reply"])
