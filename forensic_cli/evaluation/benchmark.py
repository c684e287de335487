"""Scoring systems on a dataset. Only a row of numbers is kept of each image."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from forensic_cli.datasets.examples import Dataset
from forensic_cli.evaluation.attacks import Attack
from forensic_cli.evaluation.contact_sheet import ContactSheet
from forensic_cli.evaluation.format_leak import format_warning
from forensic_cli.evaluation.scorer import Scored, Scorer
from forensic_cli.evaluation.scoring import Row
from forensic_cli.evaluation.summary import summarise
from forensic_cli.progress import Track, untracked


@dataclass(frozen=True)
class Evaluation:
    """One system on one dataset."""

    record: dict[str, Any]  # an entry of the JSON output's `datasets`
    rows: list[Row]
    sheet: ContactSheet


def evaluate(dataset: Dataset, scorer: Scorer, seed: int = 0, track: Track = untracked) -> list[Evaluation]:
    systems = scorer.systems
    sheets = [ContactSheet() for _ in systems]
    finished = []
    for scored in scorer(dataset, Attack(), seed, dataset.name, track):
        _show(scored, sheets)
        finished.append(replace(scored, small=None))
    # The best and the worst may be from a stopped run, which kept no pictures.
    lacking = {name for sheet in sheets for name in sheet.lacking()}
    for scored in scorer.again([each.case for each in finished if each.case.name in lacking]):
        _show(scored, sheets)
    rows, encodings = (
        [list(own) for own in zip(*(each.rows for each in finished), strict=True)],
        [each.encoding for each in finished],
    )
    warning = format_warning(encodings, [row.forged for row in rows[0]])
    about = {"name": dataset.name, "path": str(dataset.path), "layout": dataset.layout}
    return [
        Evaluation(
            about
            | {"model": dict(system.identity), "notes": count_notes(dataset, own_rows)}
            | {"warnings": [warning] if warning else []}
            | summarise(own_rows, seed, None if own_rows is rows[0] else rows[0]),
            own_rows,
            sheet,
        )
        for system, own_rows, sheet in zip(systems, rows, sheets, strict=True)
    ]


def _show(scored: Scored, sheets: Sequence[ContactSheet]) -> None:
    small = scored.small
    for number, (row, sheet) in enumerate(zip(scored.rows, sheets, strict=True)):
        sheet.consider(row, small and (small.pixels, small.truth, small.heatmaps[number]))


def count_notes(dataset: Dataset, rows: Sequence[Row]) -> dict[str, int]:
    notes = dataset.notes + Counter(note for row in rows for note in row.notes.split())
    return dict(notes + Counter(image_unreadable=len(dataset.examples) - len(rows)))
