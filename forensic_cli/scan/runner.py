"""Analysing one input. A bad file costs only its own result."""

from pathlib import Path

from forensic_cli.api import Analyzer
from forensic_cli.errors import CheckpointError, DiskFullError, ImageError, OutputError
from forensic_cli.files import write_atomically
from forensic_cli.imaging.loader import load_picture
from forensic_cli.inference.predictor import RunNetwork
from forensic_cli.results import result_record
from forensic_cli.scan.inputs import STREAM, Input
from forensic_cli.scan.job import Job, Outcome
from forensic_cli.scan.outputs import render


class Runner:
    def __init__(self, job: Job, shared_gpu: RunNetwork | None = None) -> None:
        analyzer = Analyzer(job.model, job.device, _shared_gpu=shared_gpu)
        if analyzer.model != job.identity:
            raise CheckpointError(f"a worker's {job.model} is not the model that the scan started with")
        self.job, self.analyse = job, getattr(analyzer, job.command)

    def __call__(self, item: Input) -> Outcome:
        if item.problem:
            return self.job.failure(item, item.problem)
        try:
            return self._outcome(item)
        except ImageError as error:
            return self.job.failure(item, str(error))
        except MemoryError:
            return self.job.failure(item, "not enough memory to analyse it")

    def _outcome(self, item: Input) -> Outcome:
        job = self.job
        picture = load_picture(Path(item.name) if item.content is None else item.content)
        result = self.analyse(picture, job.mark_source, job.gps)
        written, piped, problem = {}, None, None
        try:
            for view, target in job.plan.targets(item).items():
                data = render(view, target, picture.pixels, result)
                if target == STREAM:
                    piped = data
                else:
                    write_atomically(Path(target), data)
                written[view] = target
        except OutputError as error:
            problem = error
        record = result_record(item.name, job.about, result, written) | {"error": problem and str(problem)}
        card = None
        if job.cards != "none":
            from forensic_cli.report.card import illustrated_card

            card = illustrated_card(record, picture, result, compact=job.cards == "compact")
        return Outcome(record, card, piped, disk_full=isinstance(problem, DiskFullError))
