"""The Python interface: load a model once, analyse many pictures."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from forensic_cli.analysis import Analysis, preview_of
from forensic_cli.detectors.declared_ai import with_declaration
from forensic_cli.detectors.interface import NETWORK
from forensic_cli.errors import ImageError
from forensic_cli.imaging.content import why_unjudgeable
from forensic_cli.imaging.loader import ImageSource, Picture, as_picture
from forensic_cli.imaging.operations import shape_of
from forensic_cli.inputs.discovery import Inputs
from forensic_cli.inputs.item import Input
from forensic_cli.models.prediction import to_heatmap
from forensic_cli.models.shipped import DEFAULT_MODEL
from forensic_cli.parallel import AskParent, ParallelMap, runs_in_process
from forensic_cli.parallel.pool import WORKERS_FROM
from forensic_cli.pipeline.batcher import Batcher
from forensic_cli.pipeline.bundle import open_kit
from forensic_cli.pipeline.conclusion import conclude
from forensic_cli.pipeline.examination import Examiner, Memory, RunNetworks, if_on_gpu, traces_in
from forensic_cli.pipeline.padding import pad_result, part_to_analyse
from forensic_cli.pipeline.regions import find_regions, overlay_boxes, suspect_mask
from forensic_cli.provenance.flags import picture_flags
from forensic_cli.provenance.listing import list_metadata
from forensic_cli.provenance.reader import read_provenance
from forensic_cli.provenance.trust import PemFile, Trust, open_trust
from forensic_cli.results import MARKED, Box, Evidence, Finding, Provenance, Result, Verdict


class Analyzer:
    """`model` is a shipped model's name, a bundle or a checkpoint; `device` is auto, cpu, cuda or mps.

    `trust_list` is one or more PEM files, whose certificates vouch for Content Credentials as C2PA's own lists do.
    """

    def __init__(
        self,
        model: str | Path = DEFAULT_MODEL,
        device: str = "auto",
        *,
        trust_list: PemFile | Iterable[PemFile] | Trust | None = None,
        _shared_gpu: RunNetworks | None = None,
        _memory: Memory | None = None,
    ) -> None:
        self._settings = model, device
        self._trust = trust_list if isinstance(trust_list, Trust) else open_trust(trust_list)
        self._kit = open_kit(model)
        self.model, self.bundle = self._kit.model, self._kit.identity
        self._examiner = Examiner(self._kit, device, _shared_gpu)
        self._memory = _memory

    def detect(
        self,
        image: ImageSource,
        mark_source: bool = False,
        gps: bool = False,
        *,
        region: Box | None = None,
        metadata: bool = False,
    ) -> Analysis:
        """The verdict, with a mask that is empty exactly when the verdict is `no-evidence`.

        `mark_source` marks a copy's source too, and `gps` adds the photo's position to its provenance.
        `region`, as left, top, right and bottom, is analysed in place of the whole. `metadata` lists all of it.
        """
        return self._analyse(as_picture(image), mark_source, gps, region, metadata, follow_verdict=True)

    def localize(
        self,
        image: ImageSource,
        mark_source: bool = False,
        gps: bool = False,
        *,
        region: Box | None = None,
        metadata: bool = False,
    ) -> Analysis:
        """Where the edit would be, whatever the verdict: the mask is the heatmap at 0.5."""
        return self._analyse(as_picture(image), mark_source, gps, region, metadata, follow_verdict=False)

    def detect_many(
        self, images: Iterable[ImageSource], workers: int | None = None, **options: Any
    ) -> Iterator[tuple[str | int, Analysis | ImageError]]:
        """In their order, on every core. A path may be a folder or a container too. `options` are those of `detect`.

        Each comes with its path, or else its place among `images`. One that cannot be read gives an ImageError.
        """
        tasks = _tasks([images] if isinstance(images, str | os.PathLike) else images)
        first = list(islice(tasks, WORKERS_FROM))
        count = len(first) if len(first) < WORKERS_FROM else None
        alone = runs_in_process(count, workers)
        start = partial(_start, self if alone else (*self._settings, self._trust), options)
        batcher = Batcher(self._kit, self._settings[1])
        with ParallelMap(start, _died, count, workers, batcher, _working_bytes, self._kit.extra_bytes) as analyse:
            yield from analyse(chain(first, tasks))

    def _analyse(
        self, picture: Picture, mark_source: bool, gps: bool, region: Box | None, metadata: bool, follow_verdict: bool
    ) -> Analysis:
        provenance = read_provenance(picture, gps, self._trust)
        part = part_to_analyse(picture, region) if region else picture.intact
        result = self._judge(picture.part(part) if part else picture, provenance, mark_source, follow_verdict)
        result = with_declaration(result, bool(picture.content), follow_verdict)
        result = replace(
            pad_result(result, part, shape_of(picture.pixels)) if part else result,
            region=part if region else None,
            flags=picture_flags(picture, provenance),
            metadata=list_metadata(picture, gps) if metadata else None,
        )
        return Analysis(**vars(result), preview=preview_of(picture.pixels))

    def _judge(self, picture: Picture, provenance: Provenance, mark_source: bool, follow_verdict: bool) -> Result:
        shape = shape_of(picture.pixels)
        blank = Result(
            verdict=Verdict.NO_EVIDENCE,
            score=0.0,
            heatmap=np.zeros(shape, np.uint8),
            mask=np.zeros(shape, bool),
            regions=[],
            copies=[],
            evidence={},
            views={},
            provenance=provenance,
            model=self.model,
            bundle=self.bundle,
            sha256=picture.sha256,
            frame=picture.frame,
            frames=picture.frames,
            damage=picture.damage,
        )
        detectors = self._examiner.detectors
        if why := why_unjudgeable(picture.pixels):
            evidence = {
                name: Evidence(Finding.NOT_APPLICABLE, why, title=each.title) for name, each in detectors.items()
            }
            return replace(blank, evidence=evidence, judged=False)
        subject, examination = self._examiner.look(picture, self._memory)
        traces = traces_in(examination)
        verdict, score, marking, evidence = conclude(self._kit.bundle, detectors, subject, examination, mark_source)
        heatmap = to_heatmap(marking.logits, shape)
        if not follow_verdict:
            mask = heatmap >= MARKED
        else:
            mask = blank.mask if verdict is Verdict.NO_EVIDENCE else suspect_mask(heatmap)
        return replace(
            blank,
            verdict=verdict,
            score=score,
            heatmap=heatmap,
            mask=mask,
            regions=find_regions(mask, heatmap, traces[NETWORK].kinds if NETWORK in traces else None, marking),
            copies=marking.copies,
            evidence=evidence,
            views={name: trace.view for name, trace in traces.items() if trace.view is not None},
            content=subject.content,
            overlays=overlay_boxes(subject.overlay, shape),
        )


Task = tuple[str | int, ImageSource | Input]


def _tasks(images: Iterable[ImageSource]) -> Iterator[Task]:
    for place, image in enumerate(images):
        if isinstance(image, str | os.PathLike):
            yield from ((item.name, item) for item in Inputs([os.fspath(image)]))
        else:
            yield place, image


def _died(task: Task, why: str) -> tuple[str | int, Analysis | ImageError]:
    return task[0], ImageError(why)


def _working_bytes(task: Task) -> int:
    return task[1].working_bytes() if isinstance(task[1], Input) else 0


def _start(
    given: Analyzer | tuple[str | Path, str, Trust], options: dict[str, Any], ask_parent: AskParent | None
) -> Callable[[Task], tuple[str | int, Analysis | ImageError]]:
    if not isinstance(given, Analyzer):
        model, device, trust = given
        given = Analyzer(model, device, trust_list=trust, _shared_gpu=if_on_gpu(ask_parent, device))

    def detect(task: Task) -> tuple[str | int, Analysis | ImageError]:
        name, image = task
        try:
            return name, given.detect(image.load() if isinstance(image, Input) else image, **options)
        except ImageError as error:
            return name, error

    return detect
