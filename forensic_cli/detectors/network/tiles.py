"""Covering a picture with overlapping tiles, and joining their maps without seams."""

import math
from collections.abc import Sequence

import numpy as np

from forensic_cli.imaging.operations import Shape, shape_of

OVERLAP = 56

Window = tuple[slice, slice]


def tile_windows(shape: Shape, side: int) -> list[Window]:
    """All of one size, which is at most `side`×`side`."""
    return [(rows, columns) for rows in _spans(shape[0], side) for columns in _spans(shape[1], side)]


def join_tiles(shape: Shape, windows: Sequence[Window], maps: Sequence[np.ndarray]) -> np.ndarray:
    """`maps`: h×w×C float32, one for each window."""
    total, weights = np.zeros((*shape, maps[0].shape[2]), np.float32), np.zeros((*shape, 1), np.float32)
    weight = np.outer(*map(_taper, shape_of(maps[0])))[..., None]
    for window, values in zip(windows, maps, strict=True):
        total[window] += weight * values
        weights[window] += weight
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
