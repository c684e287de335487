"""Analysing one input. A bad file costs only its own result."""

from pathlib import Path

from forensic_cli.api import Analyzer
from forensic_cli.errors import CheckpointError, DiskFullError, ImageError, OutputError, UsageError
from forensic_cli.files import claim, write_atomically
from forensic_cli.imaging.loader import Picture
from forensic_cli.imaging.overlay import VERDICT_COLOURS
from forensic_cli.inputs.item import STREAM, Input
from forensic_cli.inputs.revisit import load_unchanged
from forensic_cli.outputs.card import card_pictures
from forensic_cli.outputs.comparison import pair_pictures
from forensic_cli.outputs.views import Pictures
from forensic_cli.pipeline.examination import RunNetworks
from forensic_cli.results import Record, Result, Verdict, result_record
from forensic_cli.reuse.originals import compared_matches
from forensic_cli.reuse.sketch import Sketch, sketch_of
from forensic_cli.reuse.store import Name, Store
from forensic_cli.scan.job import Job, Outcome, with_origin
from forensic_cli.scan.outputs import render


class Runner:
    def __init__(self, job: Job, shared_gpu: RunNetworks | None = None) -> None:
        analyzer = Analyzer(job.model, job.device, trust_list=job.trust, _shared_gpu=shared_gpu)
        if analyzer.bundle != job.kit.identity:
            raise CheckpointError(f"a worker's {job.model} is not the model that the scan started with")
        self.job, self.analyse = job, getattr(analyzer, job.command)
        self.index = None if job.index is None else Store(job.index)

    def __call__(self, item: Input) -> Outcome:
        if item.problem:
            return self.job.failure(item, item.problem)
        try:
            return self._illustrated(item, item.earlier) if item.earlier and item.kept else self._outcome(item)
        except ImageError as error:
            return self.job.failure(item, str(error))
        except MemoryError:
            return self.job.failure(item, "not enough memory to analyse it")

    def _outcome(self, item: Input) -> Outcome:
        job = self.job
        picture = item.load()
        result = self.analyse(picture, job.mark_source, job.gps, region=job.region, metadata=job.metadata)
        written, piped, problem = {}, None, None
        try:
            with claim(job.plan.mirrored_claims(item), overwrite=job.plan.overwrite):
                for view, target in job.plan.targets(item).items():
                    values = result.heatmap if view == "heatmap" else result.mask
                    data = render(view, target, picture.pixels, values, VERDICT_COLOURS[result.verdict])
                    if target == STREAM:
                        piped = data
                    else:
                        write_atomically(Path(target), data)
                    written[view] = target
        except (OutputError, UsageError) as error:
            problem = error
        record = result_record(item.name, job.about, result, written) | {"error": problem and str(problem)}
        sketch = sketch_of(picture.intact_part()) if job.repeats or job.index else None
        matches, pairs = self._matches(item, picture, sketch) if sketch else ([], {})
        record = with_origin(record, item) | {"matches": matches}
        if item.earlier and item.earlier["sha256"] == picture.sha256:
            record, sketch = _with_what_was_stored(record, item.earlier), None
        card = None if job.cards == "none" else self._card(record, item, picture, result, pairs)
        full = isinstance(problem, DiskFullError)
        return Outcome(record, card, piped, disk_full=full, sketch=sketch if job.repeats else None)

    def _matches(self, item: Input, picture: Picture, sketch: Sketch) -> tuple[list[Record], dict[str, Pictures]]:
        """And for the report, their pictures by hash."""
        matches, pairs = [], {}
        for each in () if self.index is None else compared_matches(self.index, picture, sketch, Name.of(item)):
            matches.append(each.record)
            if self.job.cards != "none" and each.record["sha256"] not in pairs:
                pairs[each.record["sha256"]] = pair_pictures(each.original, picture, each.comparison)
        return matches, pairs

    def _illustrated(self, item: Input, record: Record) -> Outcome:
        """A kept record's card. Only a suspect is worth analysing again for its detectors' views."""
        if record["verdict"] == Verdict.NO_EVIDENCE:
            return Outcome(record, self.job.stored_card(record, item), kept=True)
        if not (picture := load_unchanged(item, record["sha256"])):
            return Outcome(record, kept=True)
        result = self.analyse(picture, self.job.mark_source, region=self.job.region)
        return Outcome(record, self._card(record, item, picture, result, {}), kept=True)

    def _card(
        self, record: Record, item: Input, picture: Picture, result: Result, pairs: dict[str, Pictures]
    ) -> Pictures:
        return card_pictures(record, item, picture, result.mask, result.views, pairs, self.job.cards == "compact")


def _with_what_was_stored(record: Record, earlier: Record) -> Record:
    """Doing a file again for one more output must not cost it what earlier options gave."""
    files = {view: name or earlier["files"].get(view) for view, name in record["files"].items()}
    record = record | {"files": files, "repeats": earlier["repeats"]}
    tool = record["tool"]
    if not tool["index"]:
        record["matches"], tool = earlier["matches"], tool | {"index": earlier["tool"].get("index")}
    position = (earlier["provenance"] or {}).get("gps")
    if not tool["gps"] and (position or earlier["tool"].get("gps")):
        record["provenance"], tool = record["provenance"] | {"gps": position}, tool | {"gps": True}
    metadata = earlier["metadata"] and earlier["metadata"] | (record["metadata"] or {})
    return record | {"tool": tool, "metadata": metadata or record["metadata"]}
