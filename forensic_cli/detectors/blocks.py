"""What the block-wise detectors share: a picture as square blocks, and the most suspect patch of those."""

import math
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensic_cli.detectors.interface import Subject, Trace
from forensic_cli.imaging.operations import as_stored, as_upright, grow, shape_of

SCATTER_COST = 3.5
SOFT, ROUNDING_CURVATURE = 0.3, 1.0  # in a sharp picture, curvature is about as strong as slope

_ORDER = np.arange(8)
DCT = (np.cos((2 * _ORDER + 1) * _ORDER[:, None] * np.pi / 16) / np.where(_ORDER, 2, 8**0.5)[:, None]).astype("f4")


def sample_blocks(pixels: np.ndarray, side: int, pitch: int, most: int) -> np.ndarray:
    """rows×columns×side×side×3, one block each `pitch` pixels, or at a multiple of that which keeps to `most`."""
    pitch *= math.ceil(math.sqrt(pixels.shape[0] * pixels.shape[1] / most) / pitch)
    return np.ascontiguousarray(sliding_window_view(pixels, (side, side, 3))[::pitch, ::pitch, 0])


def luma(blocks: np.ndarray) -> np.ndarray:
    """As float32, since rounding would add noise of its own."""
    rows = blocks.reshape(-1, blocks.shape[-2], 3).astype(np.float32)
    return cv2.cvtColor(rows, cv2.COLOR_RGB2GRAY).reshape(blocks.shape[:-1])


def unclipped(blocks: np.ndarray, margin: int = 0) -> np.ndarray:
    """Per block. Clipping to black or white destroys every trace, and a later save can hide it by `margin` levels."""
    values = blocks.reshape(*blocks.shape[:2], -1)
    return (values.min(2) > margin) & (values.max(2) < 255 - margin)


def stored_overlay(subject: Subject, blocks: np.ndarray) -> np.ndarray:
    """Which of the blocks, which lie in the file's stored direction, are at or beside an overlay."""
    orientation, grid = subject.picture.orientation, blocks[..., 0, 0, 0]
    return grow(as_stored(subject.overlaid(shape_of(as_upright(grid, orientation))), orientation), 1)


def strongest_patch(evidence: np.ndarray, window: int, least: float) -> Trace:
    """`evidence` is each block's log-likelihood ratio of being unlike the picture, and 0 where it says nothing.

    The strength is the logarithm of how far the best connected patch's total exceeds `least`.
    """
    local = cv2.blur(evidence.astype(np.float32), (window, window))
    solid = cv2.morphologyEx((local > 0.05).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    count, labels = cv2.connectedComponents(solid, connectivity=4)
    totals = np.bincount(labels.ravel(), evidence.ravel(), count)
    totals[0] = 0
    view = np.tanh(local.clip(0))
    region = labels == totals.argmax()
    # What holds for most of a picture is its history, not an edit.
    if totals.max() <= least or region.mean() > 0.6:
        return Trace(view=view)
    # Patches all over are what a faint watermark leaves, letter by letter.
    scattered = 1 - totals.max() / totals.clip(0).sum()
    return weakened(Trace(float(np.log(totals.max() / least)), region, view), SCATTER_COST * scattered)


def weakened(trace: Trace, doubt: float) -> Trace:
    strength = (trace.strength or 0) - doubt
    return replace(trace, strength=float(strength)) if strength > 0 else Trace(view=trace.view)


def backdrop_doubt(patch: np.ndarray, blocks: np.ndarray) -> float:
    """Infinite for a soft patch that runs out of the frame, as the background of a portrait does."""
    if not (patch[[0, -1]].any() or patch[:, [0, -1]].any()):
        return 0
    levels = luma(blocks[patch])
    curvature, slope = (np.square(np.diff(levels, order, 1)).mean((1, 2)).clip(max=100).mean() for order in (2, 1))
    return math.inf if curvature < SOFT * slope + ROUNDING_CURVATURE else 0


def strongest(traces: Iterable[Trace]) -> Trace:
    return max(traces, key=lambda trace: trace.strength or 0, default=Trace())
