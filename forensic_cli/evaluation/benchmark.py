"""Scoring systems on a dataset, one image in memory at a time."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from forensic_cli.datasets.examples import Dataset, Example
from forensic_cli.datasets.masks import load_example
from forensic_cli.errors import DatasetError, ImageError
from forensic_cli.evaluation.answers import System
from forensic_cli.evaluation.contact_sheet import ContactSheet
from forensic_cli.evaluation.format_leak import format_warning
from forensic_cli.evaluation.scoring import Row, score_image
from forensic_cli.evaluation.summary import summarise
from forensic_cli.imaging.loader import Picture, describe_encoding
from forensic_cli.progress import Track, untracked

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """One system on one dataset."""

    record: dict[str, Any]  # an entry of the JSON output's `datasets`
    rows: list[Row]
    sheet: ContactSheet


def evaluate(dataset: Dataset, systems: Sequence[System], seed: int = 0, track: Track = untracked) -> list[Evaluation]:
    rows: list[list[Row]] = [[] for _ in systems]
    sheets = [ContactSheet() for _ in systems]
    encodings = []
    for example, picture, truth, notes in readable_examples(dataset, dataset.name, track):
        encodings.append(describe_encoding(example.image))
        for system, own_rows, sheet in zip(systems, rows, sheets, strict=True):
            answer = system.answer(picture, example.image, example.marks_source)
            own_rows.append(score_image(dataset.name_of(example), example.kind, truth, answer, notes))
            sheet.consider(own_rows[-1], picture.pixels, truth, answer.heatmap)
    warning = format_warning(encodings, [row.forged for row in rows[0]])
    about = {"name": dataset.name, "path": str(dataset.path), "layout": dataset.layout}
    return [
        Evaluation(
            about
            | {"model": dict(system.identity), "notes": count_notes(dataset, own_rows)}
            | {"warnings": [warning] if warning else []}
            | summarise(own_rows, seed),
            own_rows,
            sheet,
        )
        for system, own_rows, sheet in zip(systems, rows, sheets, strict=True)
    ]


def readable_examples(
    dataset: Dataset, description: str, track: Track
) -> Iterator[tuple[Example, Picture, np.ndarray | None, list[str]]]:
    """Each example with what `load_example` gives for it."""
    any_read = False
    for example in track(dataset.examples, description, len(dataset.examples)):
        try:
            loaded = load_example(example)
        except ImageError as error:
            log.warning("cannot read %s: %s", example.image, error)
            continue
        any_read = True
        yield example, *loaded
    if not any_read:
        raise DatasetError(f"no image of {dataset.path} can be read")


def count_notes(dataset: Dataset, rows: Sequence[Row]) -> dict[str, int]:
    notes = dataset.notes + Counter(note for row in rows for note in row.notes.split())
    return dict(notes + Counter(image_unreadable=len(dataset.examples) - len(rows)))
