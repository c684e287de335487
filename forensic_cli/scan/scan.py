"""A whole scan: inputs to workers, and their outcomes to every file that was asked for."""

import os
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

from forensic_cli.errors import DiskFullError, UsageError
from forensic_cli.files import refuse_to_overwrite, require_writable_folder
from forensic_cli.imaging.formats import seems_image
from forensic_cli.models.shipped import locate_model
from forensic_cli.results import Verdict
from forensic_cli.scan.inputs import Input, Inputs
from forensic_cli.scan.interrupts import ctrl_c_deferred
from forensic_cli.scan.job import Emit, Job, Outcome, Work
from forensic_cli.scan.start_up import import_torch

POOL_FROM = 6  # fewer files are done sooner than workers start
FULL_CARDS = 20  # in a report on more files than this, only suspect ones get large pictures


class Summary(Protocol):
    """The table and the report, which cover kept results too."""

    def add(self, record: dict[str, Any], card: str | None) -> None: ...


@dataclass(frozen=True)
class Destinations:
    output: Path | None = None
    csv: Path | None = None
    report: Path | None = None
    resume: bool = False
    overwrite: bool = False

    def check(self, job: Job, others: list[str]) -> None:
        """`others`: the files that are read or written besides."""
        if self.resume and (not self.output or self.overwrite):
            raise UsageError("--resume needs --output, and cannot go with --overwrite")
        files = {f"--{name}": path for name in ("output", "csv", "report") if (path := getattr(self, name))}
        places = [os.path.realpath(path) for path in [*files.values(), *job.plan.named.values()]]
        if len(set(places)) < len(places):
            raise UsageError("each output must go to a different place")
        refuse_to_overwrite([*others, locate_model(job.model)], files.values())
        for option, path in files.items():
            if str(path) == "-":
                raise UsageError(f"{option} needs a file's name; --json prints the records")
            if path.is_file() and seems_image(path):
                raise UsageError(f"{option} {path} is an image, and will not be overwritten")
            # A resumed scan makes its own table and report again.
            if path.is_file() and not (self.overwrite or (self.resume and self.output and self.output.exists())):
                resuming = "--resume to go on with it, " if option == "--output" else ""
                raise UsageError(f"{path} exists: add {resuming}--overwrite to replace it, or choose another name")
        for path in files.values():
            if path.is_file() or not path.exists():
                require_writable_folder(path.parent)


class Scan:
    def __init__(self, job: Job, inputs: Inputs, destinations: Destinations, list_file: str | None = None) -> None:
        """Raises UsageError, before any work, for a request that would lose something."""
        self.inputs, self.destinations = inputs, destinations
        self.tally: Counter[str] = Counter()  # verdicts, and failures
        self.kept = 0
        self._rest = iter(inputs)
        # A list may come slowly, so it is looked into only if something depends on its length.
        looking = inputs.listed is None or job.plan.named or destinations.report
        self._first = list(islice(self._rest, FULL_CARDS + 1 if looking else 0))
        self.size = len(self._first) if looking and len(self._first) <= FULL_CARDS else None  # None: many
        self.job = replace(job, cards="full" if self.size is not None else "compact") if destinations.report else job
        typed = [inputs.typed(path) for path in inputs.paths if not os.path.isdir(path)]
        job.plan.check(self._first if job.plan.named else typed, locate_model(job.model))
        if len(typed) < len(inputs.paths) or inputs.listed is not None:  # then not all outputs are known yet
            for item in typed:
                if job.plan.is_output(item.name):
                    raise UsageError(f"{item.name} is an input, and --out-dir could overwrite it")
        destinations.check(job, [*(item.name for item in typed), *filter(None, [list_file])])

    def run(self, show: Emit, workers: int | None = None, ray: str | None = None) -> None:
        with ExitStack() as stack:
            to = self.destinations
            results = None
            if to.output:
                from forensic_cli.scan.results_file import open_results

                results = stack.enter_context(open_results(to.output, self.job, to.resume))
            summaries = self._open_summaries(stack)

            def emit(outcome: Outcome) -> None:
                record = outcome.record
                with ctrl_c_deferred():  # so that every file has the record, or none
                    if results and not outcome.kept:
                        results.add(record)
                    for summary in summaries:
                        summary.add(record, outcome.card)
                    self.tally.update(filter(None, [record["verdict"], record["error"] and "failed"]))
                    self.kept += outcome.kept
                show(outcome)
                if outcome.disk_full:
                    raise DiskFullError("stopping, since the disk is full")

            def kept_or_due(item: Input) -> Input | Outcome:
                record = results.earlier(item) if results else None
                # Records hold no pictures, so a report has to look at the suspects again.
                again = record and to.report and record["verdict"] != Verdict.NO_EVIDENCE and os.path.isfile(item.name)
                return Outcome(record, kept=True) if record and not again else item

            self._dispatch(map(kept_or_due, chain(self._first, self._rest)), emit, workers, ray)

    def _open_summaries(self, stack: ExitStack) -> list[Summary]:
        summaries: list[Summary] = []
        if self.destinations.csv:
            from forensic_cli.report.table import TableFile

            summaries.append(stack.enter_context(closing(TableFile(self.destinations.csv, self.job.gps))))
        if self.destinations.report:
            from forensic_cli.report.page import ReportFile

            summaries.append(stack.enter_context(ReportFile(self.destinations.report, self.job.about, self.job.gps)))
        return summaries

    def _dispatch(self, work: Work, emit: Emit, workers: int | None, ray: str | None) -> None:
        if ray:
            from forensic_cli.scan.cluster import run_on_ray

            run_on_ray(ray, self.job, work, emit)
        elif workers or self.size is None or self.size >= POOL_FROM:
            from forensic_cli.scan.pool import Pool

            Pool(self.job, workers).run(work, emit)
        else:
            import_torch()
            from forensic_cli.scan.runner import Runner

            runner = Runner(self.job)
            for item in work:
                emit(item if isinstance(item, Outcome) else runner(item))
