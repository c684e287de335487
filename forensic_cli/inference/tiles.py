"""Covering a picture with overlapping tiles, and joining their maps without seams."""

import math
from collections.abc import Callable

import numpy as np

from forensic_cli.imaging.operations import shape_of

OVERLAP = 56


def map_by_tiles(pixels: np.ndarray, side: int, to_map: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`to_map` takes a tile of at most `side`×`side` to an h×w×C float32 map of the same size."""
    height, width = shape_of(pixels)
    total, weights = np.zeros(0, np.float32), np.zeros((height, width, 1), np.float32)
    for rows in _spans(height, side):
        for columns in _spans(width, side):
            values = to_map(pixels[rows, columns])
            if not total.size:
                total = np.zeros((height, width, values.shape[2]), np.float32)
            weight = np.outer(*map(_taper, shape_of(values)))[..., None]
            total[rows, columns] += weight * values
            weights[rows, columns] += weight
    return total / weights


def _spans(length: int, side: int) -> list[slice]:
    """As few as will do, and no longer than they need be."""
    count = max(1, math.ceil((length - OVERLAP) / (side - OVERLAP)))
    size = math.ceil((length + (count - 1) * OVERLAP) / count)
    return [slice(start, start + size) for start in np.linspace(0, length - size, count).round().astype(int)]


def _taper(length: int) -> np.ndarray:
    """A tile knows least at its border."""
    steps = np.arange(1, length + 1, dtype=np.float32)
    return np.minimum(np.minimum(steps, steps[::-1]), OVERLAP)
