"""Telling a copy from a look-alike by a pair's measurements: the mean of a few networks of one hidden layer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from forensic_cli.errors import DatasetError

ENSEMBLE, UNITS, DECAY = 5, 10, 10.0
FEWEST_LESSONS = 10  # of each class


class Lesson(NamedTuple):
    likeness: dict[str, float]
    is_copy: bool


class Classifier:
    def __init__(self, fitted: Mapping[str, Any]) -> None:
        self.fitted = {name: np.array(values) for name, values in fitted.items()}

    def copy_odds(self, likeness: Mapping[str, float]) -> float:
        """A logit."""
        fitted = self.fitted
        values = np.array([likeness[name] for name in fitted["inputs"]]).clip(fitted["lowest"], fitted["highest"])
        hidden = np.tanh(values @ fitted["hidden"] + fitted["hidden_bias"])
        return float(hidden @ fitted["output"] + fitted["output_bias"])


def fit_classifier(lessons: Sequence[Lesson]) -> dict[str, Any]:
    labels = np.array([lesson.is_copy for lesson in lessons], float)
    if min(labels.sum(), len(labels) - labels.sum()) < FEWEST_LESSONS:
        raise DatasetError(
            "the copy-move matcher found too few copies and look-alikes to learn from: study more photos"
        )
    names = list(lessons[0].likeness)
    values = np.array([[lesson.likeness[name] for name in names] for lesson in lessons], float)
    lowest, highest = np.quantile(values, [0.002, 0.998], 0)
    values = values.clip(lowest, highest)
    mean, spread = values.mean(0), values.std(0) + 1e-3
    networks = [_fit_network((values - mean) / spread, labels, seed) for seed in range(ENSEMBLE)]
    hidden, hidden_bias, output, output_bias = map(np.hstack, zip(*networks, strict=True))
    hidden /= spread[:, None]
    fitted = {
        "lowest": lowest,
        "highest": highest,
        "hidden": hidden,
        "hidden_bias": hidden_bias - mean @ hidden,
        "output": output / ENSEMBLE,
        "output_bias": output_bias.mean(),
    }
    return {"inputs": names} | {name: np.round(value, 4).tolist() for name, value in fitted.items()}


def _fit_network(values: np.ndarray, labels: np.ndarray, seed: int) -> list[np.ndarray]:
    import torch

    from forensic_cli.models.optimum import minimise

    rng, inputs, wanted = np.random.default_rng(seed), torch.from_numpy(values), torch.from_numpy(labels)

    def loss(hidden: torch.Tensor, bias: torch.Tensor, output: torch.Tensor, offset: torch.Tensor) -> torch.Tensor:
        logits = torch.tanh(inputs @ hidden + bias) @ output + offset
        misfit = torch.nn.functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
        return misfit + DECAY / 2 * (hidden.square().sum() + output.square().sum())

    return minimise(loss, [rng.normal(0, 0.2, shape) for shape in ((values.shape[1], UNITS), UNITS, UNITS, 1)])
