"""Analysing one input. A bad file costs only its own result."""

from pathlib import Path

from forensic_cli.api import Analyzer
from forensic_cli.errors import CheckpointError, DiskFullError, ImageError, OutputError, UsageError
from forensic_cli.files import claim, write_atomically
from forensic_cli.imaging.loader import Picture, load_picture
from forensic_cli.outputs.card import illustrated_card
from forensic_cli.pipeline.examination import RunNetworks
from forensic_cli.results import Record, Result, Verdict, result_record
from forensic_cli.scan.inputs import STREAM, Input
from forensic_cli.scan.job import Job, Outcome
from forensic_cli.scan.outputs import render


class Runner:
    def __init__(self, job: Job, shared_gpu: RunNetworks | None = None) -> None:
        analyzer = Analyzer(job.model, job.device, trust_list=job.trust, _shared_gpu=shared_gpu)
        if analyzer.bundle != job.kit.identity:
            raise CheckpointError(f"a worker's {job.model} is not the model that the scan started with")
        self.job, self.analyse = job, getattr(analyzer, job.command)

    def __call__(self, item: Input) -> Outcome:
        if item.problem:
            return self.job.failure(item, item.problem)
        try:
            return self._illustrated(item.earlier) if item.earlier and item.card_only else self._outcome(item)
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
            with claim(job.plan.mirrored_claims(item), overwrite=job.plan.overwrite):
                for view, target in job.plan.targets(item).items():
                    data = render(view, target, picture.pixels, result)
                    if target == STREAM:
                        piped = data
                    else:
                        write_atomically(Path(target), data)
                    written[view] = target
        except (OutputError, UsageError) as error:
            problem = error
        record = result_record(item.name, job.about, result, written) | {"error": problem and str(problem)}
        if item.earlier and item.earlier["sha256"] == picture.sha256:
            record = _with_what_was_stored(record, item.earlier)
        return Outcome(record, self._card(record, picture, result), piped, disk_full=isinstance(problem, DiskFullError))

    def _illustrated(self, record: Record) -> Outcome:
        """A kept record's card. Only a suspect is worth analysing again for its detectors' views."""
        if record["verdict"] == Verdict.NO_EVIDENCE:
            return Outcome(record, self.job.stored_card(record), kept=True)
        picture = load_picture(Path(record["path"]))
        same = picture.sha256 == record["sha256"]
        card = self._card(record, picture, self.analyse(picture, self.job.mark_source, False)) if same else None
        return Outcome(record, card, kept=True)

    def _card(self, record: Record, picture: Picture, result: Result) -> str | None:
        if self.job.cards == "none":
            return None
        return illustrated_card(self.job.shown(record), picture, result.mask, result.views, self.job.cards == "compact")


def _with_what_was_stored(record: Record, earlier: Record) -> Record:
    """Doing a file again for one more output must not cost it its position, or the names of its pictures."""
    files = {view: name or earlier["files"].get(view) for view, name in record["files"].items()}
    record = record | {"files": files}
    position = (earlier["provenance"] or {}).get("gps")
    if record["tool"]["gps"] or not (position or earlier["tool"].get("gps")):
        return record
    return record | {"provenance": record["provenance"] | {"gps": position}, "tool": record["tool"] | {"gps": True}}
