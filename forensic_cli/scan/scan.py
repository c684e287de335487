"""A whole scan: inputs to workers, and their outcomes to every file that was asked for."""

import os
from collections import Counter
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice, repeat

from forensic_cli.errors import DiskFullError, OutputError, UsageError
from forensic_cli.files import check_claims, claim
from forensic_cli.inputs.containers.formats import NO_PICTURES
from forensic_cli.inputs.discovery import Inputs
from forensic_cli.inputs.item import STREAM, Input, split_member, take
from forensic_cli.inputs.revisit import revisit
from forensic_cli.parallel import ParallelMap
from forensic_cli.pipeline.batcher import Batcher
from forensic_cli.reuse.store import FILE as INDEX_FILE
from forensic_cli.scan.destinations import Destinations, Recorder, recording
from forensic_cli.scan.interrupts import ctrl_c_deferred
from forensic_cli.scan.job import Cards, Emit, Job, Outcome, Work
from forensic_cli.scan.outputs import takes_named
from forensic_cli.scan.repeats import Repeats
from forensic_cli.scan.resuming import kept_or_due
from forensic_cli.scan.start_up import start_runner
from forensic_cli.scan.summaries import FULL_CARDS

HELD_BYTES = 1 << 28  # of members, while it looks how many inputs there are
PICTURELESS = "without pictures"


class Scan:
    def __init__(self, job: Job, inputs: Inputs, destinations: Destinations, list_file: str | None = None) -> None:
        self.inputs, self.destinations, self.list_file = inputs, destinations, list_file
        self.tally: Counter[str] = Counter()  # verdicts, and failures
        self.kept = self.reused = self.flagged = 0
        inputs.keeps_listing = bool(destinations.report)
        self._rest = iter(inputs)
        # A list may come slowly, so it is looked into only if something depends on its length.
        looking = inputs.listed is None or job.plan.named or destinations.report
        self._first = list(take(self._rest, FULL_CARDS if looking else 0, HELD_BYTES))
        beyond = list(islice(self._rest, bool(looking)))
        self.size = len(self._first) if looking and not beyond else None  # None: many
        self._first += beyond
        cards: Cards = "none" if not destinations.report else "compact" if self.size is None else "full"
        self.job = replace(job, cards=cards, repeats=job.repeats and (self.size != 1 or destinations.resume))

    def run(self, show: Emit, workers: int | None = None, ray: str | None = None) -> None:
        """Raises UsageError, before any work, for a request that would lose something."""
        with self._claimed(), recording(self.destinations, self.job, self.inputs.listing) as recorder:
            resumed = recorder.resumed
            with closing(Repeats(resumed.records if resumed else tuple, workers)) as repeats:
                emit = partial(self._emit, recorder, repeats, show)
                items = chain(self._first, self._rest)
                work = (kept_or_due(self.job, item, resumed.stored(item.name)) for item in items) if resumed else items
                self._dispatch(work, emit, workers, ray)
                if resumed:
                    resumed.settle()
                    unmet = revisit(resumed.unmet()) if self.destinations.report else zip(resumed.unmet(), repeat(None))
                    for record, item in unmet:
                        emit(Outcome(record, self.job.stored_card(record, item), kept=True))

    def _claimed(self) -> ExitStack:
        plan, to = self.job.plan, self.destinations
        plan.check(sum(map(takes_named, self._first)))
        typed = [self.inputs.typed(path) for path in self.inputs.paths if not os.path.isdir(path)]
        if len(typed) < len(self.inputs.paths) or self.inputs.listed is not None:  # then not all outputs are known yet
            for item in typed:
                if plan.is_output(item.name):
                    raise UsageError(f"{item.name} is an input, and --out-dir could overwrite it")
        ahead: list[str] = []
        if plan.overwrite and plan.folder and plan.folder.is_dir() and any(plan.folder.iterdir()):
            ahead = self.inputs.files_ahead()  # any file there may go, so we must know that none is an input
        known = {item.name: item for item in chain(typed, self._first)}.values()
        names = [split_member(item.file) or item.file for item in known] + ahead
        names += [str(file) for file in (self.list_file, to.filing.notes_file) if file]
        names += [str(self.job.index / INDEX_FILE)] if self.job.index else []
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
        return [item.file for item in self._first] + self.inputs.files_ahead()

    def _emit(self, recorder: Recorder, repeats: Repeats, show: Emit, outcome: Outcome) -> None:
        if outcome.sketch:
            found = repeats(outcome.record["path"], outcome.sketch)
            outcome = replace(outcome, record=outcome.record | {"repeats": found})
        record = outcome.record
        with ctrl_c_deferred():  # so that every file has the record, or none
            recorder.add(outcome)
            outcome_name = "not judged" if record.get("judged") is False else record["verdict"]
            problem = PICTURELESS if record["error"] == NO_PICTURES else record["error"] and "failed"
            self.tally.update(filter(None, [outcome_name, problem]))
            self.reused += bool(record["matches"] or record["repeats"])
            self.flagged += bool(record["flags"])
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
        start, batcher = partial(start_runner, job), Batcher(job.kit, job.device)
        analyse = ParallelMap(start, job.failure, self.size, workers, batcher, Input.working_bytes, job.kit.extra_bytes)
        try:
            for outcome in analyse(work):
                emit(outcome)
        finally:
            for outcome in analyse.stop():
                with suppress(Exception):  # the cause of the ending is on its way up already
                    emit(outcome)
