"""A whole scan: inputs to workers, and their outcomes to every file that was asked for."""

import os
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from forensic_cli.errors import DiskFullError, OutputError, UsageError
from forensic_cli.files import check_claims, claim
from forensic_cli.parallel import ParallelMap
from forensic_cli.pipeline.batcher import Batcher
from forensic_cli.scan.destinations import Destinations, Recorder, recording
from forensic_cli.scan.inputs import STREAM, Inputs
from forensic_cli.scan.interrupts import ctrl_c_deferred
from forensic_cli.scan.job import Emit, Job, Outcome, Work
from forensic_cli.scan.resuming import kept_or_due
from forensic_cli.scan.start_up import start_runner
from forensic_cli.scan.summaries import FULL_CARDS


class Scan:
    def __init__(self, job: Job, inputs: Inputs, destinations: Destinations, list_file: str | None = None) -> None:
        self.inputs, self.destinations, self.list_file = inputs, destinations, list_file
        self.tally: Counter[str] = Counter()  # verdicts, and failures
        self.kept = 0
        self._rest = iter(inputs)
        # A list may come slowly, so it is looked into only if something depends on its length.
        looking = inputs.listed is None or job.plan.named or destinations.report
        self._first = list(islice(self._rest, FULL_CARDS + 1 if looking else 0))
        self.size = len(self._first) if looking and len(self._first) <= FULL_CARDS else None  # None: many
        self.job = replace(job, cards="full" if self.size is not None else "compact") if destinations.report else job

    def run(self, show: Emit, workers: int | None = None, ray: str | None = None) -> None:
        """Raises UsageError, before any work, for a request that would lose something."""
        with self._claimed(), recording(self.destinations, self.job) as recorder:
            emit = partial(self._emit, recorder, show)
            work: Work = chain(self._first, self._rest)
            if resumed := recorder.resumed:
                work = (
                    kept_or_due(self.job, item, resumed.stored(item.name)) for item in chain(self._first, self._rest)
                )
            self._dispatch(work, emit, workers, ray)
            if resumed:
                resumed.settle()
                for record in resumed.unmet():
                    emit(Outcome(record, self.job.stored_card(record), kept=True))

    def _claimed(self) -> ExitStack:
        plan, to = self.job.plan, self.destinations
        plan.check(len(self._first))
        typed = [self.inputs.typed(path) for path in self.inputs.paths if not os.path.isdir(path)]
        if len(typed) < len(self.inputs.paths) or self.inputs.listed is not None:  # then not all outputs are known yet
            for item in typed:
                if plan.is_output(item.name):
                    raise UsageError(f"{item.name} is an input, and --out-dir could overwrite it")
        if plan.overwrite and plan.folder and plan.folder.is_dir() and any(plan.folder.iterdir()):
            self._all_names()  # any file there may go, so we must know that none is an input
        known = {item.name: item for item in chain(typed, self._first)}.values()
        names = [item.name for item in known] + ([self.list_file] if self.list_file else [])
        sources = [*self.job.kit.files, *self.job.trust.files, *(0 if name == STREAM else name for name in names)]
        files = to.claims(self._all_names)
        mirrored = [each for item in known if not item.problem for each in plan.mirrored_claims(item)]
        # A resume may have no need to write them, and a worker claims each that it does write.
        check_claims([*files, *plan.named_claims(), *mirrored], sources, overwrite=True)
        check_claims([] if to.resume else mirrored, [], plan.overwrite)
        check_claims(plan.named_claims(), [], plan.overwrite)
        with ExitStack() as claims:
            claims.enter_context(claim(files, overwrite=plan.overwrite))
            for picture in plan.named_claims():
                with suppress(OutputError):  # the verdict is still worth having, and its record will say so
                    claims.enter_context(claim([picture], overwrite=plan.overwrite))
            return claims.pop_all()

    def _all_names(self) -> list[str]:
        self._first += self._rest
        return [item.name for item in self._first]

    def _emit(self, recorder: Recorder, show: Emit, outcome: Outcome) -> None:
        record = outcome.record
        with ctrl_c_deferred():  # so that every file has the record, or none
            recorder.add(outcome)
            outcome_name = "not judged" if record.get("judged") is False else record["verdict"]
            self.tally.update(filter(None, [outcome_name, record["error"] and "failed"]))
            self.kept += outcome.kept
        show(replace(outcome, record=self.job.shown(record)))
        if outcome.disk_full:
            raise DiskFullError("stopping, since the disk is full")

    def _dispatch(self, work: Work, emit: Emit, workers: int | None, ray: str | None) -> None:
        job = self.job
        if ray:
            from forensic_cli.scan.cluster import run_on_ray

            run_on_ray(ray, job, work, emit)
            return
        analyse = ParallelMap(partial(start_runner, job), job.failure, self.size, workers, Batcher(job.kit, job.device))
        try:
            for outcome in analyse(work):
                emit(outcome)
        finally:
            for outcome in analyse.stop():
                with suppress(Exception):  # the cause of the ending is on its way up already
                    emit(outcome)
