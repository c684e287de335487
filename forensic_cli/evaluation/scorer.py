"""Scoring a dataset's images with several systems, on every core."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from forensic_cli.datasets.examples import Dataset, Example
from forensic_cli.datasets.masks import load_example
from forensic_cli.errors import DatasetError, ImageError
from forensic_cli.evaluation.answers import System
from forensic_cli.evaluation.attacks import Attack
from forensic_cli.evaluation.contact_sheet import CELL
from forensic_cli.evaluation.journal import Journal
from forensic_cli.evaluation.scoring import Row, score_image
from forensic_cli.imaging.loader import describe_encoding
from forensic_cli.imaging.metadata import Metadata
from forensic_cli.imaging.operations import resize, resize_mask, shape_of, shrink_to
from forensic_cli.parallel import AskParent, Done, ParallelMap, runs_in_process
from forensic_cli.pipeline.bundle import open_kit
from forensic_cli.progress import Track

log = logging.getLogger(__name__)

OpenSystems = Callable[[], Sequence[System]]


@dataclass(frozen=True)
class Case:
    example: Example
    name: str
    attack: Attack
    seed: int


class Small(NamedTuple):
    """Of a contact sheet's size, so that they cost little to send and to queue."""

    pixels: np.ndarray
    truth: np.ndarray | None
    heatmaps: list[np.ndarray]  # by system


@dataclass(frozen=True)
class Scored:
    case: Case
    rows: list[Row]  # by system
    encoding: str
    small: Small | None = None  # None if the rows are from a stopped run


class Scorer:
    """Use it in a `with`. `open_systems` is pickled: each worker opens its own, and keeps them for every call."""

    def __init__(
        self, open_systems: OpenSystems, count: int | None = None, workers: int | None = 0, extra_bytes: int = 0
    ) -> None:
        self.systems = open_systems()
        self.labels = distinct(
            [each.identity["name"] + " (network)" * (each.identity["mode"] == "network") for each in self.systems]
        )
        start = partial(_start, (lambda: self.systems) if runs_in_process(count, workers) else open_systems)
        self._map = ParallelMap(start, lambda _, why: why, count, workers, extra_bytes=extra_bytes)
        self._journal: Journal | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._map.stop()

    @contextmanager
    def resuming(self, folder: Path) -> Iterator[None]:
        """Rows are kept in `folder` until the `with` ends well."""
        self._journal, finished = Journal(folder, [system.identity for system in self.systems]), False
        try:
            yield
            finished = True
        finally:
            self._journal.close(finished)

    def again(self, cases: Sequence[Case]) -> list[Scored]:
        """With their pictures."""
        return [scored for scored in self._map(cases) if isinstance(scored, Scored)]

    def __call__(self, dataset: Dataset, attack: Attack, seed: int, description: str, track: Track) -> Iterator[Scored]:
        """The images that can be read, in their order."""
        cases = [Case(example, dataset.name_of(example), attack, seed) for example in dataset.examples]
        journal, any_read = self._journal, False
        keys = [journal.key(case.example, case.name, attack.slug, seed) if journal else "" for case in cases]
        kept = [journal.get(key) if journal else None for key in keys]
        work: list[Case | Done[Scored | str]] = [
            Done(Scored(case, *own)) if own else case for case, own in zip(cases, kept, strict=True)
        ]
        if any(kept):
            log.info("%s: going on after %d images", description, sum(map(bool, kept)))
        for case, key, scored in zip(cases, keys, track(self._map(work), description, len(cases)), strict=True):
            if isinstance(scored, str):
                log.warning("cannot read %s: %s", case.example.image, scored)
                continue
            if journal and scored.small:
                journal.add(key, scored.rows, scored.encoding)
            any_read = True
            yield scored
        if not any_read:
            raise DatasetError(f"no image of {dataset.path} can be read")


def open_scorer(
    models: Sequence[str], saved: Sequence[System], device: str, network_only: bool, count: int, workers: int | None
) -> Scorer:
    """`saved` are systems with nothing to load."""
    if models and workers is None:
        from forensic_cli.models.device import choose_device

        if choose_device(device).type != "cpu":
            workers = 0  # a copy of each model for every core might not fit on the card
    extra_bytes = 0 if network_only else sum(open_kit(model).extra_bytes for model in models)
    return Scorer(partial(_open_systems, models, saved, device, network_only), count, workers, extra_bytes)


def distinct(names: Sequence[str]) -> list[str]:
    return [f"{name} #{place}" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]


def _open_systems(models: Sequence[str], saved: Sequence[System], device: str, network_only: bool) -> list[System]:
    if not models:  # then torch is not needed
        return list(saved)
    from forensic_cli.evaluation.systems import open_models

    return [*open_models(models, device, network_only), *saved]


def _start(open_systems: OpenSystems, _: AskParent | None) -> Callable[[Case], Scored | str]:
    return partial(_score, open_systems())


def _score(systems: Sequence[System], case: Case) -> Scored | str:
    """A string says why the image cannot be read."""
    example = case.example
    try:
        picture, truth, notes = load_example(example)
        encoding = describe_encoding(example.image)
    except ImageError as error:
        return str(error)
    picture = replace(picture, metadata=Metadata(), content=b"")  # a declaration of AI would give the answer away
    before, picture = picture.pixels, case.attack.on_picture(picture, case.seed, case.name)
    if truth is not None:
        truth = case.attack.on_mask(truth, before, case.seed, case.name, shape_of(picture.pixels))
    small = shrink_to(picture.pixels, CELL)
    rows, heatmaps = [], []
    for system in systems:
        answer = system.answer(picture, example.image, example.marks_source)
        rows.append(score_image(case.name, example.kind, truth, answer, notes))
        heatmaps.append(resize(answer.heatmap, shape_of(small)))
    truth = None if truth is None else resize_mask(truth, shape_of(small))
    return Scored(case, rows, encoding, Small(small, truth, heatmaps))
