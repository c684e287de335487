"""One answer against its ground truth."""

from dataclasses import dataclass

import numpy as np

from forensic_cli.evaluation.answers import Answer
from forensic_cli.evaluation.metrics import auc_from_counts, overlap
from forensic_cli.kinds import AUTHENTIC
from forensic_cli.results import MARKED, Verdict


@dataclass(frozen=True)
class Row:
    """All that is kept of one image. The pixel figures are None unless it is a forgery with a usable mask."""

    image: str
    kind: str
    score: float
    verdict: Verdict
    notes: str
    pixel_f1: float | None = None
    pixel_iou: float | None = None
    pixel_auc: float | None = None
    precision: float | None = None
    recall: float | None = None
    mask_f1: float | None = None  # of the mask that follows the verdict, not of the heatmap at 0.5
    edited_share: float | None = None
    content: str | None = None

    @property
    def forged(self) -> bool:
        return self.kind != AUTHENTIC


def score_image(image: str, kind: str, truth: np.ndarray | None, answer: Answer, notes: list[str]) -> Row:
    common = image, kind, answer.score, answer.verdict, " ".join([*notes, *answer.notes])
    if truth is None or not truth.any():
        return Row(*common, content=answer.content)
    marked = overlap(answer.heatmap >= MARKED, truth)
    return Row(
        *common,
        pixel_f1=marked.f1,
        pixel_iou=marked.iou,
        pixel_auc=auc_from_counts(*(np.bincount(answer.heatmap[part], minlength=256) for part in (~truth, truth))),
        precision=marked.precision,
        recall=marked.recall,
        mask_f1=overlap(answer.mask, truth).f1,
        edited_share=float(truth.mean()),
        content=answer.content,
    )
