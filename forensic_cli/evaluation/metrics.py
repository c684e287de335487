"""The metrics, on plain arrays. One that is undefined for its input is None."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Overlap(NamedTuple):
    f1: float
    iou: float
    precision: float
    recall: float


def overlap(predicted: np.ndarray, truth: np.ndarray) -> Overlap:
    """Of two boolean arrays. A ratio over nothing is 0."""
    hits, claimed, actual = (int(np.count_nonzero(marked)) for marked in (predicted & truth, predicted, truth))
    return Overlap(
        f1=2 * hits / max(1, claimed + actual),
        iou=hits / max(1, claimed + actual - hits),
        precision=hits / max(1, claimed),
        recall=hits / max(1, actual),
    )


def auc(scores: np.ndarray, truth: np.ndarray) -> float | None:
    """The area under the ROC curve; ties count half."""
    return auc_from_counts(*_counts_by_score(scores, truth))


def auc_from_counts(negatives: np.ndarray, positives: np.ndarray) -> float | None:
    """The same from two histograms over ascending scores."""
    if not negatives.any() or not positives.any():
        return None
    negatives, positives = negatives / negatives.sum(), positives / positives.sum()
    return float((positives * (negatives.cumsum() - negatives / 2)).sum())


def roc_curve(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False-alarm and detection rates as the threshold falls."""
    negatives, positives = (np.append(0, counts[::-1].cumsum()) for counts in _counts_by_score(scores, truth))
    return negatives / negatives[-1], positives / positives[-1]


def wilson_interval(outcomes: np.ndarray) -> list[float] | None:
    """95%, for the share of a boolean array that is true (Wilson 1927)."""
    if not (count := len(outcomes)):
        return None
    hits, z = int(np.count_nonzero(outcomes)), 1.959964
    middle, reach = hits + z**2 / 2, z * (hits * (count - hits) / count + z**2 / 4) ** 0.5
    return [max(0.0, (middle - reach) / (count + z**2)), min(1.0, (middle + reach) / (count + z**2))]


def mean_or_none(values: Sequence[float] | np.ndarray) -> float | None:
    return float(np.mean(values)) if len(values) else None


def _counts_by_score(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    levels, ranks = np.unique(scores, return_inverse=True)
    return np.bincount(ranks[~truth], minlength=len(levels)), np.bincount(ranks[truth], minlength=len(levels))
