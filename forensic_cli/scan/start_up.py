"""Starting an analysis quickly, in a worker or in the scan's own process."""

import gc
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from forensic_cli.inputs.item import Input
from forensic_cli.models.shipped import hash_of
from forensic_cli.parallel import AskParent
from forensic_cli.scan.job import Job, Outcome


def start_runner(job: Job, ask_parent: AskParent | None) -> Callable[[Input], Outcome]:
    with _without_collecting(), ThreadPoolExecutor(1) as beside:
        for file in job.kit.files[1:]:  # on another core, while Python imports; a failure shows when it is loaded
            beside.submit(hash_of, file)
        from forensic_cli.pipeline.examination import if_on_gpu
        from forensic_cli.scan.runner import Runner

        return Runner(job, if_on_gpu(ask_parent, job.device))


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A third of torch's import goes on searching its objects for garbage, and as much again at exit."""
    if "torch" in sys.modules:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
