"""A network's answer for one picture."""

import math
from dataclasses import dataclass

import numpy as np

from forensic_cli.imaging.operations import Shape, blur, resize_map

PEAK_SMOOTHING = 0.012  # of the map's side, so that a speck cannot decide the score


def sigmoid(logits: np.ndarray | float) -> np.ndarray:
    """Through tanh, which cannot overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)


def to_heatmap(logits: np.ndarray, shape: Shape) -> np.ndarray:
    return resize_map(np.rint(255 * sigmoid(logits)).astype(np.uint8), shape)


@dataclass(frozen=True)
class Prediction:
    """Maps cover the whole picture, at a resolution of their own."""

    logits: np.ndarray  # h×w float32, that a place is edited
    kinds: np.ndarray  # h'×w'×3 float32 logits, in the order of EDIT_KINDS
    image_logit: float  # the image head's

    @property
    def raw_score(self) -> float:
        """The image head and the map's peak, with equal votes."""
        peak = blur(self.logits, PEAK_SMOOTHING * math.sqrt(self.logits.size)).max()
        return (self.image_logit + float(peak)) / 2

    def maps(self, shape: Shape) -> np.ndarray:
        """The logits and the kinds, as the channels of one array of `shape`."""
        return np.dstack([resize_map(self.logits, shape), resize_map(self.kinds, shape)])
