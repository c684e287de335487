"""What a judge and a tracer are shown of a picture, and the few numbers that are taken from their answers."""

import math

import cv2
import numpy as np

from forensic_cli.imaging.operations import blur, resize, scaled_shape, shape_of
from forensic_cli.models.tracer import Tracer

NATIVE_AREA = 1 << 20  # generators draw at about this size, and what they put into a larger picture is enlarged
PLACES, PLAIN = 12, 5  # on a side; levels of deviation
SUREST = 5  # logits
SMOOTHING = 0.05  # of the map's side


def traced_view(pixels: np.ndarray) -> np.ndarray:
    """The picture's own pixels unless it is large, and never fewer than the tracer takes."""
    shape = shape_of(pixels)
    shape = scaled_shape(shape, min(1, math.sqrt(NATIVE_AREA / math.prod(shape))))
    return resize(pixels, (max(shape[0], Tracer.multiple), max(shape[1], Tracer.multiple)))


def judged_view(pixels: np.ndarray, side: int) -> np.ndarray:
    """The square in the middle, since the proportions of generated pictures must not count."""
    kept = min(shape_of(pixels))
    top, left = ((length - kept) // 2 for length in shape_of(pixels))
    return resize(pixels[top : top + kept, left : left + kept], (side, side))


def detailed_share(view: np.ndarray) -> float:
    """Of the places of a square view, those that are not plain."""
    grey = cv2.cvtColor(resize(view, (PLACES * 16,) * 2), cv2.COLOR_RGB2GRAY)
    return float((grey.reshape(PLACES, 16, PLACES, 16).std((1, 3)) > PLAIN).mean())


def smoothed(logits: np.ndarray) -> np.ndarray:
    return blur(logits.clip(-SUREST, SUREST), SMOOTHING * math.sqrt(math.prod(shape_of(logits))))


def take_signs(judged: np.ndarray, traced: np.ndarray) -> np.ndarray:
    """In the order of SIGNS, from the judge's logits and the tracer's smoothed maps."""
    return np.array([*judged.ravel(), *traced.mean((0, 1)), *traced.max((0, 1))])
