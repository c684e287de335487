"""Starting an analysis quickly, in a worker or in the scan's own process."""

import gc
import importlib
import sys
from collections.abc import Callable

from forensic_cli.inputs.item import Input
from forensic_cli.parallel import AskParent
from forensic_cli.scan.job import Job, Outcome


def start_runner(job: Job, ask_parent: AskParent | None) -> Callable[[Input], Outcome]:
    import_torch()
    from forensic_cli.pipeline.examination import if_on_gpu
    from forensic_cli.scan.runner import Runner

    return Runner(job, if_on_gpu(ask_parent, job.device))


def import_torch() -> None:
    """A third of the usual time goes on searching its objects for garbage, at import and again at exit."""
    if "torch" not in sys.modules:
        gc.disable()
        try:
            importlib.import_module("torch")
        finally:
            gc.freeze()
            gc.enable()
