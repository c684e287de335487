"""A network's answer for one picture."""

from typing import NamedTuple

import numpy as np

from forensic_cli.imaging.operations import Shape, resize_map


def sigmoid(logits: np.ndarray | float) -> np.ndarray:
    """Through tanh, which cannot overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)


def to_heatmap(logits: np.ndarray, shape: Shape) -> np.ndarray:
    return resize_map(np.rint(255 * sigmoid(logits)).astype(np.uint8), shape)


class Prediction(NamedTuple):
    """Maps cover the whole picture, at a resolution of their own."""

    logits: np.ndarray  # h×w float32, that a place is edited
    kinds: np.ndarray  # h'×w'×C float32 logits, in the order of EDIT_KINDS, or for the scout of CONTENTS
    image_logit: float  # the image head's
