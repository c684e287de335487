"""From per-image rows to a dataset's figures, their intervals and the trivial baselines."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from forensic_cli.evaluation.metrics import auc, mean_or_none, overlap, roc_curve, wilson_interval
from forensic_cli.evaluation.scoring import Row
from forensic_cli.kinds import CONTENTS
from forensic_cli.results import Verdict

PIXEL_METRICS = {
    "pixel_f1": "Pixel F1",
    "pixel_iou": "Pixel IoU",
    "pixel_auc": "Pixel AUC",
    "precision": "Pixel precision",
    "recall": "Pixel recall",
    "mask_f1": "F1 of the final mask",
}
METRICS = PIXEL_METRICS | {
    "image_auc": "Image AUC",
    "image_accuracy": "Image accuracy",
    "image_f1": "Image F1",
    "false_alarm_rate": "False-alarm rate",
    "detection_rate": "Detection rate",
}
RESAMPLES, ROC_POINTS = 1000, 200

Figures = dict[str, float | None]


def summarise(rows: Sequence[Row], seed: int, first: Sequence[Row] | None = None) -> dict[str, Any]:
    """The figures overall, for each kind of forgery against all the authentic images, and for each content.

    `first`: another system's rows of the same images, to be compared with. Its idea of their contents counts.
    """
    contents = [row.content for row in first or rows]
    kinds = sorted({row.kind for row in rows if row.forged})

    def of(chosen: Sequence[bool]) -> dict[str, Any]:
        if all(chosen):
            return overall
        return _summarise_group(list(compress(rows, chosen)), seed, first and list(compress(first, chosen)))

    overall = _summarise_group(rows, seed, first)
    return overall | {
        "by_kind": {kind: of([row.kind == kind or not row.forged for row in rows]) for kind in kinds},
        "by_content": {
            content: of([own == content for own in contents]) for content in CONTENTS if content in contents
        },
        "roc": _roc(_columns(rows)),
    }


def _summarise_group(rows: Sequence[Row], seed: int, first: Sequence[Row] | None) -> dict[str, Any]:
    columns = _columns(rows)
    figures, draws = _figures(columns), _bootstrap(columns, seed)
    rates = {name: wilson_interval(outcomes) for name, outcomes in _outcomes(columns).items()}
    return {
        "forged": sum(row.forged for row in rows),
        "authentic": sum(not row.forged for row in rows),
        "with_mask": sum(row.pixel_f1 is not None for row in rows),
        **figures,
        "intervals": _intervals(draws) | rates,
        "baselines": _figures(_columns([_accuse_everything(row) for row in rows])),
        "differences": _differences(figures, draws, _columns(first), seed) if first else None,
    }


def _differences(figures: Figures, draws: np.ndarray, first: dict[str, np.ndarray], seed: int) -> dict[str, Any]:
    """Paired: one seed draws the same images for both."""
    others, intervals = _figures(first), _intervals(draws - _bootstrap(first, seed))
    defined = {
        name: (own, other)
        for name in METRICS
        if (own := figures[name]) is not None and (other := others[name]) is not None
    }
    return {name: own - other for name, (own, other) in defined.items()} | {"intervals": intervals}


def _roc(columns: dict[str, np.ndarray]) -> list[list[float]] | None:
    """Up to about ROC_POINTS pairs of a false-alarm rate and a detection rate."""
    if columns["forged"].all() or not columns["forged"].any():
        return None
    points = np.column_stack(roc_curve(columns["score"], columns["forged"]))
    return points[np.unique(np.rint(points.sum(1) * ROC_POINTS / 2), return_index=True)[1]].round(4).tolist()


def _columns(rows: Sequence[Row]) -> dict[str, np.ndarray]:
    columns = {name: np.array([getattr(row, name) for row in rows], float) for name in (*PIXEL_METRICS, "score")}
    columns["forged"] = np.array([row.forged for row in rows], bool)
    columns["accused"] = np.array([row.verdict == Verdict.FORGED for row in rows], bool)
    return columns


def _outcomes(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """What each rate is the mean of."""
    forged, accused = columns["forged"], columns["accused"]
    return {
        "image_accuracy": accused == forged,
        "false_alarm_rate": accused[~forged],
        "detection_rate": accused[forged],
    }


def _figures(columns: dict[str, np.ndarray]) -> Figures:
    forged = columns["forged"]
    figures = {name: mean_or_none(columns[name][~np.isnan(columns[name])]) for name in PIXEL_METRICS}
    figures |= {name: mean_or_none(outcomes) for name, outcomes in _outcomes(columns).items()}
    figures["image_auc"] = auc(columns["score"], forged)
    figures["image_f1"] = overlap(columns["accused"], forged).f1 if forged.any() else None
    return {name: figures[name] for name in METRICS}


def _bootstrap(columns: dict[str, np.ndarray], seed: int) -> np.ndarray:
    """RESAMPLES×METRICS, NaN where undefined. Images are redrawn within their class, so that every draw has both."""
    rng = np.random.default_rng(seed)
    classes = [np.flatnonzero(columns["forged"] == forged) for forged in (False, True)]
    draws = []
    for _ in range(RESAMPLES):
        chosen = np.concatenate([rng.choice(members, len(members)) for members in classes])
        draws.append(list(_figures({name: column[chosen] for name, column in columns.items()}).values()))
    return np.array(draws, float)


def _intervals(draws: np.ndarray) -> dict[str, list[float] | None]:
    defined = {name: values[~np.isnan(values)] for name, values in zip(METRICS, draws.T, strict=True)}
    return {name: np.percentile(own, [2.5, 97.5]).tolist() if len(own) else None for name, own in defined.items()}


def _accuse_everything(row: Row) -> Row:
    """What an all-white mask and a constant "forged" would have scored."""
    row = replace(row, score=1.0, verdict=Verdict.FORGED)
    if (share := row.edited_share) is None:
        return row
    f1 = 2 * share / (1 + share)
    chance = None if row.pixel_auc is None else 0.5
    return replace(row, pixel_f1=f1, mask_f1=f1, pixel_iou=share, precision=share, recall=1.0, pixel_auc=chance)
