"""From per-image rows to a dataset's figures, their intervals and the trivial baselines."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from forensic_cli.evaluation.metrics import auc, mean_or_none, overlap
from forensic_cli.evaluation.scoring import Row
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
RESAMPLES = 1000


def summarise(rows: Sequence[Row], seed: int) -> dict[str, Any]:
    """The figures overall, and under "by_kind" for each kind of forgery against all the authentic images."""
    kinds = sorted({row.kind for row in rows if row.forged})
    overall = _summarise_group(rows, seed)
    by_kind = {
        kind: _summarise_group([r for r in rows if r.kind == kind or not r.forged], seed) if len(kinds) > 1 else overall
        for kind in kinds
    }
    return overall | {"by_kind": by_kind}


def _summarise_group(rows: Sequence[Row], seed: int) -> dict[str, Any]:
    columns = _columns(rows)
    return {
        "forged": sum(row.forged for row in rows),
        "authentic": sum(not row.forged for row in rows),
        "with_mask": sum(row.pixel_f1 is not None for row in rows),
        **_figures(columns),
        "intervals": _bootstrap(columns, seed),
        "baselines": _figures(_columns([_accuse_everything(row) for row in rows])),
    }


def _columns(rows: Sequence[Row]) -> dict[str, np.ndarray]:
    columns = {name: np.array([getattr(row, name) for row in rows], float) for name in (*PIXEL_METRICS, "score")}
    columns["forged"] = np.array([row.forged for row in rows], bool)
    columns["accused"] = np.array([row.verdict == Verdict.FORGED for row in rows], bool)
    return columns


def _figures(columns: dict[str, np.ndarray]) -> dict[str, float | None]:
    forged, accused = columns["forged"], columns["accused"]
    return {name: mean_or_none(columns[name][~np.isnan(columns[name])]) for name in PIXEL_METRICS} | {
        "image_auc": auc(columns["score"], forged),
        "image_accuracy": mean_or_none(accused == forged),
        "image_f1": overlap(accused, forged).f1 if forged.any() else None,
        "false_alarm_rate": mean_or_none(accused[~forged]),
        "detection_rate": mean_or_none(accused[forged]),
    }


def _bootstrap(columns: dict[str, np.ndarray], seed: int) -> dict[str, list[float] | None]:
    """95% percentile intervals. Images are redrawn within their class, so that every draw has both."""
    rng = np.random.default_rng(seed)
    classes = [np.flatnonzero(columns["forged"] == forged) for forged in (False, True)]
    draws = []
    for _ in range(RESAMPLES):
        chosen = np.concatenate([rng.choice(members, len(members)) for members in classes])
        draws.append(_figures({name: column[chosen] for name, column in columns.items()}))
    defined = {name: [value for draw in draws if (value := draw[name]) is not None] for name in METRICS}
    return {name: np.percentile(values, [2.5, 97.5]).tolist() if values else None for name, values in defined.items()}


def _accuse_everything(row: Row) -> Row:
    """What an all-white mask and a constant "forged" would have scored."""
    row = replace(row, score=1.0, verdict=Verdict.FORGED)
    if (share := row.edited_share) is None:
        return row
    f1 = 2 * share / (1 + share)
    chance = None if row.pixel_auc is None else 0.5
    return replace(row, pixel_f1=f1, mask_f1=f1, pixel_iou=share, precision=share, recall=1.0, pixel_auc=chance)
