"""Pictures as JPEG sees them: brightness, in square blocks."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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


def unclipped(blocks: np.ndarray) -> np.ndarray:
    """Per block. Clipping to black or white destroys every trace."""
    values = blocks.reshape(*blocks.shape[:2], -1)
    return (values.min(2) > 0) & (values.max(2) < 255)
