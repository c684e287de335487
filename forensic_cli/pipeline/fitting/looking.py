"""Showing the planned pictures to the detectors, on every core."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from forensic_cli.datasets.examples import Example
from forensic_cli.datasets.masks import load_example
from forensic_cli.detectors.interface import Subject
from forensic_cli.errors import ForensicError, ImageError
from forensic_cli.imaging.content import why_unjudgeable
from forensic_cli.parallel import AskParent, ParallelMap
from forensic_cli.pipeline.batcher import Batcher
from forensic_cli.pipeline.bundle import Kit
from forensic_cli.pipeline.examination import Examiner, if_on_gpu, traces_in
from forensic_cli.pipeline.fitting.cache import SketchCache
from forensic_cli.pipeline.fitting.plan import Item
from forensic_cli.pipeline.votes import (
    Reading,
    coarse,
    direction_features,
    means_within,
    network_logits,
    sketch_traces,
    take_readings,
)
from forensic_cli.progress import Track, untracked
from forensic_cli.results import Evidence
from forensic_cli.synthesis.cases import FORGED, ORIGINAL, CaseMaker
from forensic_cli.synthesis.photos import Photo

log = logging.getLogger(__name__)

Lessons = dict[str, list[Any]]  # by detector


class Observation(NamedTuple):
    """All that the fit needs of one picture."""

    version: str
    content: str  # as the scout saw it, which is how it will be judged
    readings: dict[str, Reading]
    direction: list[float] | None = None  # of a copy that was found, signed so that positive is right

    @property
    def forged(self) -> bool:
        return self.version == FORGED


@dataclass(frozen=True)
class Looking:
    donors: Sequence[Photo]
    seed: int = 0
    device: str = "auto"
    workers: int | None = None
    cache: Path | None = None
    track: Track = untracked

    def observe(self, kit: Kit, items: Sequence[Item], description: str) -> list[Observation]:
        return list(self._map(kit, items, description, "observe"))

    def study(self, kit: Kit, items: Sequence[Item]) -> Lessons:
        taken = list(self._map(kit, items, "Studying", "study"))
        return {name: [lesson for each in taken for lesson in each[name]] for name in kit.bundle.detectors}

    def _map(self, kit: Kit, items: Sequence[Item], description: str, task: str) -> Iterator[Any]:
        start = partial(_start, kit, self.donors, self.seed, self.device, self.cache, task)
        batcher, extra = Batcher(kit, self.device), kit.extra_bytes
        with ParallelMap(start, lambda _, why: why, len(items), self.workers, batcher, extra_bytes=extra) as look:
            for item, result in zip(items, self.track(look(items), description, len(items)), strict=True):
                if not isinstance(result, str):
                    yield result
                elif isinstance(item, Example) or (item.version == ORIGINAL and item.path):
                    log.warning("skipping %s: %s", item.image if isinstance(item, Example) else item.path, result)


def _start(
    kit: Kit, donors: Sequence[Photo], seed: int, device: str, cache: Path | None, task: str, ask: AskParent | None
) -> Callable[[Item], Any]:
    looker = Looker(kit, Examiner(kit, device, if_on_gpu(ask, device)), CaseMaker(donors, seed), cache)
    return partial(looker.attempt, getattr(looker, task))


class Looker:
    def __init__(self, kit: Kit, examiner: Examiner, maker: CaseMaker, cache: Path | None) -> None:
        self.examiner, self.maker = examiner, maker
        self.cache = SketchCache(cache, kit.bundle, examiner.detectors)

    def attempt(self, task: Callable[[Item, Subject, np.ndarray | None], Any], item: Item) -> Any:
        """A string says why the picture cannot be used."""
        try:
            picture, edited = load_example(item)[:2] if isinstance(item, Example) else self.maker(item)
        except ImageError as error:
            return str(error)
        return why_unjudgeable(picture.pixels) or task(item, self.cache.subject(picture, self.examiner.survey), edited)

    def study(self, _: Item, subject: Subject, edited: np.ndarray | None) -> Lessons:
        return {
            name: detector.study(subject, edited) if edited is not None and subject.content in detector.contents else []
            for name, detector in self.examiner.detectors.items()
        }

    def observe(self, item: Item, subject: Subject, edited: np.ndarray | None) -> Observation:
        sketches, missing = self.cache.read(subject)
        version = FORGED if isinstance(item, Example) else item.version
        if version == FORGED:  # forgeries tell nothing about these
            missing = [name for name in missing if not self.examiner.detectors[name].alarm_share]
        examination = self.examiner.examine(subject, only=missing)
        for name, outcome in examination.items():
            if isinstance(outcome, Evidence) and outcome.error:  # its vote would be fitted on what it did not see
                source = item.image if isinstance(item, Example) else item.path or "a drawn page"
                raise ForensicError(f"the {name} detector failed on a version of {source}: {outcome.error}")
        sketches |= sketch_traces(traces_in(examination))
        self.cache.write(subject, sketches, missing)
        direction = None
        for sketch in (each for each in sketches.values() if len(each.seams) and edited is not None):
            lead = means_within(coarse([np.asarray(edited)])[0] / 255, sketch.parts) @ (1, -1)
            if abs(lead) > 0.5:
                features = direction_features(sketch.parts, sketch.seams, network_logits(sketches))
                direction = [float(np.sign(lead) * value) for value in features]
        return Observation(version, subject.content, take_readings(subject, sketches), direction)
